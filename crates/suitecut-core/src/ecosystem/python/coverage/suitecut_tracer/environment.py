"""Hears which environment variables are read. `os.environ` is a copy, so the preloaded hook does not see that."""

from __future__ import annotations

import os
import sys
from opcode import opmap

from . import auditing, frameless, system
from .frameless import Frameless, partial
from .tracer import tracer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from .frameless import Steps

GO_BETWEENS = {"os", "collections", "_collections_abc", "posixpath"}
LOOPS = {opmap[name] for name in ("GET_ITER", "FOR_ITER", "GET_YIELD_FROM_ITER") if name in opmap}
STANDARD_LIBRARY = os.__file__.rpartition("/")[0]
# The name for all variables at once.
ALL = "*"


class Copying:
    """The instruction that last went through all variables. It asks for each, but for none by name."""

    place: object = ()


def place_of(frame: FrameType | None) -> object:
    return frame and (id(frame), frame.f_code, frame.f_lasti)


def may_keep(caller: FrameType | None) -> bool:
    """Whether a library reads the variable, which may serve later tests from memory."""
    if caller is None or auditing.package_of(caller) == "_pytest":
        return False
    return auditing.package_of(caller) == "gettext" or system.is_installed(caller.f_code.co_filename)


def is_search(caller: FrameType | None) -> bool:
    """A loop looks at the names, unless it is one by which the standard library passes the environment on."""
    if caller is None or caller.f_code.co_code[caller.f_lasti] not in LOOPS:
        return False
    file = caller.f_code.co_filename
    return system.is_installed(file) or not file.startswith((STANDARD_LIBRARY, "<frozen"))


def install() -> None:
    environ: Any = type(os.environ)
    plain_get, plain_iterate = environ.__getitem__, environ.__iter__

    def __getitem__(self: Any, name: Any) -> Steps:
        caller = auditing.first_outside(frameless.caller(), GO_BETWEENS)
        if isinstance(name, (str, bytes)) and place_of(caller) != Copying.place:
            tracer.recorder.note("variable", system.decoded(name), shared=may_keep(caller))
        return (yield partial(plain_get, self, name))

    def __iter__(self: Any) -> Any:
        caller = auditing.first_outside(sys._getframe(1), GO_BETWEENS)
        Copying.place = place_of(caller)
        if is_search(caller):
            tracer.recorder.note("variable", ALL, shared=may_keep(caller))
        return plain_iterate(self)

    environ.__getitem__, environ.__iter__ = Frameless(plain_get, __getitem__), __iter__
