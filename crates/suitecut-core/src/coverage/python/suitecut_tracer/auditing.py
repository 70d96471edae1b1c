"""Hears from the interpreter of the files that code reads, and of the project's code that runs without probes.

The preloaded hook sees every access too, but not who made it. So an access that is only Python's or pytest's search for
code is noted as *dismissed*, and suitecut then passes over it in the hook's journal.
"""

from __future__ import annotations

import posix
import sys

from . import compiling, loading, system
from .system import Real
from .tracer import tracer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

# The modules through which others open files and list folders.
GO_BETWEENS = {"pathlib", "glob", "os", "shutil", "codecs", "tokenize", "linecache", "contextlib", "configparser"}
CODE_FINDERS = {"_frozen_importlib_external", "zipimport", "_pytest", "pluggy", "iniconfig", "pkg_resources", "site"}
METADATA_READERS = ("importlib.metadata", "importlib_metadata", "importlib._bootstrap")
# They show source text in messages.
SOURCE_QUOTERS = {"traceback", "warnings", "_py_warnings", "runpy", "pkgutil", "asyncio"}
UNPROBED = "it ran some of the project's Python in a way that cannot be measured"


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__", ""))


def package_of(frame: FrameType) -> str:
    return module_of(frame).partition(".")[0]


def first_outside(frame: FrameType | None, packages: set[str]) -> FrameType | None:
    while frame is not None and package_of(frame) in packages:
        frame = frame.f_back
    return frame


def is_search_for_code(caller: FrameType | None, path: str) -> bool:
    if caller is None:
        return path.endswith(".py")
    if package_of(caller) == "inspect":
        # It reads source text to describe the stack, too, which is no data of a test.
        while caller.f_back is not None and package_of(caller.f_back) == "inspect":
            caller = caller.f_back
        if caller.f_code.co_name in ("stack", "trace", "getframeinfo", "getouterframes", "getinnerframes"):
            return True
        caller = caller.f_back or caller
    if package_of(caller) in SOURCE_QUOTERS or module_of(caller) in ("doctest", "_pytest.doctest"):
        return path.endswith(".py")
    if caller.f_code.co_name == "get_data" and not path.endswith(".py"):
        return False
    return package_of(caller) in CODE_FINDERS or module_of(caller).startswith(METADATA_READERS)


def accessed(kind: str, name: Any, frame: FrameType | None) -> None:
    try:
        path = system.absolute(name)
    except (OSError, TypeError):  # It is a descriptor, or the test has removed its working folder.
        return
    if frame is not None and package_of(frame) == __package__:
        if system.is_in_project(path):
            tracer.recorder.note("dismissed", path)
        return
    spellings = {path, system.project_path(path) or path} if path.endswith(".py") else {path}
    if not any(map(system.is_in_project, spellings)):
        return
    caller = first_outside(frame, GO_BETWEENS)
    if path.endswith(".pyc") or is_search_for_code(caller, path):
        for spelling in spellings:
            tracer.recorder.note("dismissed", spelling)
    elif not Real.access(path, posix.F_OK):
        tracer.recorder.note("asked", path)
    else:
        # A library may keep what it has read, as those for templates and translations do.
        is_library = caller is not None and system.is_installed(caller.f_code.co_filename)
        shared = kind == "opened" and (is_library or (caller is not None and package_of(caller) == "gettext"))
        for spelling in {path, system.project_path(path) or path}:
            tracer.recorder.note(kind, spelling, shared=shared)


def on_open(arguments: tuple[Any, ...], frame: FrameType | None) -> None:
    if frame is not None and module_of(frame) == "runpy":
        loading.adapt_loaded_modules()
    name, _, flags = arguments
    if flags & posix.O_ACCMODE != posix.O_WRONLY and not flags & posix.O_TRUNC:
        accessed("opened", name, frame)


def on_listing(arguments: tuple[Any, ...], frame: FrameType | None) -> None:
    accessed("listed", "." if arguments[0] is None else arguments[0], frame)


def on_database(arguments: tuple[Any, ...], frame: FrameType | None) -> None:
    accessed("opened", arguments[0], frame)


def on_exec(arguments: tuple[Any, ...], _: object) -> None:
    code = arguments[0]
    if isinstance(code, compiling.CodeType) and not code.co_filename.startswith("<") and not compiling.has_probes(code):
        path = system.project_path(code.co_filename)
        # A template is compiled under its own name, and is data.
        if path is not None and path.endswith(".py"):
            defines = any(isinstance(constant, compiling.CodeType) for constant in code.co_consts)
            ran_unprobed(path, defines)


def ran_unprobed(path: str, defines_functions: bool) -> None:
    """Any change to such a file selects every test. Nobody knows which tests call its functions."""
    tracer.recorder.note("opened", path, shared=True)
    if defines_functions:
        tracer.recorder.note("doubt", UNPROBED)


def on_spawn(*_: object) -> None:
    tracer.recorder.spawning()


def on_library(*_: object) -> None:
    tracer.recorder.loading_library()


def on_import(arguments: tuple[Any, ...], _: object) -> None:
    """Only for an extension does the event name a file."""
    if arguments[1] is not None:
        tracer.recorder.loading_library()


def notice_earlier_imports() -> None:
    """A `.pth` file can import the project before the tracer starts."""
    for module in list(sys.modules.values()):
        name = getattr(module, "__file__", None)
        if isinstance(name, str) and name.endswith(".py") and (path := system.project_path(name)):
            ran_unprobed(path, defines_functions=True)


LISTENERS: dict[str, Callable[[tuple[Any, ...], FrameType | None], None]] = {
    "open": on_open,
    "os.listdir": on_listing,
    "os.scandir": on_listing,
    "sqlite3.connect": on_database,
    "exec": on_exec,
    "import": on_import,
    "ctypes.dlopen": on_library,
    "subprocess.Popen": on_spawn,
    "os.system": on_spawn,
    "os.posix_spawn": on_spawn,
}


def audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in LISTENERS:
        try:
            LISTENERS[event](arguments, sys._getframe().f_back)
        except Exception:
            # Most likely the test is at the limit of recursion, where no further call is possible.
            tracer.ledgers[-1].memory[0] = 1
    elif event == "cpython.run_file" and not sys.flags.inspect:
        loading.run_script(arguments[0])


# A script runs within the hook, and may be debugged.
audit.__cantrace__ = True  # type: ignore[attr-defined]
