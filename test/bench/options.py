"""What to measure, from the BENCH_ variables of the environment."""

import os
import sys
from dataclasses import dataclass
from typing import Iterable


@dataclass(frozen=True)
class Options:
    full: bool
    rows: int  # of the main world
    only: frozenset[str]  # sections and kinds of work; empty for all
    peers: frozenset[str]  # empty for all

    def wants_peer(self, name: str) -> bool:
        return not self.peers or name in self.peers


def _names(variable: str, known: Iterable[str]) -> frozenset[str]:
    names = frozenset(os.environ.get(variable, "").replace(",", " ").split())
    choices = list(dict.fromkeys(known))
    if unknown := names.difference(choices):
        sys.exit(f"{variable}: {min(unknown)} is not one of {', '.join(choices)}")
    return names


def from_environment(parts: Iterable[str], peers: Iterable[str]) -> Options:
    rows = os.environ.get("BENCH_ROWS") or "1000000"
    if not rows.isdecimal() or int(rows) < 10_000:
        sys.exit("BENCH_ROWS must be a whole number, at least 10000")
    return Options(
        full="full" in _names("BENCH_MODE", ["quick", "full"]),
        rows=int(rows),
        only=_names("BENCH_ONLY", parts),
        peers=_names("BENCH_PEERS", peers),
    )
