"""Fails if the C files of the hook use each other in a cycle, going by the symbols of their objects."""

import graphlib
import itertools
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from scripts.support.places import REPOSITORY

SOURCES = REPOSITORY / "crates/suitecut-core/src/hook/c"


@dataclass
class Symbols:
    defined: set[str]
    used: set[str]


def symbols_of(source: Path, scratch: Path) -> Symbols:
    compiled = scratch / f"{source.stem}.o"
    # Without optimisation, every use that the source has is still in the object.
    subprocess.run(["cc", "-c", "-O0", "-w", source, "-o", compiled], check=True)

    def names(which: str) -> set[str]:
        listing = subprocess.check_output(["nm", "--portability", "--extern-only", which, compiled], text=True)
        return {line.split()[0] for line in listing.splitlines()}

    return Symbols(names("--defined-only"), names("--undefined-only"))


def find_cycle(files: dict[str, Symbols]) -> list[str]:
    """The steps of one cycle, each with the symbols that make it. Empty if there is no cycle."""
    graph = {user: [owner for owner in files if files[user].used & files[owner].defined] for user in files}
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return [
            f"{user} uses {owner}: {', '.join(sorted(files[user].used & files[owner].defined))}"
            for owner, user in itertools.pairwise(error.args[1])
        ][::-1]
    return []


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        files = {source.name: symbols_of(source, Path(scratch)) for source in sorted(SOURCES.glob("*.c"))}
    if not files:
        sys.exit(f"{SOURCES} has no C files: set SOURCES to the hook's folder.")
    if steps := find_cycle(files):
        print("The C files of the hook form a cycle:", *steps, sep="\n  ")
        return 1
    print("No C files of the hook form a cycle.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
