"""planetree beside the indexes of PostgreSQL, on one world: still, then moving."""

from dataclasses import dataclass

import moves
import peers
import queries
import singles
import worlds
from options import Options
from peers import PLANETREE, Cell, Peer
from race import Race
from results import Section, Table, progress
from server import Server, one_core
from worlds import World

PARTS = [*queries.WORK, "pairs", "move", "tick", "single"]
MOVING_WORK = ["interest", "box", "radius", "rows", "nearest"]
OBSERVERS = 1000
CELL_SIZES = [0.25, 0.5, 1, 2]  # in half-widths of the box

# Joining these to themselves takes long on a large world, and is never fastest.
SLOW_JOINS = {"postgis_nd", "cube", "planetree_gist", "gist"}
SMALL_WORLD = 100_000

# These take long, and another peer beats them at everything.
SLOW_PEERS = {"postgis_nd", "cube", "cell_covering", "planetree_gist"}

# Queries then meet a table of which a fifth has moved, in the median: the share at
# which autovacuum starts by default.
ROUNDS_PER_VACUUM = 3


@dataclass
class Comparison:
    server: Server
    options: Options
    section: Section
    parts: set[str]
    rounds: int

    def run(self, world: World, key: str, entrants: list[Peer]) -> None:
        server = self.server
        server.clear()
        self.rows = worlds.load(server, world)
        self.table: Table = self.section.table(
            key,
            f"{self.rows:,} rows, {world.name}",
            "Microseconds of server CPU time, unless a row names its unit.",
        )
        chosen = [peer for peer in entrants if self.options.wants_peer(peer.name)]
        self.peers = peers.available(server, self.section, chosen)
        self._load()

        work = self.parts | ({"interest"} if "tick" in self.parts else set())
        self.races: dict[str, Race] = {}
        for name, (label, spell) in queries.WORK.items():
            spellings = queries.spellings(spell, self.peers, self.sizes)
            if name in work and spellings:
                progress(f"  {label}, still")
                self.races[name] = Race(server, spellings)
                self.races[name].run(self.table, f"{label}, still", self.rounds)
        if "pairs" in self.parts:
            self._pairs()
        if self.parts & {"move", "tick", *MOVING_WORK}:
            self._moves()
        if names := [name for name in MOVING_WORK if name in self.races]:
            self._moving_queries(names)
        if "single" in self.parts and not world.file:
            self._singles()
        server.assert_trees_answered()
        self._note_overflow()

    def _note_overflow(self) -> None:
        """The peers read more pages than a map does, so this would flatter it."""
        used = sum(moves.disk_bytes(self.server, peer) for peer in self.peers)
        room = "SELECT pg_size_bytes(current_setting('shared_buffers'))"
        if used > self.server.value(room):
            self.section.note(
                f"The tables of {self.table.title} did not fit in shared buffers,"
                " which slows the peers more than planetree."
            )

    def _load(self) -> None:
        server = self.server
        server.run("CREATE TABLE planes AS SELECT DISTINCT plane FROM source")
        several = server.value("SELECT count(*) > 1 FROM planes")

        cell = 0.0

        # The map sizes the queries, so it is there even if it is not measured.
        for peer in [PLANETREE, *(p for p in self.peers if p is not PLANETREE)]:
            progress(f"  loading {peer.label}")
            if isinstance(peer, Cell):
                cell = cell or self._best_cell()
                peer.resize(cell)
            peer.create(server)
            time, _ = server.timed(peer.index(several))
            if peer is PLANETREE:
                time += server.timed(PLANETREE.build())[0]
                self.sizes = worlds.calibrate(server, peer.name)
            if peer in self.peers:
                built = time / 1000 if peer.index(several) else 0
                self.table.add("index build, ms", peer.label, built)
            peer.prewarm(server)

        # An observer knows what was in its area one step ago.
        server.run(
            f"""UPDATE probe SET known = ARRAY(SELECT id FROM planemap_within(
                    planeitem(plane, x - {self.sizes.step}, y, z), {self.sizes.radius},
                    '{PLANETREE.name}'))"""
        )
        server.run("VACUUM (FULL, ANALYZE) probe")
        server.run("VACUUM probe")
        server.run("SELECT pg_prewarm('probe'), pg_prewarm('probe_pkey')")
        server.run("CHECKPOINT")

    def _best_cell(self) -> float:
        """The widest cell whose box is within a tenth of the fastest.

        Wider cells have cheaper moves, so a tie should not be left to noise.
        """
        spellings, trials = {}, {}
        for i, factor in enumerate(CELL_SIZES):
            trial = trials[str(factor)] = Cell(f"trial{i}", "")
            trial.resize(factor * self.sizes.half)
            self.server.run(
                f"""CREATE TABLE {trial.table} AS
                    SELECT id, {trial.position} FROM source;
                    {trial.index(True)}"""
            )
            self.server.run(f"VACUUM {trial.table}")
            trial.prewarm(self.server)
            spellings[str(factor)] = queries.box(trial, self.sizes)
        race, times = Race(self.server, spellings), Table("", "", "")
        for _ in range(3):
            race.round(times, "box")
        box = times.row("box")
        good = [size for size in box if box[size] <= 1.1 * min(box.values())]
        best = max(good, key=float)
        self.table.caption += f" The best cell is {best} times the box's half-width."
        self.server.run(f"DROP TABLE {', '.join(t.table for t in trials.values())}")
        return trials[best].size

    def _pairs(self) -> None:
        answers = {}
        slow = SLOW_JOINS if self.options.full else SLOW_JOINS | {peers.POSTGIS.name}
        for peer in self.peers:
            if isinstance(peer, Cell) or (
                peer.name in slow and self.rows > SMALL_WORLD
            ):
                continue
            progress(f"  all close pairs, {peer.label}")
            if peer.dimensions:
                self.server.run("SET enable_bitmapscan = off")
            else:
                self.server.run("SET enable_mergejoin = off")
            sql = queries.pairs(peer, self.sizes)
            self.table.plans[f"all close pairs: {peer.label}"] = self.server.explain(
                sql
            )
            for _ in range(3 if peer is PLANETREE else 1):
                time, rows = self.server.timed(sql)
                self.table.add("all close pairs, ms", peer.label, time / 1000)
                answers[peer.label] = rows[0]
            self.server.run("RESET ALL")
        if len(set(answers.values())) > 1:
            raise AssertionError(f"pairs differ: {answers}")
        for count, _ in set(answers.values()):
            self.table.add("all close pairs, ms", "rows returned", count)

    def _vacuum(self) -> None:
        for peer in self.peers:
            self.server.run(f"VACUUM (INDEX_CLEANUP ON) {peer.table}")

    def _move_all(self) -> tuple[int, dict[str, moves.Cost]]:
        count = moves.draw(self.server, self.sizes)
        return count, {p.label: moves.apply(self.server, p) for p in self.peers}

    def _moves(self) -> None:
        """No query runs meanwhile, or it would pay for pruning and settling."""
        progress("  batched moves")
        server, table = self.server, self.table
        self._move_all()
        disk = {peer.name: moves.disk_bytes(server, peer) for peer in self.peers}
        moved = 0
        for _ in range(self.rounds):
            count, costs = self._move_all()
            moved += count
            for name, cost in costs.items():
                table.add("batched move, a row", name, cost.microseconds / count)
                table.add("WAL, bytes a move", name, cost.wal_bytes / count)
        for peer in self.peers:
            growth = moves.disk_bytes(server, peer) - disk[peer.name]
            table.add("disk growth, bytes a move", peer.label, growth / moved)

    def _moving_queries(self, names: list[str]) -> None:
        """Queries pay for dead index entries, but for no pruning: the moves did."""
        races: dict[str, Race] = {}
        for number in range(self.rounds):
            progress(f"  moving, round {number + 1} of {self.rounds}")
            if number % ROUNDS_PER_VACUUM == 0:
                self._vacuum()
            self._move_all()
            for peer in self.peers:
                self.server.run(f"SELECT sum(health) FROM {peer.table}")
            for label, spell in (queries.WORK[name] for name in names):
                # The best spelling of a query may be another one now.
                if label not in races:
                    spellings = queries.spellings(spell, self.peers, self.sizes)
                    races[label] = Race(self.server, spellings)
                races[label].sample(self.table, f"{label}, moving")

        move = self.table.row("batched move, a row")
        for name, interest in self.table.row("interest, moving").items():
            if name in move:
                tick = moves.SHARE * self.rows * move[name] + OBSERVERS * interest
                self.table.add("full tick, ms", name, tick / 1000)

    def _singles(self) -> None:
        progress("  single statements")

        # None of them should clean up after the batches.
        self.server.run("TABLE planemaps")
        self._vacuum()
        by_label = {peer.label: peer for peer in self.peers}
        radius = queries.spellings(queries.radius, self.peers, self.sizes)
        plans = Race(self.server, radius).plans
        with one_core(self.server.postmaster()):
            for name, plan in plans.items():
                for time in singles.query(self.server, by_label[name], plan):
                    self.table.add("single radius, pgbench", name, time)
            for seed in range(self.rounds):
                for peer in self.peers:
                    for time in singles.move(
                        self.server, peer, self.rows, self.sizes, seed
                    ):
                        self.table.add("single move, pgbench", peer.label, time)


