"""`collect` on 1,000 SQLite tests, beside the same instrumented tests run alone; and its store, beside LCOV files."""

import os
from pathlib import Path

from scripts.support import subjects
from scripts.support.counters import tracefile
from scripts.support.markdown import table
from scripts.support.places import fresh, suitecut
from scripts.support.running import measure

TESTS = 1000
# lcov takes seconds for each test, and every file lists all lines and branches, run or not.
LCOV_SAMPLE = 3


def times(subject: subjects.Subject, store: Path, jobs: int) -> list[str]:
    commands = store.with_name("commands")
    commands.write_text("".join(f"{command}\n" for command in subject.commands(TESTS).values()))
    alone = ["sh", "-c", f"xargs -d '\\n' -n 1 -P {jobs} sh -c < {commands} > /dev/null"]
    collect = [str(suitecut()), "collect", "--tests", str(subject.tests_file(TESTS)), "-j", str(jobs), "-o", str(store)]
    # In turns, so that other work on the machine slows both alike.
    pairs = [(measure(alone, subject.folder), measure(collect, subject.folder)) for _ in range(3)]
    peer, ours = (min(runs, key=lambda run: run.seconds) for runs in zip(*pairs, strict=True))
    ratio = ours.seconds / peer.seconds
    return [str(jobs), f"{peer.seconds:.2f}", f"{ours.seconds:.2f}", f"{ours.peak_mib:.0f}", f"{ratio:.2f}"]


def run() -> str:
    subject, store = subjects.sqlite(), fresh("collect") / "suite.db"
    rows = [times(subject, store, jobs) for jobs in sorted({1, os.cpu_count() or 1})]
    sample = list(subject.commands(LCOV_SAMPLE).values())
    lcov = sum(tracefile(subject.folder, command).stat().st_size for command in sample) * TESTS / LCOV_SAMPLE
    size = store.stat().st_size
    return (
        f"{TESTS:,} seeded tests of SQLite at `-O0 --coverage`, the fastest of three runs. Alone, `xargs` starts each "
        "in a shell, and all add to one set of .gcda files.\n\n"
        + table([">Jobs", ">Tests alone: s", ">`collect`: s", ">MiB", ">Ratio"], rows)
        + f"\nThe store, with the counts, the outputs and the sources, takes {size / 1e6:.1f} MB. The tests' LCOV "
        f"files, with branches, take {lcov / 1e6:,.0f} MB (scaled from {LCOV_SAMPLE} of them): "
        f"{lcov / size:.0f} times as much.\n"
    )
