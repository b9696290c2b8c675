// The tick loop, and the page's HTTP server on 127.0.0.1.
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import * as world from "./world.mjs";

const TICK_MS = 100;
const MAX_BODY = 64 * 1024;
const FILES = new Map([
  ["/", ["index.html", "text/html"]],
  ["/style.css", ["style.css", "text/css"]],
  ["/page.mjs", ["page.mjs", "text/javascript"]],
  ["/draw.mjs", ["draw.mjs", "text/javascript"]],
]);

const PORT = Number(process.env.PORT || 8080);
if (!Number.isInteger(PORT) || PORT < 0 || PORT > 65535) {
  console.error(`PORT must be a number from 0 to 65535, not "${process.env.PORT}".`);
  process.exit(1);
}

const walls = await world.create();
let lastTick = await world.tick();
let ticks = 1;

/** @param {import("node:http").IncomingMessage} request */
async function readJson(request) {
  let body = "";
  for await (const chunk of request.setEncoding("utf8")) {
    body += chunk;
    if (body.length > MAX_BODY) throw new SyntaxError("the request is too long");
  }
  return JSON.parse(body);
}

/**
 * @param {import("node:http").IncomingMessage} request
 * @returns {Promise<[status: number, type: string, body: string | Buffer]>}
 */
async function answer(request) {
  // Another site could point its own name at this address.
  if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/.test(request.headers.host ?? ""))
    return [403, "text/plain", "use 127.0.0.1 or localhost"];

  const path = (request.url ?? "").split("?")[0];
  const file = FILES.get(path);
  if (file) return [200, file[1], await readFile(new URL(`public/${file[0]}`, import.meta.url))];
  if (path === "/world")
    return [200, "application/json", JSON.stringify({ walls, radii: world.RADII })];
  if (path !== "/view") return [404, "text/plain", "not found"];

  const view = await world.view(await readJson(request));
  return [200, "application/json", JSON.stringify({ ...view, tick: lastTick, ticks })];
}

/** @param {unknown} error */
function isBadRequest(error) {
  if (error instanceof pg.DatabaseError)
    return error.code?.startsWith("22") || error.code === "42622";
  return error instanceof SyntaxError || error instanceof TypeError;
}

const server = createServer(async (request, response) => {
  const [status, type, body] = await answer(request).catch(
    /** @returns {[number, string, string]} */
    (error) => [isBadRequest(error) ? 400 : 500, "text/plain", error.message],
  );
  response
    .writeHead(status, {
      "Content-Type": `${type}; charset=utf-8`,
      "X-Content-Type-Options": "nosniff",
    })
    .end(body);
});
server.on("error", (error) => {
  console.error(`${error.message}. Set PORT to choose another port.`);
  process.exit(1);
});
server.listen(PORT, "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  console.log(`Open http://127.0.0.1:${port}/ (Ctrl-C stops the game)`);
});

for (;;) {
  await sleep(Math.max(0, TICK_MS - lastTick.ms));
  lastTick = await world.tick();
  ticks++;
}
