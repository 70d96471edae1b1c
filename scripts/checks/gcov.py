"""Checks that suitecut reads from .gcda files what gcov does: every count, and every branch taken."""

import argparse
import csv
import json
import os
import random
import shutil
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from scripts.support import subjects
from scripts.support.counters import gcov_command, record
from scripts.support.markdown import table
from scripts.support.places import REPOSITORY, fresh, suitecut
from scripts.support.running import run

LEDGER = REPOSITORY / "crates/suitecut/tests/fixtures/formats/ledger.cpp"
# The counts above 0 at each place: one for a function or a line, and a 1 for each branch taken on a line.
Counts = dict[tuple[str, str, str], list[int]]
Build = tuple[Path, dict[str, str]]


def by_gcov(test: Path, gcov: str, build: Path) -> Counts:
    totals: Counter[tuple[str, str, str]] = Counter()
    branches: Counts = defaultdict(list)
    reports = map(json.loads, filter(None, run([*gcov_command(test, build, gcov), "--stdout"]).splitlines()))
    for source in (source for report in reports for source in report["files"]):
        path = os.path.normpath(build / source["file"])
        for function in source["functions"]:
            totals["function", path, function["name"]] += function["execution_count"]
        for line in source["lines"]:
            totals["line", path, str(line["line_number"])] += line["count"]
            if taken := [1 for branch in line["branches"] if branch["count"] > 0]:
                branches["branch", path, str(line["line_number"])] += taken
    return {place: [count] for place, count in totals.items() if count > 0} | branches


def by_suitecut(folder: Path, build: Path) -> dict[str, Counts]:
    rows = folder.with_suffix(".csv")
    run([suitecut(), "export", folder, "--include", "**", "--to", "csv", "-o", rows], cwd=build)
    tests: dict[str, Counts] = defaultdict(lambda: defaultdict(list))
    with rows.open() as file:
        for row in csv.DictReader(file):
            where = row["name"] if row["criterion"] == "function" else row["line"]
            tests[row["test"]][row["criterion"], os.path.normpath(build / row["file"]), where].append(
                int(row["count"] or 1)
            )
    return tests


def compare(build: Path, commands: dict[str, str], gcov: str) -> tuple[Counter[str], int]:
    """How many counts of each kind gcov gives, and at how many places suitecut gives others."""
    folder = fresh("gcov", "tests")
    record(build, commands, folder)
    ours, compared, differing = by_suitecut(folder, build), Counter[str](), 0
    for name in commands:
        theirs = by_gcov(folder / name, gcov, build)
        for place in sorted(theirs.keys() | ours[name].keys()):
            expected, found = sorted(theirs.get(place, [])), sorted(ours[name].get(place, []))
            compared[place[0]] += len(expected)
            differing += expected != found
            if expected != found and differing <= 5:
                print(f"{name} {place}: gcov has {expected}, suitecut {found}", file=sys.stderr)
    return compared, differing


def ledger(flags: list[str], compiler: str, tests: int) -> Build:
    build, draw = fresh("gcov", "ledger"), random.Random(1)
    shutil.copy(LEDGER, build)
    run([compiler, *flags, "ledger.cpp", "-o", "ledger", "-lstdc++"], build)
    amounts = ([str(draw.randint(-60, 160)) for _ in range(draw.randint(0, 9))] for _ in range(tests))
    return build, {f"t{number}": " ".join(["./ledger", *words]) for number, words in enumerate(amounts)}


def builds(arguments: argparse.Namespace) -> Iterator[tuple[str, Build]]:
    for name in arguments.subjects:
        for level in ("-O0", "-O2"):
            flags = [level, "-g", "--coverage"]
            if name == "c++":
                yield f"{name} {level}", ledger(flags, arguments.compiler, arguments.tests)
            else:
                subject = (subjects.lua if name == "lua" else subjects.sqlite)(flags, arguments.compiler)
                yield f"{name} {level}", (subject.folder, subject.commands(arguments.tests))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", nargs="+", choices=["lua", "sqlite", "c++"], default=["lua", "sqlite", "c++"])
    parser.add_argument("--tests", type=int, default=10, help="for each build")
    parser.add_argument("--compiler", default="gcc", help="GCC 9 or later")
    parser.add_argument("--gcov", default="gcov", help="that compiler's gcov")
    arguments = parser.parse_args()
    rows, failed = [], False
    for name, (build, commands) in builds(arguments):
        compared, differing = compare(build, commands, arguments.gcov)
        rows.append([name, *(f"{compared[kind]:,}" for kind in ("function", "line", "branch")), str(differing)])
        failed |= differing > 0 or compared["branch"] == 0
    print(table(["Build", ">Function counts", ">Line counts", ">Branches taken", ">Differences"], rows))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
