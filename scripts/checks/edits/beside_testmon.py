"""`select` beside pytest-testmon, on click."""

import shutil

from scripts.support import projects
from scripts.support.markdown import table
from scripts.support.places import cached

from .campaign import Campaign
from .catalogue import BODY_KINDS
from .rules import Edit, applied, read
from .suites import SUBJECTS, pytest_outcomes

VERSION = "2.4.2"
# Two tests that click lacks: one depends on a data file, and one sees click only through another process.
OUTSIDE = {
    "tests/greeting.txt": "hello",
    "tests/test_outside.py": """\
import pathlib
import subprocess
import sys


def test_data_file():
    assert pathlib.Path(__file__).with_name("greeting.txt").read_text() == "hello"


def test_subprocess():
    program = "import click; print(click.unstyle('text'))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "text\\n"
""",
}


class Peers:
    """A copy of click that both tools have measured."""

    def __init__(self) -> None:
        self.project = projects.click("testmon")
        Edit("new test", "", dict(OUTSIDE)).apply(self.project.root)
        self.recording = cached("edits/testmon", lambda folder: shutil.copy(self._record(), folder)) / ".testmondata"
        self.project.ask("init")
        self.project.ask("collect")

    def _record(self) -> str:
        self.project.run("pip", "install", f"pytest-testmon=={VERSION}")
        pytest_outcomes(self.project, "--testmon")
        return str(self.project.root / ".testmondata")

    def selections(self, edit: Edit) -> tuple[set[str], set[str]]:
        """Ours and testmon's."""
        shutil.copy(self.recording, self.project.root)
        with applied(edit, self.project.root):
            theirs = pytest_outcomes(self.project, "--testmon-nocollect", "--collect-only")["collected"]
            return set(self.project.ask("select")["selected"]), set(theirs)

    def outside_edits(self) -> dict[str, Edit]:
        termui = "src/click/termui.py"
        broken = read(self.project.root / termui).replace("return strip_ansi(text)", "return strip_ansi(text) + '!'")
        return {
            "test_data_file": Edit("A data file is edited", "", {"tests/greeting.txt": "goodbye"}),
            "test_subprocess": Edit("Code that a subprocess runs is edited", "", {termui: broken}),
        }


def compare() -> tuple[str, bool]:
    """A table, and whether suitecut selects fewer tests and misses no failure."""
    peers = Peers()
    trials = [(edit, failing) for edit, failing in Campaign("click").trials() if edit.kind in BODY_KINDS]
    selections = [peers.selections(edit) for edit, _ in trials]
    # Both tools select a flaky test for every edit if it happened to fail when they measured it.
    flaky = SUBJECTS["click"].flaky
    selected = [sum(not test.startswith(flaky) for pair in selections for test in pair[tool]) for tool in (0, 1)]
    rows: list[list[object]] = [
        [f"Tests selected for {len(trials)} edits to function bodies", *map("{:,}".format, selected)]
    ]
    holds = selected[0] < selected[1]
    for name, edit in peers.outside_edits().items():
        test = f"tests/test_outside.py::{name}"
        with applied(edit, peers.project.root):
            if test not in pytest_outcomes(peers.project, test)["failed"]:
                raise SystemExit(f"{test} does not fail with its edit")
        caught = [test in selection for selection in peers.selections(edit)]
        rows.append([edit.kind, *("selects the failing test" if it else "misses it" for it in caught)])
        holds &= caught[0]
    return table(["On click", ">suitecut", f">pytest-testmon {VERSION}"], rows), holds
