"""Repeats the study of Subramaniam and Chundi on grep, gzip, sed and Lua, and writes it into docs/study.md."""

import itertools
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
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
# Flags of `compare` that make more clusters than the paper's formula does.
FINER = ["--clusters 10", "--ignore-common 90"]


@dataclass(frozen=True)
class Subject:
    program: Program
    faults: list[str]
    # The first version, the changed ones and the faulty ones.
    stores: list[Path]


@dataclass(frozen=True)
class Findings:
    subject: Subject
    # What `compare` says of each version, under the rules `any` and `profile`.
    by_any: list[Any]
    by_profile: list[Any]


def measured(program: Program) -> Subject:
    versions = [program.first, *program.changed]
    stores = [measuring.named(program, it.label, measuring.store(program, it)) for it in versions]
    faults = dict(itertools.islice(measuring.faulty(program, stores[0]), measuring.FAULTS))
    stores += [measuring.named(program, f"fault {number}", it) for number, it in enumerate(faults.values(), 1)]
    return Subject(program, list(faults), stores)


def study(subject: Subject, clustering: str = "") -> Findings:
    """`clustering` holds flags for `compare`. The chart is drawn only without them."""
    chart = [] if clustering else ["--svg", f"{REPOSITORY}/docs/images/study-{subject.program.name.lower()}.svg"]
    by_any = ask("compare", *subject.stores, *clustering.split(), *chart)
    by_profile = ask("compare", *subject.stores, *clustering.split(), "--rule", "profile")
    return Findings(subject, by_any["versions"], by_profile["versions"])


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
    name = found.subject.program.name
    return [name, PAPER[name], *verdicts, tally(found.by_profile, "verdict"), f"{min(efforts)} to {max(efforts)}"]


def finer_overview(clustering: str, found: Findings) -> list[str]:
    def means(key: str, digits: int) -> str:
        return " / ".join(f"{mean(it[age][key] for it in found.by_any):.{digits}f}" for age in ("old", "new"))

    clusters = str(len(found.by_any[0]["old"]["sizes"]))
    verdicts = [tally(found.by_any, "verdict"), tally(found.by_profile, "verdict")]
    return [f"`{clustering}`", found.subject.program.name, clusters, *verdicts, means("effort", 1), means("saving", 2)]


def details(found: Findings) -> str:
    def row(version: Any) -> list[object]:
        old, new = version["old"], version["new"]
        efforts = [f"{it['effort']} of {len(it['sizes'])}" for it in (old, new)]
        savings = [f"{round(it['saving'], 2) + 0:.2f}" for it in (old, new)]
        recall = "" if old["revealing_recall"] is None else f"{100 * old['revealing_recall']:.0f} %"
        counts = [len(version["affected"]), len(version["revealing"])]
        return [version["name"], *counts, *efforts, *savings, version["verdict"], recall]

    name, first = found.subject.program.name, found.subject.program.first.label
    headers = [">Affected", ">Revealing", ">Old effort", ">New effort", ">Old saving", ">New saving", "Verdict"]
    chart = f"![Efforts and savings for {name}](images/study-{name.lower()}.svg)\n\n"
    return (
        f"\n### {name}, against {first}\n\n{chart}"
        + table(["Version", *headers, ">Revealing tests retrieved"], map(row, found.by_any))
        + f"\nThe faults are at {', '.join(f'`{place}`' for place in found.subject.faults)}.\n"
    )


def main() -> None:
    subjects = [measured(program()) for program in PROGRAMS]
    page = REPOSITORY / "docs/study.md"

    findings = [study(subject) for subject in subjects]
    headers = ["Program", "The paper", "`any`", "`any`, as printed", "`profile`", "Clusters to inspect"]
    replace_section(page, "study", table(headers, map(overview, findings)) + "".join(map(details, findings)))

    rows = [finer_overview(flags, study(subject, flags)) for flags in FINER for subject in subjects]
    headers = ["Flag", "Program", ">Clusters", "`any`", "`profile`", ">Effort, old / new", ">Saving, old / new"]
    replace_section(page, "finer", table(headers, rows))


if __name__ == "__main__":
    main()
