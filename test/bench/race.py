"""One kind of query, timed for several contenders in turns.

A sample is one statement that asks about many probes, so parsing and planning are
spread thin.  Every round takes new probes, lest the processor's cache hold the
answers.
"""

import itertools
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Iterator

from results import Table
from server import Row, Server
from worlds import PROBES

MOST_PROBES = 3000
LEAST_PROBES = 20
TRIAL_PROBES = 200
SAMPLE_MICROSECONDS = 40_000

_starts = itertools.cycle(range(0, PROBES - MOST_PROBES + 1, MOST_PROBES))


@dataclass
class Plan:
    """A spelling, with the kind of scan that it is made to use."""

    spelling: str
    bitmap: bool
    probe: str = "probe"
    cost: float = 0  # microseconds a query, when last timed

    def settings(self) -> dict[str, bool]:
        return {
            "enable_seqscan": False,
            "enable_bitmapscan": self.bitmap,
            "enable_indexscan": not self.bitmap,
        }

    def statement(self, probes: str) -> str:
        return f"""SELECT count(*), sum((q.n + 1) * v)
                   FROM {self.probe} q, LATERAL ({self.spelling} OFFSET 0) answer
                   WHERE q.n {probes}"""

    @contextmanager
    def _prepared(self, server: Server, start: int, count: int) -> Iterator[str]:
        """Give the command that asks about these probes."""
        server.run(";".join(f"SET {k} = {v}" for k, v in self.settings().items()))
        server.run(f"PREPARE sample(int, int) AS {self.statement('BETWEEN $1 AND $2')}")
        yield f"EXECUTE sample({start}, {start + count - 1})"
        server.run("DEALLOCATE sample; RESET ALL")

    def answer(self, server: Server, start: int, count: int) -> Row:
        """The number of rows, and their checksum."""
        with self._prepared(server, start, count) as command:
            return server.run(command)[0]

    def run(self, server: Server, start: int, count: int) -> Row:
        """Time the answer, less what a run with no probes takes."""
        with self._prepared(server, start, count) as command:
            server.run("EXECUTE sample(-1, -1)")
            overhead, _ = server.timed("EXECUTE sample(-1, -1)")
            total, rows = server.timed(command)
        self.cost = max(total - overhead, total / 2) / count
        return rows[0]

    def explain(self, server: Server) -> str:
        with self._prepared(server, 0, LEAST_PROBES) as command:
            plan = server.explain(command, "ANALYZE, BUFFERS, TIMING OFF, COSTS OFF")
        return f"{' '.join(self.spelling.split())}\n\n{plan}"

    def affordable(self, most: int, share: float = 1) -> int:
        return min(
            most, max(LEAST_PROBES, int(share * SAMPLE_MICROSECONDS / self.cost))
        )


def _fastest(server: Server, spellings: list[str], probe: str) -> Plan:
    # planetree's functions use no scan of the planner's.
    scans = [False] if "planemap_" in spellings[0] else [False, True]
    plans = [
        Plan(spelling, bitmap, probe) for spelling in spellings for bitmap in scans
    ]
    answers = {plan.run(server, 0, LEAST_PROBES) for plan in plans}
    if len(answers) != 1:
        raise AssertionError(f"spellings disagree: {answers}: {spellings}")
    if len(plans) == 1:
        return plans[0]
    count = min(plans, key=lambda plan: plan.cost).affordable(TRIAL_PROBES, 0.1)
    best = [float("inf")] * len(plans)
    for _ in range(2):
        for i, plan in enumerate(plans):
            if best[i] <= 2 * min(best):
                plan.run(server, 0, count)
                best[i] = min(best[i], plan.cost)
    return plans[best.index(min(best))]


class Race:
    def __init__(self, server: Server, spellings: dict[str, list[str]]) -> None:
        self.server = server
        self.plans: dict[str, Plan] = {}
        for name in spellings:
            self.enter(name, spellings[name])

    def enter(self, name: str, spellings: list[str], probe: str = "probe") -> None:
        self.plans[name] = _fastest(self.server, spellings, probe)

    def round(self, table: Table, row: str) -> float:
        """Time each contender once, and return the mean rows in an answer.

        Every timed answer must equal the first contender's to the same probes.
        """
        start = next(_starts)
        samples = []
        for name, plan in self.plans.items():
            count = plan.affordable(MOST_PROBES)
            samples.append((name, plan, count, plan.run(self.server, start, count)))
            table.add(row, name, plan.cost)

        _, first, first_count, first_answer = samples[0]
        for name, plan, count, answer in samples[1:]:
            # Other probes belong to another world.
            if plan.probe == first.probe:
                wanted = first.answer(self.server, start, count)
                if answer != wanted:
                    raise AssertionError(f"{row}: {name} gave {answer}, not {wanted}")
        return float(first_answer[0] / first_count)

    def sample(self, table: Table, row: str) -> None:
        """A round that also records the size of the answers, and the plans."""
        table.add(row, "rows returned", self.round(table, row))
        for name, plan in self.plans.items():
            if (key := f"{row}: {name}") not in table.plans:
                table.plans[key] = plan.explain(self.server)

    def run(self, table: Table, row: str, rounds: int) -> None:
        for _ in range(rounds):
            self.sample(table, row)
