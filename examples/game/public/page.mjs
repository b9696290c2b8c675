// Asks the server for a view ten times a second, and shows it. The page keeps
// the ids that its observer knows, as a game server would for each player.
import { HEIGHT, WIDTH, canvas, draw } from "./draw.mjs";

/** @typedef {{ id: number, event: string, x: number, y: number }} Row */

const FRAME_MS = 100;
const HIGHLIGHT_MS = 600;

/** @type {{ walls: import("./draw.mjs").Wall[], radii: import("./draw.mjs").Radii }} */
const { walls, radii } = await (await fetch("world")).json();

const scene = { plane: "overworld", observer: { x: 270, y: 345 }, noise: { x: 720, y: 370 } };
/** @type {number[]} */
let known = [];
/** Who entered or left a moment ago, the latest first. @type {(Row & { time: number })[]} */
let recent = [];

/** @type {(id: string, text: string | number) => void} */
function show(id, text) {
  /** @type {HTMLElement} */ (document.getElementById(id)).textContent = text.toLocaleString("en");
}

async function frame() {
  const asked = { ...scene };
  const response = await fetch("view", {
    method: "POST",
    body: JSON.stringify({ ...asked, known }),
  });
  if (!response.ok) throw new Error(await response.text());
  const view = await response.json();
  /** @type {Row[][]} */
  const [everyone, events, hearing, inRange] = ["scan", "interest", "sense", "within"].map(
    (query) => view[query].rows,
  );

  const time = performance.now();
  known = events.filter((row) => row.event !== "leave").map((row) => row.id);
  recent = [
    ...events.filter((row) => row.event !== "stay").map((row) => ({ ...row, time })),
    ...recent.filter((row) => time - row.time < HIGHLIGHT_MS),
  ];

  // Later roles win.
  const roles = new Map();
  for (const { id } of inRange) roles.set(id, "muffled");
  for (const id of known) roles.set(id, "sight");
  for (const { id } of hearing) roles.set(id, "sound");
  for (const { id, event } of [...recent].reverse()) roles.set(id, event);
  draw({
    ...asked,
    radii,
    walls: walls.filter((wall) => wall.plane === asked.plane),
    creatures: everyone.map((row) => ({ ...row, role: roles.get(row.id) ?? "creature" })),
  });

  show("ticks", view.ticks);
  show("moved", view.tick.count);
  show("population", everyone.length);
  show("seen", known.length);
  show("heard", hearing.length);
  show("muffled", inRange.length - hearing.length);
  for (const query of ["tick", "scan", "interest", "sense"])
    show(`${query}-ms`, `${view[query].ms.toFixed(1)} ms`);
  for (const event of ["enter", "leave"]) {
    const latest = recent.filter((row) => row.event === event).slice(0, 3);
    show(event, latest.map((row) => `#${row.id}`).join(" ") || "nobody");
  }
}

/** @param {MouseEvent} event */
function pointAt(event) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  return {
    x: ((event.clientX - left) * WIDTH) / width,
    y: ((event.clientY - top) * HEIGHT) / height,
  };
}

canvas.addEventListener("pointermove", (event) => (scene.observer = pointAt(event)));
canvas.addEventListener("click", (event) => (scene.noise = pointAt(event)));
canvas.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: [-10, 0], ArrowRight: [10, 0], ArrowUp: [0, -10], ArrowDown: [0, 10] }[
    event.key
  ];
  if (step) scene.observer = { x: scene.observer.x + step[0], y: scene.observer.y + step[1] };
  else if (event.key === "Enter") scene.noise = scene.observer;
  else return;
  event.preventDefault();
});

const buttons = document.querySelectorAll("button");
for (const button of buttons) {
  button.addEventListener("click", () => {
    scene.plane = button.value;
    for (const other of buttons) other.setAttribute("aria-pressed", String(other === button));
  });
}

for (;;) {
  const pause = new Promise((resolve) => setTimeout(resolve, FRAME_MS));
  await frame().then(
    () => show("problem", ""),
    (error) => show("problem", `No answer from the game: ${error.message}`),
  );
  await pause;
}
