"""Hides faults among the hunks of a project's real commits, and scores `suitecut triage` on finding them.

PROJECT is a clone that may be changed at will, with a suitecut.toml that git does not track. `trials` prints a line
for each trial, and `table` sums files of such lines up.
"""

import argparse
import itertools
import json
import random
import re
import statistics
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from scripts.support.markdown import table
from scripts.support.places import suitecut
from scripts.support.running import ask, measure, run

SLIPS = [
    (" == ", " != "),
    (" != ", " == "),
    (" < ", " >= "),
    (" > ", " <= "),
    (" <= ", " < "),
    (" >= ", " > "),
    (" && ", " || "),
    (" || ", " && "),
    (" and ", " or "),
    (" or ", " and "),
    (" is not ", " is "),
    (" is None", " is not None"),
    ("if not ", "if "),
    (" + ", " - "),
    (" - ", " + "),
]
FEWEST_HUNKS = 5
FAULTS_FOR_A_COMMIT = 5
TRIALS_FOR_A_COMMIT = 10
MOST_TRIES = 12
# A fault that makes a run take longer than this is left out, to keep the study short.
LONGEST_SECONDS = 20


@dataclass(frozen=True)
class Fault:
    file: str
    line: int
    text: str
    is_in_commit: bool
    # The tests that fail with this fault alone.
    fails: frozenset[str] = frozenset()


class Subject:
    def __init__(self, root: Path, sources: Sequence[str]) -> None:
        self.root = root
        self.sources = sources

    def git(self, *arguments: str) -> str:
        return run(["git", *arguments], self.root)

    def check_out(self, commit: str, faults: Sequence[Fault] = ()) -> None:
        self.git("checkout", "--quiet", "--force", "--detach", commit)
        for fault in faults:
            lines = (self.root / fault.file).read_text().split("\n")
            lines[fault.line - 1] = fault.text
            (self.root / fault.file).write_text("\n".join(lines))

    def hunks(self, commit: str) -> list[tuple[str, range]]:
        """Those of the product's own sources, each with its new lines."""
        found, file = [], ""
        for line in self.git("diff", "--unified=0", f"{commit}~", commit, "--", *self.sources).splitlines():
            if line.startswith("+++ "):
                file = line.removeprefix("+++ b/")
            elif match := re.match(r"@@ \S+ \+(\d+)(?:,(\d+))?", line):
                found.append((file, range(int(match[1]), int(match[1]) + int(match[2] or 1))))
        return found

    def failures(self) -> frozenset[str] | None:
        """None if the run gives no verdict on each test, as when the code does not build."""
        command = ["timeout", LONGEST_SECONDS, suitecut(), "run", "--changed", "--json", "--quiet"]
        printed = run([str(word) for word in command], self.root, codes=(0, 1, 2, 3, 124))
        result = json.loads(printed) if printed else None
        return frozenset(result["failed"]) if result and not result["not_run"] else None

    def slips(self, commit: str, measured: dict[str, Any], rng: random.Random) -> Iterator[Fault]:
        """Up to three on lines that the commit wrote, in turn with others on any line that tests run."""
        hunks = self.hunks(commit)
        written = {(file, line) for file, lines in hunks for line in lines}
        own = set(self.git("ls-tree", "-r", "--name-only", f"{commit}~").splitlines())
        by_file = (it for test in measured.values() for it in test.get("lines", {}).items())
        run_before = {(file, int(line)) for file, lines in by_file if file in own for line in lines}
        self.check_out(commit)
        texts = {
            file: (self.root / file).read_text().split("\n") for file in self.git("ls-files", *self.sources).split()
        }
        old_texts = {file: self.git("show", f"{commit}~:{file}").split("\n") for file in {it[0] for it in run_before}}
        texts_run = {(file, old_texts[file][line - 1]) for file, line in run_before if line <= len(old_texts[file])}
        inside: list[Fault] = []
        outside: list[Fault] = []
        for file, lines in texts.items():
            for number, text in enumerate(lines, 1):
                is_written = (file, number) in written
                is_remark = text.lstrip().startswith(("#", "//", "*", "/*", ":"))
                if not is_remark and (is_written or (file, text) in texts_run):
                    slips = [text.replace(old, new, 1) for old, new in SLIPS if old in text]
                    (inside if is_written else outside).extend(Fault(file, number, it, is_written) for it in slips[:1])
        rng.shuffle(inside)
        rng.shuffle(outside)
        for place, fault in enumerate(outside):
            yield from inside[place : place + 1] if place < 3 else []
            yield fault

    def faults(self, commit: str, rng: random.Random) -> list[Fault]:
        """Measures the commit's parent. A commit whose own tests fail has none."""
        self.check_out(f"{commit}~")
        run([suitecut(), "collect", "--quiet"], self.root, codes=(0, 1, 2, 3))
        self.check_out(commit)
        old = self.failures()
        measured = ask("show", cwd=self.root, codes=(0, 2))["tests"]
        if old is None or any(measured.get(test, {}).get("outcome") != "failed" for test in old):
            return []
        found: list[Fault] = []
        for _, fault in zip(range(MOST_TRIES), self.slips(commit, measured, rng), strict=False):
            self.check_out(commit, [fault])
            fails = (self.failures() or frozenset()) - old
            # A file that does not load is one failure, whose cause is plain to see.
            if fails and all(test in measured or "::" in test for test in fails):
                found.append(replace(fault, fails=fails))
            if len(found) == FAULTS_FOR_A_COMMIT:
                break
        return found

    def trial(self, commit: str, faults: Sequence[Fault]) -> dict[str, Any]:
        self.check_out(commit, faults)
        report = self.root / ".suitecut/report.xml"
        whole = measure(["sh", "-c", '"$@" || true', "sh", suitecut(), "run", "--quiet", "--junit", report], self.root)
        triage = measure([suitecut(), "triage", "--json", "--time-limit", 3 * LONGEST_SECONDS], self.root)
        result = json.loads(triage.stdout)
        groups = [group for group in result["groups"] if group["kind"] != "before"]
        failed = sorted(test for group in groups for test in group["tests"])

        def is_first(fault: Fault) -> bool:
            firsts = [suspect for group in groups for suspect in group["suspects"][:1]]
            return any(it["file"] == fault.file and it["line"] <= fault.line <= it["end_line"] for it in firsts)

        def reading(examples: Sequence[str]) -> dict[str, Any]:
            return {"read": len(examples), "shows_all": all(fault.fails.intersection(examples) for fault in faults)}

        clusters = ask("cluster", cwd=self.root)["clusters"]
        homes = {test: cluster["seed"] for cluster in clusters for test in cluster["members"]}
        messages = gists(report)
        return {
            "project": self.root.name,
            "commit": commit,
            "hunks": result["hunks"],
            "faults": [
                {"at": f"{it.file}:{it.line}", "in_commit": it.is_in_commit, "first": is_first(it)} for it in faults
            ],
            "runs": result["runs"],
            "cost": triage.cpu_seconds / whole.cpu_seconds,
            "triage": reading([group["example"] for group in groups]),
            "all": reading(failed),
            "message": reading(list({messages.get(test): test for test in failed}.values())),
            "cluster": reading(list({homes.get(test, test): test for test in failed}.values())),
        }


