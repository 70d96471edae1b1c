"""The results that objects hold, such as `self.table`. Most objects end with their test, and then nothing is shared."""

from __future__ import annotations

import sys
import weakref
from typing import Any

from .work import Work


class Kept:
    """The work behind the results that one object holds."""

    def __init__(self, owner: object, scope: object) -> None:
        self.scope = scope
        self.work = Work()
        # Nobody sees who takes the value of a cached property.
        self.has_property = False
        try:
            self.owner: Any = weakref.ref(owner)
        except TypeError:
            self.owner = None

    def is_gone(self) -> bool:
        return self.owner is not None and self.owner() is None


class Keepers:
    def __init__(self, shared: Work) -> None:
        self.shared = shared
        self.by_id: dict[int, Kept] = {}
        self.since_last_test: list[tuple[int, Kept]] = []

    def of(self, owner: object, scope: object) -> Kept:
        kept = self.by_id.get(id(owner))
        if kept is None or kept.is_gone():
            kept = self.by_id[id(owner)] = Kept(owner, scope)
            self.since_last_test.append((id(owner), kept))
        return kept

    def consult(self, owner: object, scope: object) -> None:
        """Shares what this object holds from another scope."""
        kept = self.by_id.get(id(owner))
        if kept is None or kept.scope is scope:
            return
        self.by_id.pop(id(owner), None)
        # An empty container holds nothing, and is most often a new one at the address of the old.
        is_empty = kept.owner is None and issubclass(type(owner), (dict, list)) and not owner
        if not (is_empty or kept.is_gone()):
            self.shared.add(kept.work)

    def begin_test(self) -> None:
        recent, self.since_last_test = self.since_last_test, []
        for key, kept in recent:
            if kept.has_property and not kept.is_gone():
                self.shared.add(kept.work)
            if (kept.has_property or kept.is_gone()) and self.by_id.get(key) is kept:
                del self.by_id[key]


def follow(owner: Any, attributes: tuple[str, ...]) -> list[object]:
    """The objects that these attributes lead through, as far as that runs none of the project's code."""
    path = [owner]
    for name in attributes:
        is_class = issubclass(type(owner), type)
        holders = owner.__mro__ if is_class else (owner, *type(owner).__mro__)
        holder = next((holder for holder in holders if name in attributes_of(holder)), None)
        if holder is None:
            break
        found = type(owner) if name == "__class__" else attributes_of(holder)[name]
        if type(found).__name__ == "member_descriptor" and not is_class:
            try:
                holder, found = owner, found.__get__(owner)
            except AttributeError:
                break
        if found is None or hasattr(type(found), "__get__"):
            break
        path[-1:] = [holder, found]
        owner = found
    return path


def attributes_of(holder: object) -> Any:
    try:
        return vars(holder) if issubclass(type(holder), type) else object.__getattribute__(holder, "__dict__")
    except AttributeError:
        return {}


def owner_at(path: list[object]) -> object:
    """Nothing tells when a list or a dict is gone. One that only its holder refers to lives as long as that does."""
    is_private = len(path) > 1 and type(path[-1]) in (dict, list) and references(path) == ONLY_FROM_HOLDER
    return path[-2] if is_private else path[-1]


def references(path: list[object]) -> int:
    return sys.getrefcount(path[-1])


SAMPLE: list[object] = [[]]
ONLY_FROM_HOLDER = references([SAMPLE[0]])
