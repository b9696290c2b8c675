// node test.mjs SCREENSHOT.png
//
// Starts the game on the empty database that PGHOST names, drives its page in
// Chromium (or $CHROMIUM), and compares what it shows with plain SQL.
import assert from "node:assert/strict";
import { execSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import pg from "pg";
import { chromium } from "playwright-core";
import { RADII } from "./world.mjs";

const program = [fileURLToPath(new URL("server.mjs", import.meta.url))];
const mistyped = spawnSync(process.execPath, program, { env: { ...process.env, PORT: "80o" } });
assert.match(String(mistyped.stderr), /^PORT must be a number/);

const server = spawn(process.execPath, program, {
  env: { ...process.env, PORT: "0" },
  stdio: ["ignore", "pipe", "inherit"],
});
process.on("exit", () => server.kill());
server.on("exit", () => assert.fail("the game stopped"));
const url = String((await once(server.stdout, "data"))[0]).split(" ")[1];

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim(),
  args: ["--disable-gpu", "--disable-quic"],
});
const page = await browser.newPage({ viewport: { width: 1346, height: 790 } });
page.on("pageerror", assert.ifError);

/** @type {(id: string, text: RegExp | number) => Promise<void>} */
function shows(id, text) {
  const hasText = text instanceof RegExp ? text : new RegExp(`^${text.toLocaleString("en")}$`);
  return page.locator(`#${id}`, { hasText }).waitFor();
}

await page.goto(url);
await shows("moved", 4000);
await shows("population", 2500);
await shows("ticks", /^([2-9]\d|\d{3,})$/);
await shows("enter", /#\d/);
await shows("leave", /#\d/);
await shows("tick-ms", /^\d+\.\d ms$/);
await page.screenshot({ path: process.argv[2] });

// The lock holds the next tick back, so the world stands still.
const db = new pg.Client();
await db.connect();
await db.query("BEGIN; LOCK creatures IN EXCLUSIVE MODE");
await db.query("CREATE TEMP TABLE untracked AS TABLE creatures");

const frame = await page.locator("canvas").boundingBox();
assert.equal(frame?.width, 1000);

// Each stop changes plane, so nobody known from the last is still in view.
for (const [plane, x, y] of /** @type {const} */ ([
  ["dungeon", 330, 490],
  ["overworld", 620, 340],
])) {
  await page.mouse.click(x, y);
  await page.getByRole("button", { name: plane }).dispatchEvent("click");
  const { rows } = await db.query(
    `SELECT count(*)::int AS population,
            count(*) FILTER (WHERE pos <-> here <= $4)::int AS seen,
            count(*) FILTER (WHERE pos <-> here <= $5 AND NOT blocked)::int AS heard,
            count(*) FILTER (WHERE pos <-> here <= $5 AND blocked)::int AS muffled
       FROM untracked, planeitem($1, $2, $3) here,
            LATERAL (SELECT bool_or(planeface_blocks(face, here, pos)) AS blocked
                       FROM walls, planeface_wall(x1, y1, x2, y2, -1, 3) face WHERE plane = $1) b
      WHERE planeitem_plane(pos) = $1`,
    [plane, x - frame.x, y - frame.y, RADII.sight, RADII.noise],
  );
  for (const [id, count] of Object.entries(rows[0])) {
    assert.ok(count > 0, `${id} in ${plane}`);
    await shows(id, count);
  }
}
await db.end();
assert.equal(await page.locator("#problem").textContent(), "");

const at = { x: 1, y: 1 };
/** @param {unknown} body */
const ask = (body) => fetch(`${url}view`, { method: "POST", body: JSON.stringify(body) });
for (const bad of [
  null,
  {},
  { plane: "", observer: at, noise: at },
  { plane: "w", observer: { x: "NaN", y: 1 }, noise: at },
])
  assert.equal((await ask(bad)).status, 400);
assert.equal((await (await ask({ plane: "'; --", observer: at, noise: at })).json()).scan.count, 0);
assert.equal((await fetch(`${url}world.mjs`)).status, 404);

await browser.close();
console.log("The page agrees with plain SQL.");
process.exit(0);
