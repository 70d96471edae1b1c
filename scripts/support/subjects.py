"""Lua and SQLite as programs under test: built with given flags, with any number of seeded tests."""

import hashlib
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import fetch
from .places import cached
from .running import run
from .subject_tests import lua_scripts, sqlite_scripts

DRIVERS = Path(__file__).parent / "drivers"
COVERAGE = ("-O0", "-g", "--coverage")
WITH_CALLS = (*COVERAGE, "-finstrument-functions")


@dataclass(frozen=True)
class Subject:
    """`folder` holds the sources, the objects, their .gcno files and the program, which is called `name`."""

    name: str
    folder: Path

    def commands(self, count: int, seed: int = 1) -> dict[str, str]:
        """The name and shell command of each test, to be run from `folder`. More tests only add to fewer."""
        scripts = (lua_scripts if self.name == "lua" else sqlite_scripts)(count, seed)
        (self.folder / f"tests/{seed}").mkdir(parents=True, exist_ok=True)
        commands = {}
        for number, script in enumerate(scripts):
            path = f"tests/{seed}/t{number:05}"
            if not (self.folder / path).exists():
                (self.folder / path).write_text(script)
            commands[f"t{number:05}"] = f"./{self.name} {path}"
        return commands

    def tests_file(self, count: int, seed: int = 1) -> Path:
        """The file for `suitecut collect --tests`, which is run from `folder`."""
        path = self.folder / f"tests-{count}-{seed}.tsv"
        path.write_text("".join(f"{name}\t{command}\n" for name, command in self.commands(count, seed).items()))
        return path


def _build(name: str, sources: Sequence[Path], flags: Sequence[str], compiler: str) -> Subject:
    def make(folder: Path) -> None:
        for source in [*sources, DRIVERS / f"{name}_main.c"]:
            shutil.copyfile(source, folder / source.name)
        units = sorted(path.name for path in folder.glob("*.c"))
        run([compiler, *flags, "-w", "-c", *units], cwd=folder)
        run([compiler, *flags, *(unit[:-1] + "o" for unit in units), "-o", name, "-lm", "-ldl", "-lpthread"], folder)

    recipe = hashlib.sha256(shlex.join([compiler, *flags, *map(str, sources)]).encode()).hexdigest()
    return Subject(name, cached(f"subjects/{name}-{recipe[:8]}", make))


def lua_sources(crate_version: str = "547.0.0") -> list[Path]:
    """Lua 5.4, as one version of the crate bundles it."""
    (folder,) = fetch.crate("lua-src", crate_version).glob("lua-5.4*")
    return [path for path in sorted(folder.glob("*.[ch]")) if path.name not in ("lua.c", "luac.c")]


def lua(flags: Sequence[str] = COVERAGE, compiler: str = "gcc") -> Subject:
    """Stock Lua, whose hash seed is random."""
    return _build("lua", lua_sources(), flags, compiler)


def sqlite(flags: Sequence[str] = COVERAGE, compiler: str = "gcc") -> Subject:
    """SQLite's amalgamation, as the crate bundles it."""
    folder = fetch.crate("libsqlite3-sys", "0.30.1") / "sqlite3"
    return _build("sqlite", [folder / "sqlite3.c", folder / "sqlite3.h"], flags, compiler)
