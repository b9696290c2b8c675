// Draws one frame. It decides nothing: each creature's colour comes from a query.

/**
 * @typedef {{ x: number, y: number }} Point
 * @typedef {{ plane: string, x1: number, y1: number, x2: number, y2: number }} Wall
 * @typedef {Point & { role: string }} Creature
 * @typedef {{ sight: number, leave: number, noise: number }} Radii
 */

export const WIDTH = 1000;
export const HEIGHT = 700;
export const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));

const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
const style = getComputedStyle(canvas);
const SIZES = { creature: 1.6, muffled: 2, sound: 2.5, sight: 2.5, leave: 4, enter: 4 };

/** @param {string} role */
const colour = (role) => style.getPropertyValue(`--${role}`).trim();

/** @type {(at: Point, radius: number, fill: string | CanvasGradient) => void} */
function disc({ x, y }, radius, fill) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = fill;
  pen.fill();
}

/** @type {(at: Point, radius: number, stroke: string, dashes?: number[]) => void} */
function ring({ x, y }, radius, stroke, dashes = []) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.setLineDash(dashes);
  pen.lineWidth = 1.2;
  pen.strokeStyle = stroke;
  pen.stroke();
  pen.setLineDash([]);
}

/** @type {(noise: Point, radius: number, walls: Wall[]) => void} */
function glowWithShadows(noise, radius, walls) {
  const glow = pen.createRadialGradient(noise.x, noise.y, 0, noise.x, noise.y, radius);
  glow.addColorStop(0, `${colour("sound")}55`);
  glow.addColorStop(1, `${colour("sound")}18`);
  disc(noise, radius, glow);

  pen.fillStyle = colour("ground");
  for (const { x1, y1, x2, y2 } of walls) {
    pen.beginPath();
    pen.moveTo(x1, y1);
    pen.lineTo(x2, y2);
    pen.lineTo(x2 + 999 * (x2 - noise.x), y2 + 999 * (y2 - noise.y));
    pen.lineTo(x1 + 999 * (x1 - noise.x), y1 + 999 * (y1 - noise.y));
    pen.fill();
  }
}

/** @param {{ creatures: Creature[], walls: Wall[], observer: Point, noise: Point, radii: Radii }} frame */
export function draw({ creatures, walls, observer, noise, radii }) {
  pen.setTransform(canvas.width / WIDTH, 0, 0, canvas.height / HEIGHT, 0, 0);
  pen.clearRect(0, 0, WIDTH, HEIGHT);

  glowWithShadows(noise, radii.noise, walls);
  ring(noise, radii.noise, `${colour("sound")}66`);
  disc(observer, radii.sight, `${colour("sight")}1c`);
  ring(observer, radii.sight, colour("sight"));
  ring(observer, radii.leave, `${colour("sight")}88`, [3, 5]);

  for (const [role, size] of Object.entries(SIZES)) {
    const fill = colour(role);
    for (const creature of creatures) if (creature.role === role) disc(creature, size, fill);
  }

  pen.beginPath();
  for (const { x1, y1, x2, y2 } of walls) {
    pen.moveTo(x1, y1);
    pen.lineTo(x2, y2);
  }
  pen.lineCap = "round";
  pen.lineWidth = 3;
  pen.strokeStyle = colour("wall");
  pen.stroke();

  disc(observer, 6, "#fff");
  ring(observer, 10, colour("sight"));
  disc(noise, 6, "#fff");
  ring(noise, 10, colour("sound"));
}
