// Every query of the game. It connects as PGHOST, PGUSER and PGDATABASE say.
import { readFile } from "node:fs/promises";
import pg from "pg";

/**
 * @typedef {{ x: number, y: number }} Point
 * @typedef {{ plane: string, observer: Point, noise: Point, known: number[] }} Request
 */

// Between the two radii of sight, whoever is already known stays known, so
// nobody flickers in and out at the edge.
export const RADII = { sight: 110, leave: 125, noise: 210 };

const pool = new pg.Pool({ max: 4 });

const TICK = `
  UPDATE creatures c SET (pos, heading) = (
    SELECT CASE WHEN blocked THEN pos ELSE ahead END,
           heading + CASE WHEN blocked THEN 2 + 2 * random() ELSE 0.4 * random() - 0.2 END
      FROM planes p,
           planeitem_move(pos, 2 * cos(heading), 2 * sin(heading)) ahead,
           planebsp_blocks(p.walls, pos, ahead) blocked
     WHERE p.name = planeitem_plane(pos))`;

const SCAN = "SELECT id::int, x, y FROM planemap_scan($1, '(0,0),(1000,700)')";

const INTEREST = `
  SELECT id::int, event
    FROM planemap_interest(planeitem($1, $2, $3), $4, $5, leave_radius => $6)`;

const SENSE = `
  SELECT id::int
    FROM planes p, planemap_sense(planeitem(p.name, $2, $3), $4, walls => p.walls)
   WHERE p.name = $1`;

const WITHIN = "SELECT id::int FROM planemap_within(planeitem($1, $2, $3), $4)";

/**
 * Run a prepared statement, and time its round trip.
 * @param {pg.Pool | pg.PoolClient} db
 * @param {string} name
 * @param {string} text
 * @param {unknown[]} values
 */
async function timed(db, name, text, values = []) {
  const start = performance.now();
  const { rows, rowCount } = await db.query({ name, text, values });
  return { rows, count: rowCount, ms: performance.now() - start };
}

/** Fill an empty database, and return the walls for drawing. */
export async function create() {
  await pool.query(await readFile(new URL("world.sql", import.meta.url), "utf8"));
  return (await pool.query("SELECT plane, x1, y1, x2, y2 FROM walls")).rows;
}

/** Move every creature one step. */
export function tick() {
  return timed(pool, "tick", TICK);
}

/**
 * What one page shows. The queries share a snapshot, so they agree with each
 * other even while a tick commits.
 * @param {Request} request
 */
export async function view({ plane, observer, noise, known }) {
  const sight = [plane, observer.x, observer.y, RADII.sight, known, RADII.leave];
  const sound = [plane, noise.x, noise.y, RADII.noise];
  const db = await pool.connect();
  try {
    await db.query("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    return {
      scan: await timed(db, "scan", SCAN, [plane]),
      interest: await timed(db, "interest", INTEREST, sight),
      sense: await timed(db, "sense", SENSE, sound),
      within: await timed(db, "within", WITHIN, sound),
    };
  } finally {
    await db.query("ROLLBACK").finally(() => db.release());
  }
}
