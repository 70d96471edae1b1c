"""The operating system and the project's paths, out of the reach of a test's mocks."""

from __future__ import annotations

import _io
import _json
import posix
import sys

from suitecut_copies import source_of as source_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Real:
    """Attributes of a class, because pyfakefs also replaces the globals of every module."""

    access = posix.access
    close = posix.close
    fstat = posix.fstat
    fspath = posix.fspath
    ftruncate = posix.ftruncate
    getcwd = posix.getcwd
    getpid = posix.getpid
    listdir = posix.listdir
    lseek = posix.lseek
    open = posix.open
    pread = posix.pread
    readlink = posix.readlink
    rename = posix.rename
    stat = posix.stat
    symlink = posix.symlink
    unlink = posix.unlink
    write = posix.write
    compile = compile
    exec = exec
    stream = _io.FileIO


READ, WRITE, APPEND, CREATE = posix.O_RDONLY, posix.O_RDWR, posix.O_WRONLY | posix.O_APPEND, posix.O_CREAT
ENCODING = sys.getfilesystemencoding()
# The folder through which the processes of one run and suitecut talk. This package lies in it.
EXCHANGE = __file__.rsplit("/", 2)[0]


def read_file(path: str, most: int | None = None) -> bytes:
    descriptor = Real.open(path, READ)
    try:
        return Real.pread(descriptor, Real.fstat(descriptor).st_size if most is None else most, 0)
    finally:
        Real.close(descriptor)


def append(path: str, data: bytes) -> int:
    """Adds to a file in one piece, whoever else does so too, and says where that piece begins."""
    descriptor = Real.open(path, APPEND | CREATE, 0o666)
    try:
        if Real.write(descriptor, data) < len(data):
            raise OSError(f"{path} could not be written in full")
        return Real.lseek(descriptor, 0, 1) - len(data)
    finally:
        Real.close(descriptor)


def send(event: str) -> None:
    """Hands suitecut one line of JSON. Lone surrogates, which JSON readers refuse, are replaced."""
    append(f"{EXCHANGE}/events.jsonl", f"{event}\n".encode(errors="replace"))


def quoted(text: str) -> str:
    """As a JSON string."""
    return _json.encode_basestring(text)


def decoded(name: Any) -> str:
    path = Real.fspath(name)
    return path if isinstance(path, str) else str(path, ENCODING, "surrogateescape")


# The top of the repository, the folder for compiled modules, and the digest of this package.
ROOT, CACHE, VERSION = decoded(read_file(f"{EXCHANGE}/settings")).split("\0")
INSIDE = ROOT.rstrip("/") + "/"
PREFIXES = [f"{prefix}/" for prefix in (sys.prefix, sys.base_prefix) if prefix.startswith(INSIDE)]
FOREIGN = (f"{EXCHANGE}/", CACHE.rpartition("/")[0] + "/", *PREFIXES)


def absolute(name: Any) -> str:
    """Without `.` and `..`, but with its symbolic links."""
    path = decoded(name)
    if not path.startswith("/"):
        path = f"{Real.getcwd()}/{path}"
    parts: list[str] = []
    for part in path.split("/"):
        if part == "..":
            del parts[-1:]
        elif part not in ("", "."):
            parts.append(part)
    return "/" + "/".join(parts)


def is_copy(path: str) -> bool:
    return source_of(path) != path


def is_among_packages(path: str) -> bool:
    return "/site-packages/" in path or "/dist-packages/" in path


def is_installed(path: str) -> bool:
    return is_among_packages(path) and not is_copy(path)


def is_in_project(path: str) -> bool:
    path += "/"
    return path.startswith(INSIDE) and not path.startswith(FOREIGN) and not is_among_packages(path[len(INSIDE) - 1 :])


def project_path(name: Any) -> str | None:
    """Where the links to a file or folder lead, if it exists and is the project's."""
    try:
        descriptor = Real.open(name, posix.O_PATH)
    except (OSError, ValueError):
        return None
    try:
        path = Real.readlink(f"/proc/self/fd/{descriptor}")
    except OSError:
        path = absolute(name)
    finally:
        Real.close(descriptor)
    path = source_of(path)
    return path if is_in_project(path) else None


sources: dict[str, str | None] = {}


def source_path(name: str) -> str | None:
    """`project_path` for the file of some code, which is asked for too often to look each time."""
    if name not in sources:
        sources[name] = project_path(name) if name.endswith(".py") else None
    return sources[name]


def is_own_code(name: str) -> bool:
    return source_path(name) is not None
