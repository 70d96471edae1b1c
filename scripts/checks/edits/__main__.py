"""Makes seeded edits to four real projects, runs each one's full suite, and fails if `select` misses a failure.

The results go into docs/selecting.md. The first run takes about an hour; later ones reuse the suites' outcomes.
"""

import argparse
import sys

from scripts.checks.edits import beside_testmon, judge, successive
from scripts.checks.edits.campaign import Campaign
from scripts.checks.edits.suites import SUBJECTS
from scripts.support.markdown import replace_section
from scripts.support.places import REPOSITORY


def safety() -> tuple[str, bool]:
    trials = [trial for name in SUBJECTS for trial in judge.judge(Campaign(name))]
    for trial in (trial for trial in trials if trial.missed):
        print(f"MISSED in {trial.project}, {trial.edit.kind} at {trial.edit.where}: {sorted(trial.missed)[:5]}")
    by_kind = judge.summary(trials, "Kind of edit", lambda trial: trial.edit.kind)
    by_project = judge.summary(trials, "Project", lambda trial: trial.project)
    return f"{by_kind}\n{by_project}", not any(trial.missed for trial in trials)


PARTS = {"safety": safety, "testmon": beside_testmon.compare, "successive": successive.check}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=list(PARTS), help="one part; may be repeated")
    failed = False
    for name in parser.parse_args().only or PARTS:
        section, holds = PARTS[name]()
        print(section, "" if holds else "\nFAILED", flush=True)
        replace_section(REPOSITORY / "docs/selecting.md", name, section)
        failed |= not holds
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
