"""Puts our code around a method of unittest."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any


def around(owner: type, name: str, wrapper: Callable[..., Any]) -> None:
    """`wrapper` is given the plain method, and then the arguments."""
    plain = getattr(owner, name)
    setattr(owner, name, functools.wraps(plain)(lambda *arguments, **keywords: wrapper(plain, *arguments, **keywords)))
