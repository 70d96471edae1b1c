"""The four programs: each one's first version, its changed versions and its tests."""

import shlex
from dataclasses import dataclass

from scripts.support import fetch
from scripts.support.edits import Edit
from scripts.support.subject_tests import lua_scripts

from . import commands
from .builds import Build, backport, debian_patches, gnu, lua

TESTS = 300
UNEDITED = Edit("none", "", {})


@dataclass(frozen=True)
class Version:
    label: str
    build: Build
    edit: Edit = UNEDITED


@dataclass(frozen=True)
class Program:
    name: str
    first: Version
    changed: list[Version]
    tests: list[str]
    # Where faults are seeded.
    own_sources: str


def _debian(package: str, suite: str, patches: int | None = 0) -> Version:
    """The release that a Debian suite has, with that many of its patches, or with all."""
    source = fetch.debian_source(package, suite, patched=False)
    release = source.name.partition("-")[2]
    if patches == 0:
        return Version(release, gnu(source))
    return Version(f"{release}+{f'{patches}p' if patches else 'deb'}", gnu(source), debian_patches(source, patches))


def grep() -> Program:
    later = [("bookworm", 1), ("bookworm", None), ("trixie", 0), ("trixie", None), ("sid", 0)]
    changed = [_debian("grep", *version) for version in later]
    return Program("grep", _debian("grep", "bookworm"), changed, commands.tests(commands.GREP, TESTS), "src/*.c")


def gzip() -> Program:
    later = [("trixie", 0), ("trixie", None), ("sid", 0), ("sid", 2), ("sid", None)]
    changed = [_debian("gzip", *version) for version in later]
    return Program("gzip", _debian("gzip", "bookworm"), changed, commands.tests(commands.GZIP, TESTS), "*.c")


def sed() -> Program:
    """Debian has only two releases, so three versions are the older with one change of the newer."""
    old, new = fetch.debian_tarball("sed", "bullseye"), fetch.debian_source("sed", "bookworm", patched=False)
    topics = {
        "newline": "ch == 'n' && regex",
        "size_t": r"size_t (cmd_length|n;|result;)",
        "0r": "readcmd|print_file|!= 'r'",
    }
    changed = [Version(f"4.7+{name}", gnu(old), backport(old, new, "sed/*.[ch]", it)) for name, it in topics.items()]
    changed += [_debian("sed", "bookworm"), _debian("sed", "bookworm", None)]
    return Program("sed", Version("4.7", gnu(old)), changed, commands.tests(commands.SED, TESTS), "sed/*.c")


def lua_5_4() -> Program:
    crates = {"2": "542.0.0", "3": "543.1.0", "4": "544.0.1", "6": "546.0.2", "7": "547.0.0", "8": "548.1.1"}
    first, *changed = (Version(f"5.4.{release}", lua(crate)) for release, crate in crates.items())
    # Lua hashes addresses, so setarch keeps them the same.
    scripts = (shlex.quote(script.replace("\n", " ")) for script in lua_scripts(TESTS))
    tests = [f"printf %s {script} | setarch -R ./lua_main /dev/stdin" for script in scripts]
    return Program("Lua", first, changed, tests, "l*.c")


PROGRAMS = (grep, gzip, sed, lua_5_4)
