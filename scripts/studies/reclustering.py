"""Repeats the study of Subramaniam and Chundi on grep, gzip, sed and Lua, and writes it into docs/study.md.

With finer clusters than the default, it only prints the results.
"""

import argparse
import itertools
from collections import Counter
from dataclasses import dataclass
from typing import Any

from scripts.studies import measuring
from scripts.studies.programs import PROGRAMS, Program
from scripts.support.markdown import replace_section, table
from scripts.support.places import REPOSITORY
from scripts.support.running import ask

PAPER = {
    "grep": "new in 8 of 10; 5 to 9 clusters",
    "gzip": "old in 8 of 10; 1 to 5 clusters",
    "sed": "old; 1 to 7 clusters",
    "Lua": "space: new in 10 of 10; 1 to 7 clusters",
}


@dataclass(frozen=True)
class Findings:
    program: Program
    faults: list[str]
    # What `compare` says of each version, under the rules `any` and `profile`.
    by_any: list[Any]
    by_profile: list[Any]


def study(program: Program, clustering: list[str]) -> Findings:
    """`clustering` holds flags for `compare`."""
    versions = [program.first, *program.changed]
    stores = [measuring.named(program, it.label, measuring.store(program, it)) for it in versions]
    faults = dict(itertools.islice(measuring.faulty(program, stores[0]), measuring.FAULTS))
    stores += [measuring.named(program, f"fault {number}", it) for number, it in enumerate(faults.values(), 1)]
    chart = [] if clustering else ["--svg", f"{REPOSITORY}/docs/images/study-{program.name.lower()}.svg"]
    by_any = ask("compare", *stores, *clustering, *chart)
    by_profile = ask("compare", *stores, *clustering, "--rule", "profile")
    return Findings(program, list(faults), by_any["versions"], by_profile["versions"])


def tally(versions: list[Any], key: str) -> str:
    """A tie goes to the old clustering, but is no evidence for it."""

    def outcome(version: Any) -> str:
        old, new = version["old"], version["new"]
        is_tie = old["effort"] == new["effort"] and abs(old["saving"] - new["saving"]) < 1e-9
        return "no set" if not version["affected"] else "tie" if is_tie else str(version[key])

    counts = Counter(map(outcome, versions))
    return ", ".join(f"{name} {counts[name]}" for name in ("new", "old", "tie", "no set") if counts[name])


def overview(found: Findings) -> list[str]:
    efforts = [effort for it in found.by_any for age in ("old", "new") if (effort := it[age]["effort"])]
    verdicts = [tally(found.by_any, "verdict"), tally(found.by_any, "verdict_as_printed")]
    name = found.program.name
    return [name, PAPER[name], *verdicts, tally(found.by_profile, "verdict"), f"{min(efforts)} to {max(efforts)}"]


def details(found: Findings, with_chart: bool) -> str:
    def row(version: Any) -> list[object]:
        old, new = version["old"], version["new"]
        efforts = [f"{it['effort']} of {len(it['sizes'])}" for it in (old, new)]
        savings = [f"{round(it['saving'], 2) + 0:.2f}" for it in (old, new)]
        recall = "" if old["revealing_recall"] is None else f"{100 * old['revealing_recall']:.0f} %"
        counts = [len(version["affected"]), len(version["revealing"])]
        return [version["name"], *counts, *efforts, *savings, version["verdict"], recall]

    name, first = found.program.name, found.program.first.label
    headers = [">Affected", ">Revealing", ">Old effort", ">New effort", ">Old saving", ">New saving", "Verdict"]
    chart = f"![Efforts and savings for {name}](images/study-{name.lower()}.svg)\n\n" if with_chart else ""
    return (
        f"\n### {name}, against {first}\n\n{chart}"
        + table(["Version", *headers, ">Revealing tests retrieved"], map(row, found.by_any))
        + f"\nThe faults are at {', '.join(f'`{place}`' for place in found.faults)}.\n"
    )


def clustering_flags() -> list[str]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clusters", type=int, metavar="N", help="make N clusters")
    parser.add_argument("--ignore-common", type=float, metavar="PCT", help="leave out lines that PCT %% of tests run")
    given = vars(parser.parse_args())
    return [f"--{name.replace('_', '-')}={value}" for name, value in given.items() if value is not None]


def main() -> None:
    clustering = clustering_flags()
    findings = [study(program(), clustering) for program in PROGRAMS]
    headers = ["Program", "The paper", "`any`", "`any`, as printed", "`profile`", "Clusters to inspect"]
    section = table(headers, map(overview, findings)) + "".join(details(it, not clustering) for it in findings)
    print(section)
    if not clustering:
        replace_section(REPOSITORY / "docs/study.md", "study", section)


if __name__ == "__main__":
    main()
