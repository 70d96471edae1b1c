"""Real projects, one for each runner, fetched and built for coverage. None has a suitecut.toml until `init` runs.

Each `copy` is a tree of its own that lasts between runs, since a coverage build cannot be moved.
"""

import json
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import fetch
from .places import cached, suitecut
from .running import run

JOBS = f"-j{os.cpu_count()}"
CMAKE_COVERAGE = ["-DCMAKE_C_FLAGS=-O0 -g --coverage", "-DCMAKE_CXX_FLAGS=-O0 -g --coverage"]


@dataclass(frozen=True)
class Project:
    name: str
    root: Path
    # What to add to the environment of commands that are run in it.
    env: dict[str, str] = field(default_factory=dict)

    def run(self, *command: str | Path, codes: Sequence[int] = (0,)) -> str:
        return run(command, self.root, self.env, codes)

    def ask(self, *arguments: str | Path) -> Any:
        """The JSON that suitecut prints for these arguments."""
        return json.loads(self.run(suitecut(), *arguments, "--json"))


def _tree(name: str, copy: str, source: Callable[[], Path], *commands: list[str]) -> Path:
    def build(folder: Path) -> None:
        shutil.copytree(source(), folder, symlinks=True, dirs_exist_ok=True)
        for command in commands:
            run(command, cwd=folder)

    return cached(f"projects/{copy}/{name}", build)


def sed(copy: str = "main") -> Project:
    configure = ["./configure", "CFLAGS=-O0 -g --coverage", "LDFLAGS=--coverage", "--disable-nls"]
    root = _tree("sed", copy, lambda: fetch.debian_source("sed", "bookworm", patched=False), configure, ["make", JOBS])
    return Project("GNU sed 4.9", root)


def cjson(copy: str = "main") -> Project:
    options = ["-DENABLE_CJSON_UTILS=On", "-DCMAKE_POLICY_VERSION_MINIMUM=3.5"]
    commands = ["cmake", "-B", "build", *CMAKE_COVERAGE, *options], ["cmake", "--build", "build", JOBS]
    root = _tree("cjson", copy, lambda: fetch.debian_source("cjson", "bookworm", patched=False), *commands)
    return Project("cJSON 1.7.15", root)


def click(copy: str = "main") -> Project:
    root = _tree("click", copy, lambda: fetch.sdist("click", "8.2.0"))

    def install(folder: Path) -> None:
        run([sys.executable, "-m", "venv", folder])
        # Later versions of pytest raise a warning that click's settings turn into an error.
        run([folder / "bin/pip", "install", "pytest<9.1", "coverage", "--editable", root])

    environment = cached(f"projects/{copy}/click-venv", install)
    path = os.pathsep.join([str(environment / "bin"), os.environ["PATH"]])
    # Bytecode is checked by size and whole seconds, which two quick edits can share.
    return Project("click 8.2.0", root, {"PATH": path, "VIRTUAL_ENV": str(environment), "PYTHONDONTWRITEBYTECODE": "1"})


def semver(copy: str = "main") -> Project:
    return Project("semver 1.0.26", _tree("semver", copy, lambda: fetch.crate("semver", "1.0.26")))


def snappy(copy: str = "main") -> Project:
    """One GoogleTest program, which CTest knows as a single test. Debian's patches make it need libgmock-dev."""
    options = ["-DSNAPPY_BUILD_BENCHMARKS=Off", "-DBUILD_SHARED_LIBS=On", "-DCMAKE_POLICY_VERSION_MINIMUM=3.5"]
    commands = ["cmake", "-B", "build", *CMAKE_COVERAGE, *options], ["cmake", "--build", "build", JOBS]
    return Project("Snappy 1.1.9", _tree("snappy", copy, lambda: fetch.debian_source("snappy", "bookworm"), *commands))


def go_cmp(copy: str = "main") -> Project:
    root = _tree("go-cmp", copy, lambda: fetch.debian_source("golang-github-google-go-cmp", "bookworm"))
    return Project("go-cmp 0.5.9", root)
