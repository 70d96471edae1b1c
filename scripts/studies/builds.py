"""Releases built with coverage, and edits to them: Debian's patches, and changes taken from a later release."""

import difflib
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from scripts.support import subjects
from scripts.support.edits import Edit, read
from scripts.support.places import cached
from scripts.support.running import run

MAKE = "make -j2 CFLAGS='-O0 -w --coverage' LDFLAGS=--coverage"
CONFIGURE = "./configure CFLAGS=-O0 --disable-nls --disable-acl --disable-perl-regexp --without-selinux"
# A fixed seed, since Lua's hashes otherwise differ from run to run.
LUA_MAKEFILE = "CPPFLAGS = '-Dluai_makeseed(L)=0'\nLDLIBS = -lm\nlua_main: $(patsubst %.c,%.o,$(wildcard *.c))\n"


@dataclass(frozen=True)
class Build:
    folder: Path
    # The shell command that brings it up to date.
    update: str


def gnu(source: Path) -> Build:
    first, update = {
        "grep": ("true", f"{MAKE} -C lib && {MAKE} -C src grep"),
        "gzip": (f"{MAKE} -C lib && {MAKE} version.c version.h", f"{MAKE} gzip"),
        "sed": (f"{MAKE} SUBDIRS=.", f"{MAKE} sed/sed"),
    }[source.name.partition("-")[0]]

    def build(folder: Path) -> None:
        shutil.copytree(source, folder, dirs_exist_ok=True, symlinks=True)
        run(["sh", "-c", f"{CONFIGURE} && {first} && {update}"], folder)

    return Build(cached(f"study/{source.name}", build), update)


def lua(crate_version: str) -> Build:
    def copy(folder: Path) -> None:
        for source in [*subjects.lua_sources(crate_version), subjects.DRIVERS / "lua_main.c"]:
            shutil.copyfile(source, folder / source.name)
        (folder / "Makefile").write_text(LUA_MAKEFILE)

    return Build(cached(f"study/lua-{crate_version}", copy), MAKE)


def debian_patches(source: Path, count: int | None = None) -> Edit:
    """What the first `count` of Debian's patches to C files do."""
    series = [source / "debian/patches" / name for name in (source / "debian/patches/series").read_text().split()]
    touched = {it: re.findall(r"(?m)^\+\+\+ \S*?/(\S+\.[ch])\s", read(it)) for it in series if it.is_file()}
    patches = [patch for patch, files in touched.items() if files][:count]
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(source, folder, dirs_exist_ok=True, symlinks=True)
        for patch in patches:
            # A part for some other file may rest on a patch that was left out.
            run(["patch", "-p1", "--force", "-i", patch], Path(folder), codes=(0, 1))
        files = {path: read(Path(folder, path)) for patch in patches for path in touched[patch]}
    if any(text == read(source / path) for path, text in files.items()):
        raise SystemExit(f"Debian's patches do not apply to {source}")
    return Edit("patch", source.name, dict(files))


def backport(old: Path, new: Path, files: str, topic: str) -> Edit:
    """The hunks between two releases that match the regular expression `topic`."""
    edited: dict[str, str | None] = {}
    for path in (str(path.relative_to(old)) for path in old.glob(files)):
        before, after = (read(release / path).splitlines(keepends=True) for release in (old, new))
        for hunk in reversed(list(difflib.SequenceMatcher(None, before, after, False).get_grouped_opcodes(1))):
            ours, theirs = slice(hunk[0][1], hunk[-1][2]), slice(hunk[0][3], hunk[-1][4])
            if re.search(topic, "".join(before[ours] + after[theirs])):
                before[ours] = after[theirs]
                edited[path] = "".join(before)
    return Edit("backport", topic, edited)
