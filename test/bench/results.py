"""Samples, kept as tables whose cells show their medians."""

import json
import math
import statistics
import sys
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Iterable, Sequence

_START = time.monotonic()


def progress(message: str) -> None:
    minutes, seconds = divmod(int(time.monotonic() - _START), 60)
    print(f"[{minutes:2}:{seconds:02}] {message}", file=sys.stderr, flush=True)


def figure(value: float | None) -> str:
    """Three significant digits, or all those before the point."""
    if value is None:
        return ""
    if value == int(value):
        return f"{value:,.0f}"
    return f"{value:,.{min(3, max(0, 2 - math.floor(math.log10(abs(value)))))}f}"


def markdown(
    header: Sequence[str], rows: Iterable[Sequence[str]], text: int = 1
) -> str:
    """A table whose first few columns hold text, and the others figures."""
    rule = ["---"] * text + ["--:"] * (len(header) - text)
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *rows])


@dataclass
class Table:
    key: str  # how targets.py finds it
    title: str
    caption: str
    samples: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    plans: dict[str, str] = field(default_factory=dict)  # by row and column

    def add(self, row: str, column: str, value: float) -> None:
        self.samples.setdefault(row, {}).setdefault(column, []).append(value)

    def row(self, row: str) -> dict[str, float]:
        cells = self.samples.get(row, {})
        return {column: statistics.median(cells[column]) for column in cells}

    def markdown(self) -> str:
        rows = {name: self.row(name) for name in self.samples}
        columns = list({column: None for row in rows.values() for column in row})
        columns.sort(key=lambda column: column == "rows returned")
        lines = [[name, *(figure(rows[name].get(c)) for c in columns)] for name in rows]
        return (
            f"### {self.title}\n\n{self.caption}\n\n{markdown(['', *columns], lines)}"
        )


@dataclass
class Section:
    """One section's results.  No ratio spans two sections."""

    order: int
    setting: str  # hardware and versions
    tables: list[Table] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def table(self, key: str, title: str, caption: str) -> Table:
        progress(title)
        self.tables.append(Table(key, title, caption))
        return self.tables[-1]

    def note(self, text: str) -> None:
        if text not in self.notes:
            progress(text)
            self.notes.append(text)

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(asdict(self), indent=1))

    @staticmethod
    def load(path: Path) -> "Section":
        saved = json.loads(path.read_text())
        return Section(**saved | {"tables": [Table(**t) for t in saved["tables"]]})