def _parts(options: Options) -> set[str]:
    return set(options.only.intersection(PARTS) or PARTS)


def _entrants(options: Options, slow: bool) -> list[Peer]:
    everyone = slow or options.peers
    return [peer for peer in peers.ALL if everyone or peer.name not in SLOW_PEERS]


def main_world(server: Server, options: Options, section: Section) -> None:
    rounds = 6 if options.full else 3
    comparison = Comparison(server, options, section, _parts(options), rounds)
    entrants = _entrants(options, slow=options.full)
    comparison.run(worlds.clustered(options.rows), "main", entrants)


def flat_world(server: Server, options: Options, section: Section) -> None:
    planar = [PLANETREE, *(peer for peer in peers.ALL if peer.dimensions == 2)]
    comparison = Comparison(server, options, section, {"nearest_flat"}, rounds=5)
    comparison.run(worlds.flat(options.rows), "flat", planar)


def other_worlds(server: Server, options: Options, section: Section) -> None:
    parts = _parts(options) & {"box", "radius", "nearest", "move"} or {"box"}
    comparison = Comparison(server, options, section, parts, rounds=3)
    tenth, hundredth = options.rows // 10, options.rows // 100
    if not worlds.files():
        section.note("Real game data was skipped: PLANETREE_DATA has no CSV files.")
    for world in [
        worlds.clustered(hundredth),
        worlds.clustered(tenth),
        worlds.clustered(tenth, "clustered, on 10 planes", planes=10),
        worlds.uniform(hundredth),
        worlds.uniform(tenth),
        *worlds.files(),
    ]:
        comparison.run(world, world.name, peers.ALL)
    large = worlds.uniform(options.rows)
    comparison.run(large, large.name, _entrants(options, slow=False))