def gists(report: Path) -> dict[str, str]:
    """For each failure, the first line that says what went wrong, without its numbers and quoted texts."""
    found = {}
    for case in ElementTree.parse(report).iter("testcase"):
        lines = [line for line in "".join(case.itertext()).splitlines() if line.strip()]
        telling = [line for line in lines if re.match(r"E |.*(:FAIL|panic:)", line)] or lines[1:] or [""]
        found[case.attrib["name"]] = re.sub(r"\d+|'[^']*'|\"[^\"]*\"", "", telling[0])
    return found


def trials(options: argparse.Namespace) -> None:
    subject, rng = Subject(options.project, options.sources), random.Random(options.seed)
    left = options.trials
    for commit in subject.git("rev-list", "--first-parent", options.head).split()[:-1]:
        faults = subject.faults(commit, rng) if len(subject.hunks(commit)) >= FEWEST_HUNKS else []
        mixes = [*itertools.combinations(faults, 2), *itertools.combinations(faults, 3)]
        for mix in rng.sample(mixes, min(left, TRIALS_FOR_A_COMMIT)) if len(mixes) >= TRIALS_FOR_A_COMMIT else []:
            print(json.dumps(subject.trial(commit, mix)), flush=True)
            left -= 1
        if not left:
            return
    sys.exit(f"The history has run out with {left} trials left.")


def summary(options: argparse.Namespace) -> None:
    results = [json.loads(line) for path in options.results for line in path.read_text().splitlines()]
    projects = {it["project"]: [other for other in results if other["project"] == it["project"]] for it in results}

    def row(name: str, own: list[Any]) -> list[object]:
        firsts = [fault["first"] for trial in own for fault in trial["faults"]]
        medians = [statistics.median(trial[key] for trial in own) for key in ("hunks", "runs", "cost")]
        shown = sum(trial["triage"]["shows_all"] for trial in own)
        return [name, len(own), medians[0], f"{sum(firsts)} of {len(firsts)}", shown, medians[1], f"{medians[2]:.2f}"]

    headers = ["Project", ">Trials", ">Hunks", ">First suspect is right", ">Examples show all", ">Runs", ">Cost"]
    print(table(headers, [row(*it) for it in [*projects.items(), ("All", results)]]))
    rows = [
        [way, f"{statistics.mean(it[way]['read'] for it in results):.1f}", sum(it[way]["shows_all"] for it in results)]
        for way in ("triage", "cluster", "message", "all")
    ]
    print(table(["Reading", ">Outcomes to read", ">Trials in which they show all"], rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    trying = commands.add_parser("trials", help="print a line of JSON for each trial")
    trying.add_argument("project", type=lambda path: Path(path).resolve())
    trying.add_argument("head", help="the commit from which to go back")
    trying.add_argument("sources", nargs="+", help="git's patterns for the product's own sources")
    trying.add_argument("--trials", type=int, default=25)
    trying.add_argument("--seed", type=int, default=1)
    trying.set_defaults(command=trials)
    summing = commands.add_parser("table", help="sum up files of such lines")
    summing.add_argument("results", nargs="+", type=Path)
    summing.set_defaults(command=summary)
    options = parser.parse_args()
    options.command(options)


if __name__ == "__main__":
    main()
