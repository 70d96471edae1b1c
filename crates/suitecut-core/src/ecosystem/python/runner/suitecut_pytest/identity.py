"""What a test's name stands for. A name can stay the same while that changes. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import hashlib
from collections import defaultdict
from enum import Enum
from typing import Any

DEEPEST = 4
PLAIN = (str, bytes, int, float, complex, bool, type(None))


def described(value: Any, depth: int = 0) -> str:
    """Like `repr`, but the same in every process, and without running any of the project's code."""
    kind = type(value)
    if kind in PLAIN:
        return hex(value) if kind is int else repr(value)
    if issubclass(kind, Enum):
        return f"{kind.__qualname__}.{value._name_}"
    if issubclass(kind, type) or kind.__name__ in ("function", "builtin_function_or_method"):
        return str(value.__qualname__)
    if depth == DEEPEST:
        return kind.__qualname__
    parts: list[Any] = []
    for container in (tuple, list, set, frozenset):
        if issubclass(kind, container):
            parts = list(container.__iter__(value))
    if issubclass(kind, dict):
        parts = list(dict.items(value))
    elif not parts and kind.__name__ != "module":
        # Other objects may hold a time or an address, which would make the test seem edited every time.
        parts = [item for item in attributes(value).items() if type(item[1]) is str]
    texts = [described(part, depth + 1) for part in parts]
    return f"{kind.__qualname__}({', '.join(texts if issubclass(kind, (tuple, list)) else sorted(texts))})"


def attributes(value: object) -> dict[str, Any]:
    try:
        return dict(object.__getattribute__(value, "__dict__"))
    except AttributeError:
        return {}


def family(item: Any) -> str:
    """The same for all cases of one parametrized function."""
    return f"{item.parent.nodeid}::{getattr(item, 'originalname', item.name)}"


def numbered_parameters(item: Any) -> list[Any]:
    """The values that pytest could name only by their position, as in `case0`."""
    call = getattr(item, "callspec", None)
    if call is None:
        return []
    words = call.id.split("-")
    is_numbered = [name for name in call.params if any(is_numbered_as(word, name) for word in words)]
    return [call.params[name] for name in is_numbered]


def is_numbered_as(word: str, name: str) -> bool:
    return word.startswith(name) and word[len(name) :].isdigit()


def definitions(items: list[Any], root: str) -> list[str]:
    """For each test a text that changes when its name comes to mean something else. For most tests it is empty."""
    values: defaultdict[str, list[str]] = defaultdict(list)
    for item in items:
        if numbered := numbered_parameters(item):
            values[family(item)].append(described(numbered).replace(root, ""))
    # One digest for all cases of a function: if they change places, each name is in doubt.
    digests = {name: hashlib.sha256(repr(texts).encode()).hexdigest()[:16] for name, texts in values.items()}
    texts = []
    for item in items:
        parts = [getattr(getattr(item, "dtest", None), "docstring", ""), origin(item)]
        parts.append(digests.get(family(item), "") if hasattr(item, "callspec") else "")
        texts.append(" ".join(part for part in parts if part))
    return texts


def origin(item: Any) -> str:
    """The class from which a test is inherited."""
    owner, name = getattr(item, "cls", None), getattr(item, "originalname", None)
    if owner is None or name in vars(owner):
        return ""
    return next((f"{base.__module__}:{base.__qualname__}" for base in owner.__mro__ if name in vars(base)), "")
