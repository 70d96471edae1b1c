"""A folder of .gcda files for each test, and how gcov and lcov read them."""

from collections.abc import Mapping
from pathlib import Path

from .places import fresh
from .running import run


def record(build: Path, commands: Mapping[str, str], folder: Path) -> None:
    """Runs each command in `build`. Its counters go to `folder/NAME`."""
    for name, command in commands.items():
        run(["sh", "-c", command], build, {"GCOV_PREFIX": str(folder / name), "GCOV_PREFIX_STRIP": "99"})


def gcov_command(test: Path, build: Path, gcov: str = "gcov") -> list[str | Path]:
    """Also links the notes into the test's folder, where gcov needs them."""
    counters = sorted(test.glob("*.gcda"))
    for notes in (path.with_suffix(".gcno") for path in counters):
        notes.symlink_to(build / notes.name)
    return [gcov, "--json-format", "--branch-probabilities", *counters]


def tracefile(build: Path, command: str) -> Path:
    """lcov's file for one command, with branches. The next call replaces it."""
    for counters in build.glob("*.gcda"):
        counters.unlink()
    run(["sh", "-c", command], build)
    path = fresh("tracefile") / "test.info"
    run(["lcov", "--quiet", "--capture", "--rc", "lcov_branch_coverage=1", "-d", build, "-o", path])
    return path
