"""Turn saved results into bench.md, bench.svg and plans.txt, or into the manual.

    report.py RESULTS_FOLDER [DOCS_FOLDER]

In benchmarks.md and the README, the text between <!-- bench:NAME --> and
<!-- /bench --> is replaced.
"""

import re
import sys
from pathlib import Path

import chart
import summaries
import targets
from results import Section


def _fill(page: Path, blocks: dict[str, str]) -> None:
    def replace(match: re.Match[str]) -> str:
        return f"<!-- bench:{match[1]} -->\n{blocks[match[1]]}<!-- /bench -->"

    marked = re.compile(r"<!-- bench:(\w+) -->.*?<!-- /bench -->", re.DOTALL)
    page.write_text(marked.sub(replace, page.read_text()))


def main(folder: Path, docs: Path | None = None) -> None:
    sections = sorted(map(Section.load, folder.glob("*.json")), key=lambda s: s.order)
    if not sections:
        sys.exit(f'{folder} has no results: run "make bench" first.')
    tables = [table for section in sections for table in section.tables]
    by_key = {table.key: table for table in tables}
    facts = [f"Measured on: {section.setting}." for section in sections]
    facts += [note for section in sections for note in section.notes]
    blocks = {
        "setting": "\n\n".join(dict.fromkeys(facts)) + "\n",
        "headline": summaries.headline(by_key),
        "rates": summaries.rates(by_key),
        "losses": summaries.losses(by_key),
        "ratios": summaries.ratios(by_key),
        "hard_cases": summaries.hard_cases(by_key),
        "tables": "\n".join(table.markdown() for table in tables),
    }
    picture = chart.svg(list(targets.outcomes(by_key)))

    if docs:
        _fill(docs / "benchmarks.md", blocks)
        _fill(docs.parent / "README.md", blocks)
        (docs / "images").mkdir(exist_ok=True)
        (docs / "images" / "bench.svg").write_text(picture)
        return
    scorecard = targets.scorecard(by_key)
    (folder / "bench.svg").write_text(picture)
    (folder / "plans.txt").write_text(
        "".join(
            f"== {table.title}: {name}\n\n{plan}\n\n"
            for table in tables
            for name, plan in table.plans.items()
        )
    )
    (folder / "bench.md").write_text(
        f"# Benchmarks\n\n{blocks['setting']}\n![Ratios](bench.svg)\n\n"
        f"## Targets\n\n{scorecard}\n## Figures\n\n{blocks['tables']}"
    )
    print(f"\n{scorecard}\n{blocks['setting']}\nSee {folder / 'bench.md'}.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
