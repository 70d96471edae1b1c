"""Tells which scope, and which module, imports which. suitecut works out from that who uses an installed package."""

from __future__ import annotations

import sys
from _thread import get_ident
from typing import TYPE_CHECKING, Any

from . import system

if TYPE_CHECKING:
    from .scopes import Scopes


class Imports:
    def __init__(self, scopes: Scopes) -> None:
        self.scopes = scopes
        # For each thread, the names that it is importing, outermost first.
        self.under_way: dict[int, list[str]] = {}
        self.links: set[tuple[str, str]] = set()
        for name in {name.partition(".")[0] for name in sys.modules}:
            scopes.note("imports", name, shared=True)

    def begin(self, name: str) -> None:
        self.under_way.setdefault(get_ident(), []).append(name)

    def end(self, names: list[str], importer: Any, is_at_top: bool) -> None:
        """`importer` has the globals of the importing code, and `is_at_top` says that it is in no function."""
        outer = self.under_way[get_ident()]
        outer.pop()
        for name in names:
            self.scopes.imported(name)
        own = str(importer.get("__name__", "")) if type(importer) is dict else ""
        # pytest imports each file of tests for that file alone.
        if own and not own.startswith("_pytest.") and system.is_installed(str(importer.get("__file__"))):
            self.link(own.partition(".")[0], [name.partition(".")[0] for name in names])
        if not outer:
            for name in names + [own] * (is_at_top and bool(own)):
                self.scopes.note("imports", name)
        elif is_at_top and own and (f"{outer[-1]}.".startswith(f"{own}.") or own.rpartition(".")[0] == outer[-1]):
            self.link(own, names)
        else:
            # Any of the packages on the way to that module may be the one that runs.
            self.link(outer[-1].partition(".")[0], names)

    def link(self, importer: str, names: list[str]) -> None:
        for link in {(importer, name) for name in names} - self.links:
            self.links.add(link)
            self.scopes.shared.work.notes.add(("links", " ".join(link)))
