"""Repeats the study of Subramaniam and Chundi on grep, gzip, sed and Lua, and writes it into docs/study.md."""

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


def study(program: Program) -> Findings:
    versions = [program.first, *program.changed]
    stores = [measuring.named(program, it.label, measuring.store(program, it)) for it in versions]
    faults = dict(itertools.islice(measuring.faulty(program, stores[0]), measuring.FAULTS))
    stores += [measuring.named(program, f"fault {number}", it) for number, it in enumerate(faults.values(), 1)]
    by_any = ask("compare", *stores, "--svg", REPOSITORY / f"docs/images/study-{program.name.lower()}.svg")
    return Findings(program, list(faults), by_any["versions"], ask("compare", *stores, "--rule", "profile")["versions"])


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


def details(found: Findings) -> str:
    def row(version: Any) -> list[object]:
        old, new = version["old"], version["new"]
        efforts = [f"{it['effort']} of {len(it['sizes'])}" for it in (old, new)]
        savings = [f"{round(it['saving'], 2) + 0:.2f}" for it in (old, new)]
        recall = "" if old["revealing_recall"] is None else f"{100 * old['revealing_recall']:.0f} %"
        counts = [len(version["affected"]), len(version["revealing"])]
        return [version["name"], *counts, *efforts, *savings, version["verdict"], recall]

    name, first = found.program.name, found.program.first.label
    headers = [">Affected", ">Revealing", ">Old effort", ">New effort", ">Old saving", ">New saving", "Verdict"]
    return (
        f"\n### {name}, against {first}\n\n![Efforts and savings for {name}](images/study-{name.lower()}.svg)\n\n"
        + table(["Version", *headers, ">Revealing tests retrieved"], map(row, found.by_any))
        + f"\nThe faults are at {', '.join(f'`{place}`' for place in found.faults)}.\n"
    )


def main() -> None:
    findings = [study(program()) for program in PROGRAMS]
    headers = ["Program", "The paper", "`any`", "`any`, as printed", "`profile`", "Clusters to inspect"]
    section = table(headers, map(overview, findings)) + "".join(map(details, findings))
    print(section)
    replace_section(REPOSITORY / "docs/study.md", "study", section)


if __name__ == "__main__":
    main()
