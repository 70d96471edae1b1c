"""Hears which variables of the project's modules are read by code that does not spell their names.

A framework imports a module by its name, and then looks for what it needs. So a module that anything but the project's
own `import` statement asks for gets a class that tells of each read.
"""

from __future__ import annotations

import sys
from opcode import opmap

from . import frameless, system
from .frameless import partial

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from .frameless import Steps

ModuleType: Any = type(sys)
# In the place of a variable's name: any may be read, or the module is only asked for.
ANY, NONE = "*", ""
# Selection finds in the sources what these instructions read.
SPELLING = {opmap.get(name) for name in "LOAD_ATTR LOAD_METHOD IMPORT_NAME IMPORT_FROM IMPORT_STAR".split()}
# Selection has rules of its own for what these look for.
RUNNERS = ("_pytest.", "pluggy.", "doctest.", "unittest.loader.", "importlib.", "_frozen_importlib", "suitecut_")
GO_BETWEENS = ("inspect.", "importlib.", "_frozen_importlib", "suitecut_tracer.")
MOCKS = ("unittest.mock", "mock.mock")
# Python sets these, and many libraries ask every module for them.
GIVEN = {f"__{name}__" for name in "class file loader mro_entries name package path spec warningregistry".split()}


def asker(frame: FrameType | None) -> FrameType | None:
    while frame is not None and f"{frame.f_globals.get('__name__')}.".startswith(GO_BETWEENS):
        frame = frame.f_back
    return frame


def is_hidden(frame: FrameType | None) -> bool:
    """Whether the sources do not show what this frame asks for."""
    if frame is None or f"{frame.f_globals.get('__name__')}.".startswith(RUNNERS):
        return False
    return frame.f_code.co_code[frame.f_lasti] not in SPELLING or not system.is_own_code(frame.f_code.co_filename)


def patched_name(frame: FrameType | None) -> str:
    """The variable for which a frame takes a module's `__dict__`. Only for a mock is it known which."""
    if frame is not None and frame.f_code.co_name == "get_original" and frame.f_globals.get("__name__") in MOCKS:
        return str(frame.f_locals.get("name", ANY))
    return ANY


def path_of(variables: dict[str, Any]) -> str | None:
    name = variables.get("__file__")
    return system.source_path(name) if type(name) is str else None


def note(recorder: Any, path: str, variable: str) -> None:
    recorder.note("read", f"{variable} {path}")


def module_runs(recorder: Any, frame: FrameType) -> None:
    """Whoever runs a module without importing it holds its variables, as with `exec` or `runpy`."""
    variables = frame.f_globals
    is_imported = getattr(variables.get("__spec__"), "_initializing", False)
    runner = asker(frame.f_back)
    if not is_imported and variables.get("__name__") != "__main__" and is_hidden(runner):
        note(recorder, system.source_path(frame.f_code.co_filename) or "", ANY)


class Watcher:
    def __init__(self, tracer: Any) -> None:
        self.tracer = tracer
        getter: Any = property(lambda module: self.reader(module, sys._getframe().f_back))
        self.watched = type("module", (ModuleType,), {"__getattribute__": getter, "__module__": "builtins"})

    def asked_for(self, module: Any) -> None:
        if not issubclass(type(module), ModuleType):
            return
        if path := path_of(ModuleType.__getattribute__(module, "__dict__")):
            if type(module) is ModuleType:
                module.__class__ = self.watched
            note(self.tracer.recorder, path, NONE if type(module) is self.watched else ANY)

    def reader(self, module: Any, frame: FrameType | None) -> Any:
        plain = partial(ModuleType.__getattribute__, module)
        if not is_hidden(asker(frame)):
            return plain
        patched = patched_name(frame)

        def read(name: str) -> Steps:
            if name not in GIVEN:
                note(self.tracer.recorder, path_of(plain("__dict__")) or "", patched if name == "__dict__" else name)
            return ModuleType if name == "__class__" else (yield partial(plain, name))

        return frameless.calling(read)
