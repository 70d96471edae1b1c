"""Traces a package that is installed as a copy, as by tox or `pip install .`, back to its sources.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import posix
import sys


class Real:
    """Out of the reach of mocks."""

    close, listdir, open, read, stat = posix.close, posix.listdir, posix.open, posix.read, posix.stat


def content(path: str) -> bytes | None:
    try:
        descriptor = Real.open(path, posix.O_RDONLY)
        try:
            return Real.read(descriptor, Real.stat(descriptor).st_size)
        finally:
            Real.close(descriptor)
    except OSError:
        return None


# The packages and modules of the project, by their names. `copies.rs` lists them.
ORIGINALS: dict[str, list[str]] = {}
for original in (content(__file__.rpartition("/")[0] + "/originals") or b"").split(b"\0")[:-1]:
    text = original.decode(sys.getfilesystemencoding(), "surrogateescape")
    ORIGINALS.setdefault(text.rpartition("/")[2], []).append(text)

# By the path of an installed package: what it is a copy of, or else itself.
known: dict[str, str] = {}


def files_in(path: str) -> list[str]:
    """Each as what follows `path`. A package's name has no dot."""
    if "." in path.rpartition("/")[2]:
        return [""]
    try:
        names = [name for name in Real.listdir(path) if name != "__pycache__"]
    except OSError:
        return [""]
    return [f"/{name}{rest}" for name in names for rest in files_in(f"{path}/{name}")]


def is_copy_of(installed: str, original: str) -> bool:
    """A namesake shares neither the text of a module with it, nor the names of all."""
    modules = [rest for rest in files_in(installed) if f"{installed}{rest}".endswith(".py")]
    texts = [(content(installed + rest), content(original + rest)) for rest in modules]
    return any(ours and ours == theirs for ours, theirs in texts) or all(theirs is not None for _, theirs in texts)


def source_of(path: str) -> str:
    """Any path outside a copy is its own source."""
    folder, found, rest = path.rpartition("-packages/")
    name = rest.partition("/")[0]
    if not found or name not in ORIGINALS or not folder.endswith(("/site", "/dist")):
        return path
    installed = f"{folder}{found}{name}"
    if installed not in known:
        # Looking is heard too, and leads back here.
        known[installed] = installed
        known[installed] = next((it for it in ORIGINALS[name] if is_copy_of(installed, it)), installed)
    return known[installed] + rest[len(name) :]


def is_stale(copy: str) -> bool:
    """A build may rewrite a file, as for a version. So only a source that is newer than its copy counts."""
    try:
        return Real.stat(source_of(copy)).st_mtime > Real.stat(copy).st_mtime and content(source_of(copy)) != content(
            copy
        )
    except OSError:
        return False


def complaint() -> str | None:
    """What to tell the user, if this process has imported a copy that is older than its sources."""
    for name in ORIGINALS:
        file = getattr(sys.modules.get(name[:-3] if name.endswith(".py") else name), "__file__", None)
        installed = str(file).replace("/__init__.py", "")
        if source_of(installed) != installed:
            for copy in filter(is_stale, (installed + rest for rest in files_in(installed))):
                return f"the tests import {copy}, which is an older copy of {source_of(copy)}"
    return None
