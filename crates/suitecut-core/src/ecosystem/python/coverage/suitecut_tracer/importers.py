"""Only the first import of a module runs it, but every scope that imports it relies on that run."""

from __future__ import annotations

import builtins
import importlib
from typing import Any

from . import system
from .scopes import Scopes


def follow(scopes: Scopes) -> None:
    plain_import, plain_import_module = builtins.__import__, importlib.import_module

    @system.hidden
    def __import__(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        __tracebackhide__ = True
        module = plain_import(name, globals, locals, fromlist, level)
        if scopes.imports:
            full_name = getattr(module, "__name__", name) if level else name
            for member in fromlist or [""]:
                scopes.imported(f"{full_name}.{member}")
        return module

    @system.hidden
    def import_module(name: str, package: str | None = None) -> Any:
        __tracebackhide__ = True
        module = plain_import_module(name, package)
        scopes.imported(getattr(module, "__name__", name) if name.startswith(".") else name)
        return module

    # So that they can be pickled.
    for function, module in ((__import__, builtins), (import_module, importlib)):
        function.__module__, function.__qualname__ = module.__name__, function.__name__
        setattr(module, function.__name__, function)
