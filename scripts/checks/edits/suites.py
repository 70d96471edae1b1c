"""Each project's full suite, run by its own tools, so that suitecut has no say in what failed."""

import json
import re
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from scripts.support import projects
from scripts.support.projects import Project
from scripts.support.running import run

from . import catalogue
from .rules import Rename, Rule

# Stands for the failure of every test.
EVERY_TEST = "*"
ANY_CODE = range(-64, 256)


def _limited(project: Project, cpu_seconds: int, *command: str | Path, env: dict[str, str] | None = None) -> str:
    """An edit can make a test loop, print or allocate without end. Limits on CPU time hold on a busy machine too."""
    limits = ["prlimit", f"--cpu={cpu_seconds}", f"--fsize={200 << 20}", f"--data={2 << 30}", "timeout", "900"]
    return run([*limits, *command], project.root, {**project.env, **(env or {})}, ANY_CODE)


def _builds(project: Project, *command: str) -> bool:
    return subprocess.run(command, cwd=project.root, capture_output=True, check=False).returncode == 0


def _sed(project: Project) -> list[str] | None:
    if not _builds(project, "make", "sed/sed"):
        return None
    # A program complains of the counters of an earlier build, and the tests compare what it prints.
    for counters in project.root.rglob("*.gcda"):
        counters.unlink()
    results = re.findall(r"^(PASS|SKIP|FAIL|ERROR): (\S+)", _limited(project, 5, "make", "check-TESTS"), re.MULTILINE)
    return [name for result, name in results if result in ("FAIL", "ERROR")] if results else [EVERY_TEST]


def _cjson(project: Project) -> list[str] | None:
    # Configuring copies the tests' data files into the build folder.
    if not (_builds(project, "cmake", "-B", "build") and _builds(project, "cmake", "--build", "build")):
        return None
    results = re.findall(r"Test +#\d+: (\S+) \.* *(\S+)", _limited(project, 2, "ctest", "--test-dir", "build"))
    return [name for name, result in results if result != "Passed"] if results else [EVERY_TEST]


def pytest_outcomes(project: Project, *flags: str) -> dict[str, list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        outcomes = Path(folder, "outcomes.json")
        env = {"OUTCOMES": str(outcomes), "PYTHONPATH": str(Path(__file__).parent)}
        command = ["python3", "-m", "pytest", "-q", "--tb=no", "-p", "outcomes_plugin"]
        _limited(project, 60, *command, "--continue-on-collection-errors", *flags, env=env)
        return json.loads(outcomes.read_text()) if outcomes.exists() else {"collected": [], "failed": [EVERY_TEST]}


def _click(project: Project) -> list[str] | None:
    sources = [str(path) for path in project.root.glob("src/click/*.py")]
    compiles = "import sys\nfor path in sys.argv[1:]: compile(open(path).read(), path, 'exec')"
    return pytest_outcomes(project)["failed"] if _builds(project, "python3", "-c", compiles, *sources) else None


def _semver(project: Project) -> list[str] | None:
    built = run(["cargo", "test", "--no-run", "--message-format=json"], project.root, codes=ANY_CODE)
    messages = [json.loads(line) for line in built.splitlines()]
    if not messages[-1]["success"]:
        return None
    failed = [] if "test result: ok" in _limited(project, 20, "cargo", "test", "--doc") else ["doctests"]
    for program in (it for it in messages if it.get("executable") and it["profile"]["test"]):
        # Each test runs alone, since one that aborts would take the others with it.
        for name in re.findall(r"^(\S+): test$", run([program["executable"], "--list"]), re.MULTILINE):
            if "test result: ok" not in _limited(project, 2, program["executable"], "--exact", name):
                failed.append(f"semver::{program['target']['name']} {name}")
    return failed


@dataclass(frozen=True)
class Subject:
    project: Callable[[str], Project]
    rules: Sequence[Rule | Rename]
    # The names of the tests that fail, or None if the project does not build.
    failures: Callable[[Project], list[str] | None]
    # Tests whose names start so fail now and then without any edit.
    flaky: tuple[str, ...] = ()


SUBJECTS = {
    "click": Subject(projects.click, catalogue.CLICK, _click, flaky=("tests/test_utils.py::test_echo_via_pager",)),
    "cjson": Subject(projects.cjson, catalogue.CJSON, _cjson),
    "semver": Subject(projects.semver, catalogue.SEMVER, _semver),
    "sed": Subject(projects.sed, catalogue.SED, _sed),
}
