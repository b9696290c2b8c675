"""One kind of query, timed for several contenders in turns.

A sample is one statement that asks about many probes, so parsing and planning are
spread thin.  Every round takes new probes, lest the processor's cache hold the
answers.
"""

import itertools
from dataclasses import dataclass

from results import Table
from server import Row, Server
from worlds import PROBES

MOST_PROBES = 3000
LEAST_PROBES = 20
TRIAL_PROBES = 200
CHECKED_PROBES = 100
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

    def run(self, server: Server, start: int, count: int) -> Row:
        """Time it, less what a run with no probes takes, and return its checksum."""
        server.run(";".join(f"SET {k} = {v}" for k, v in self.settings().items()))
        server.run(f"PREPARE sample(int, int) AS {self.statement('BETWEEN $1 AND $2')}")
        server.run("EXECUTE sample(-1, -1)")
        overhead, _ = server.timed("EXECUTE sample(-1, -1)")
        total, rows = server.timed(f"EXECUTE sample({start}, {start + count - 1})")
        server.run("DEALLOCATE sample; RESET ALL")
        self.cost = max(total - overhead, total / 2) / count
        return rows[0]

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

    def check(self) -> float:
        """Fail unless all give the same answers.  Return the mean rows in one."""
        start = next(_starts)
        answers = {
            name: plan.run(self.server, start, CHECKED_PROBES)
            for name, plan in self.plans.items()
        }
        if len(set(answers.values())) != 1:
            raise AssertionError(f"answers differ: {answers}")
        return float(answers.popitem()[1][0] / CHECKED_PROBES)

    def round(self, table: Table, row: str) -> None:
        start = next(_starts)
        for name, plan in self.plans.items():
            plan.run(self.server, start, plan.affordable(MOST_PROBES))
            table.add(row, name, plan.cost)

    def run(self, table: Table, row: str, rounds: int) -> None:
        hits = self.check()
        for _ in range(rounds):
            self.round(table, row)
        table.add(row, "rows returned", hits)
