"""Hears of every import. Only the first runs its module, but each scope that imports it relies on that run."""

from __future__ import annotations

import _frozen_importlib as bootstrap
import builtins
import sys

from . import reading
from .frameless import Frameless, caller, partial
from .tracer import tracer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .frameless import Steps


def in_full(name: str, package: Any, level: int) -> str:
    if not level or not isinstance(package, str):
        return name
    return f"{package.rsplit('.', level - 1)[0]}.{name}".rstrip(".")


def install() -> None:
    watcher = reading.Watcher(tracer)
    # `import_module` calls the second, under whatever name it was imported.
    plain_import, plain_by_name = builtins.__import__, vars(bootstrap)["_gcd_import"]

    def __import__(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Steps:
        is_hidden, recorder = reading.is_hidden(caller()), tracer.recorder
        full_name = in_full(str(name), globals.get("__package__") if type(globals) is dict else None, level)
        recorder.import_begins(full_name)
        try:
            module = yield partial(plain_import, name, globals, locals, fromlist, level)
        finally:
            names = [full_name, *(member for it in fromlist or () if (member := f"{full_name}.{it}") in sys.modules)]
            recorder.import_ends(names, globals, locals is globals)
        for asked in names if is_hidden else ():
            watcher.asked_for(sys.modules.get(asked))
        return module

    def by_name(name: str, package: str | None = None, level: int = 0) -> Steps:
        asker, recorder = reading.asker(caller()), tracer.recorder
        is_hidden, full_name = reading.is_hidden(asker), in_full(str(name), package, level)
        recorder.import_begins(full_name)
        try:
            module = yield partial(plain_by_name, name, package, level)
        finally:
            recorder.import_ends([full_name], getattr(asker, "f_globals", None), False)
        if is_hidden:
            watcher.asked_for(module)
        return module

    builtins.__import__ = Frameless(plain_import, __import__)
    vars(bootstrap)["_gcd_import"] = Frameless(plain_by_name, by_name)
