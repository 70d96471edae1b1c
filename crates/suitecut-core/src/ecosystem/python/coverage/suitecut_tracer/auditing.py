"""Hears from the interpreter of the files that code reads, and of the project's code that runs without probes.

The preloaded hook sees every access too, but not who made it. So an access that is only Python's or pytest's search for
code is noted as *dismissed*, and suitecut then passes over it in the hook's journal.
"""

from __future__ import annotations

import posix
import sys

from . import compiling, loading, reading, scripts, system
from .tracer import tracer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

# The modules through which others open files and list folders.
GO_BETWEENS = {*"pathlib glob os shutil codecs tokenize linecache contextlib configparser iniconfig".split()}
# What these list is followed by other means, and so are the sources that they read.
CODE_FINDERS = {"_frozen_importlib_external", "_pytest", "pluggy", "pkg_resources", "site"}
# They read sources to run them, or to quote them in messages.
SOURCE_READERS = {*CODE_FINDERS, "runpy", "pkgutil", "doctest", "traceback", "warnings", "_py_warnings", "asyncio"}
STACK_READERS = ("stack", "trace", "getframeinfo", "getouterframes", "getinnerframes")
# Selection compares the settings and the installed distributions by itself.
SETTINGS_READERS = ("_pytest.config.findpaths", "_pytest.cacheprovider", "importlib.metadata", "importlib_metadata")
# It reads every source that is loaded, to draw examples from the constants in them.
SAMPLER = "hypothesis.internal.constants_ast"
SIGNATURE_READER = "_signature_from_function"
UNPROBED = "unprobed_code"


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__", ""))


def package_of(frame: FrameType) -> str:
    return module_of(frame).partition(".")[0]


def first_outside(frame: FrameType | None, packages: set[str]) -> FrameType | None:
    while frame is not None and package_of(frame) in packages:
        frame = frame.f_back
    return frame


def is_search_for_code(kind: str, path: str, caller: FrameType | None) -> bool:
    if "/__pycache__/" in path:
        return True
    if caller is None:
        return path.endswith(".py")
    if module_of(caller).startswith(SETTINGS_READERS):
        return True
    is_importer = module_of(caller).startswith("importlib._bootstrap")
    if kind == "listed":
        return is_importer or package_of(caller) in CODE_FINDERS or module_of(caller) == "unittest.loader"
    while package_of(caller) == "inspect" and caller.f_code.co_name not in STACK_READERS and caller.f_back:
        caller = caller.f_back
    return path.endswith(".py") and (is_importer or package_of(caller) in (*SOURCE_READERS, "inspect"))


def may_keep_for_others(caller: FrameType | None) -> bool:
    """Whether the project's code reads on behalf of a file of tests that is being imported, before any test runs."""
    collecting = getattr(tracer.recorder, "collecting", None)
    if collecting is None or caller is None or caller.f_code.co_filename == collecting[0]:
        return False
    frame: FrameType | None = caller
    while frame is not None and frame.f_code.co_filename != collecting[0]:
        frame = frame.f_back
    return frame is not None and system.is_own_code(caller.f_code.co_filename)


def accessed(kind: str, name: Any, frame: FrameType | None) -> None:
    try:
        path = system.source_of(system.absolute(name))
    except (OSError, TypeError):  # It is a descriptor, or the test has removed its working folder.
        return
    if frame is not None and package_of(frame) in (__package__, "suitecut_copies"):
        if system.is_in_project(path):
            tracer.recorder.note("dismissed", path)
        return
    spellings = {path, system.project_path(path) or path} if path.endswith(".py") else {path}
    caller = first_outside(frame, GO_BETWEENS)
    if not any(map(system.is_in_project, spellings)):
        # What a library reads from outside, it may keep, so only the project's own reads belong to one scope.
        if caller is not None and system.is_own_code(caller.f_code.co_filename):
            tracer.recorder.note(kind, path)
        return
    if caller is not None and module_of(caller) == SAMPLER and path.endswith(".py"):
        tracer.recorder.sampled(path)
        kind = "dismissed"
    elif is_search_for_code(kind, path, caller):
        kind = "dismissed"
    shared = kind == "opened" and (path.endswith(".pyc") or may_keep_for_others(caller))
    for spelling in spellings:
        tracer.recorder.note(kind, spelling, shared=shared)


def on_open(arguments: tuple[Any, ...], frame: FrameType | None) -> None:
    if frame is not None and module_of(frame) == "runpy":
        loading.adapt_loaded_modules()
    name, _, flags = arguments
    if flags & posix.O_ACCMODE != posix.O_WRONLY and not flags & (posix.O_TRUNC | posix.O_PATH):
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


def on_spawn(_: object, frame: FrameType | None) -> None:
    while frame is not None and not system.is_own_code(frame.f_code.co_filename):
        frame = frame.f_back
    tracer.recorder.spawning(frame is not None)


def on_attribute(arguments: tuple[Any, ...], frame: FrameType | None) -> None:
    """Whoever wants to know a function's parameters asks for its code, as a mock with `autospec` does."""
    if frame is not None and module_of(frame) == "inspect":
        # The event is sent for this read too, but not from that module.
        code = arguments[0].__code__
        if frame.f_code.co_name == SIGNATURE_READER and reading.is_hidden(reading.asker(frame)):
            if path := system.source_path(code.co_filename):
                tracer.recorder.note("signature", f"{code.co_name} {path}")


def on_library(arguments: tuple[Any, ...], _: object) -> None:
    """`ctypes` has only a name for a library that the system finds."""
    name = arguments[0]
    if name is not None and ("/" not in system.decoded(name) or system.project_path(name)):
        tracer.recorder.loading_library()


def on_import(arguments: tuple[Any, ...], _: object) -> None:
    """Only for an extension does the event name a file."""
    if arguments[1] is not None and system.project_path(arguments[1]):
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
    "object.__getattr__": on_attribute,
    "import": on_import,
    "ctypes.dlopen": on_library,
    "subprocess.Popen": on_spawn,
    "os.system": on_spawn,
    "os.posix_spawn": on_spawn,
}


def audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in LISTENERS and (event != "object.__getattr__" or arguments[1] == "__code__"):
        try:
            LISTENERS[event](arguments, sys._getframe().f_back)
        except Exception:
            # Most likely the test is at the limit of recursion, where no further call is possible.
            tracer.ledgers[-1].memory[0] = 1
    elif event == scripts.EVENT and not sys.flags.inspect:
        scripts.take_over()
