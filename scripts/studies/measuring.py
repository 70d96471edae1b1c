"""A store for each version of a program, and versions with seeded faults."""

import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from scripts.support.edits import Rule, applied, restore
from scripts.support.places import cached, scratch
from scripts.support.running import ask

from . import commands
from .programs import Program, Version

FAULTS = 5
OPERATOR = r"^ +[^#\n\"]* (?P<it>==|!=|<=|>=|<|>|&&|\|\||\+|-) "


def store(program: Program, version: Version) -> Path | None:
    """None if the version does not build."""
    root = version.build.folder

    def measure(folder: Path) -> None:
        (root / "study").mkdir(exist_ok=True)
        commands.write_data(root / "study")
        (root / "tests.tsv").write_text("".join(f"t{number:03}\t{it}\n" for number, it in enumerate(program.tests)))
        restore(root)
        with applied(version.edit, root):
            if subprocess.run(version.build.update, shell=True, cwd=root, capture_output=True).returncode == 0:
                ask("collect", "--tests", "tests.tsv", "--timeout", 2, "-o", folder / "suite.db", cwd=root)

    path = cached(f"study/stores/{program.name}-{root.name}-{version.edit.key}", measure) / "suite.db"
    return path if path.exists() else None


def faulty(program: Program, first: Path) -> Iterator[tuple[str, Path]]:
    """Where an operator is turned into its opposite, and the store. A fault that no test reveals is passed over.

    So is one on a line that over half the tests run: it would break most of them, and say little about clusters.
    """
    tests = ask("show", first)["tests"].values()
    runs = Counter(f"{path}:{line}" for test in tests for path, lines in test["lines"].items() for line in lines)
    for edit in Rule("fault", program.own_sources, OPERATOR).edits(program.first.build.folder):
        if 0 < runs[edit.where] <= len(tests) / 2:
            measured = store(program, Version(edit.where, program.first.build, edit))
            if measured and ask("affected", first, measured)["revealing"]:
                yield edit.where, measured


def named(program: Program, label: str, measured: Path | None) -> Path:
    """`compare` names a version after its file."""
    if measured is None:
        raise SystemExit(f"{program.name} {label} does not build")
    link = scratch("study", "named", program.name) / f"{label}.db"
    link.unlink(missing_ok=True)
    link.hardlink_to(measured)
    return link
