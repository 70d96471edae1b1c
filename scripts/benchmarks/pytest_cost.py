"""`collect` on click, beside plain pytest and pytest-testmon, under each Python that `PYTHONS` names."""

import os
import shutil
import sys
from pathlib import Path

from scripts.support import projects
from scripts.support.markdown import table
from scripts.support.places import cached, suitecut
from scripts.support.running import measure
from scripts.support.running import run as output_of

ROUNDS = int(os.environ.get("ROUNDS", "5"))
TESTMON_VERSION = "2.4.2"
# One of click's tests fails now and then.
PLAIN = "python3 -m pytest -q -p no:pytest-testmon || true"
TESTMON = "rm -f .testmondata*; python3 -m pytest -q --testmon || true"


def environment(python: str, version: str, root: Path) -> dict[str, str]:
    def install(folder: Path) -> None:
        output_of([python, "-m", "venv", folder])
        output_of(
            [folder / "bin/pip", "install", "pytest<9.1", f"pytest-testmon=={TESTMON_VERSION}", "--editable", root]
        )

    folder = cached(f"projects/pytest-cost/python-{version}", install)
    path = os.pathsep.join([str(folder / "bin"), os.environ["PATH"]])
    return {"PATH": path, "PYTHONDONTWRITEBYTECODE": ""}


def row(python: str, root: Path) -> list[str]:
    version = output_of([python, "-c", "import platform; print(platform.python_version())"]).strip()
    env = environment(python, version, root)
    collect = f"PYTEST_ADDOPTS='-p no:pytest-testmon' '{suitecut()}' collect"

    def seconds(script: str) -> float:
        return measure(["sh", "-c", script], root, env).cpu_seconds

    # This run leaves Python's own bytecode, as daily use does.
    seconds(PLAIN)
    shutil.rmtree(root / ".suitecut", ignore_errors=True)
    first = seconds(collect)
    # In turns, so that other work on the machine slows all alike.
    rounds = [[seconds(script) for script in (PLAIN, collect, TESTMON)] for _ in range(ROUNDS)]
    plain, ours, testmon = map(min, zip(*rounds, strict=True))
    return [version, f"{plain:.2f}", *(f"{it / plain:.2f}" for it in (ours, first, testmon))]


def run() -> str:
    root = projects.click("pytest-cost").root
    (root / "suitecut.toml").write_text('[runner]\nkind = "pytest"\n')
    rows = [row(python, root) for python in os.environ.get("PYTHONS", sys.executable).split()]
    heads = ["Python", ">Plain pytest: s", ">`collect`", ">The first `collect`", f">pytest-testmon {TESTMON_VERSION}"]
    return table(heads, rows)
