"""Checks that `run --changed` selects every test that a generated edit breaks, and fails when the runner does.

Results are kept as they come, and the same command goes on where it was stopped.
"""

import argparse
import dataclasses
import itertools
import json
import statistics
from collections.abc import Sequence
from pathlib import Path

from scripts.support.markdown import replace_section, table
from scripts.support.places import REPOSITORY, fresh, scratch

from . import c, cpp, go, python, rust
from .campaign import TESTS, Campaign, Result
from .language import Language

LANGUAGES = [c.C, cpp.CPP, python.PYTHON, rust.RUST, go.GO]
EDITS_OF_A_PROJECT = 100


def load(log: Path) -> list[Result]:
    # A line that was cut short has no line break.
    lines = log.read_text().split("\n")[:-1] if log.exists() else []
    return [Result(**json.loads(line)) for line in lines]


def check(language: Language, wanted: int, first_seed: int, log: Path) -> None:
    done = {(result.seed, result.number) for result in load(log) if result.language == language.name}
    places = [divmod(index, EDITS_OF_A_PROJECT) for index in range(wanted)]
    open_places = [(first_seed + project, number) for project, number in places]
    open_places = [place for place in open_places if place not in done]
    for seed, of_project in itertools.groupby(open_places, key=lambda place: place[0]):
        campaign = Campaign(language, seed, fresh("generated", f"{language.name}-{seed}"))
        edits = list(itertools.islice(campaign.edits(), EDITS_OF_A_PROJECT))
        for _, number in of_project:
            result = campaign.judge(number, edits[number])
            with log.open("a") as file:
                print(json.dumps(dataclasses.asdict(result)), file=file)


def row(name: str, results: Sequence[Result]) -> list[object]:
    shares = [min(1, len(result.selected) / TESTS) for result in results if result.selected is not None]
    return [
        name,
        f"{len(results):,}",
        f"{sum(not result.passes for result in results):,}",
        f"{sum(len(result.failed) for result in results):,}",
        sum(len(result.missed) for result in results),
        sum((result.exit_code == 0) != result.passes for result in results),
        f"{100 * statistics.fmean(shares):.0f} %" if shares else "",
    ]


def summary(results: Sequence[Result]) -> str:
    by_language = {it.name: [result for result in results if result.language == it.name] for it in LANGUAGES}
    rows = [row(name, own) for name, own in by_language.items() if own]
    headers = ["Language", ">Edits", ">That fail", ">Failed tests", ">Missed", ">Wrong exit codes", ">Tests selected"]
    return table(headers, [*rows, row("**All**", results)])


def main() -> None:
    names = [language.name for language in LANGUAGES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--languages", nargs="+", choices=names, default=names)
    parser.add_argument("--edits", type=int, default=400, help="for each language")
    parser.add_argument("--seed", type=int, default=0, help="of the first project")
    parser.add_argument("--log", type=Path, help="the file of results; by default one in the scratch folder")
    parser.add_argument("--restart", action="store_true", help="forget the results so far")
    parser.add_argument("--write-docs", action="store_true", help="put the table into docs/selecting.md")
    options = parser.parse_args()
    log = options.log or scratch("generated") / "results.jsonl"
    if options.restart:
        log.unlink(missing_ok=True)
    for language in LANGUAGES:
        if language.name in options.languages:
            check(language, options.edits, options.seed, log)

    results = load(log)
    print(summary(results))
    if options.write_docs:
        replace_section(REPOSITORY / "docs/selecting.md", "generated", summary(results))
    wrong = [result for result in results if result.is_wrong]
    for result in wrong:
        print(f"{result.language}, seed {result.seed}, edit {result.number}: {'; '.join(result.changes)}")
        print(
            f"  exit code {result.exit_code}, runner {'passes' if result.passes else 'fails'}, missed {result.missed}"
        )
    if wrong:
        raise SystemExit(f"FAILED: suitecut was wrong on {len(wrong)} of {len(results)} edits")


if __name__ == "__main__":
    main()
