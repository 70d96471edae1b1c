"""Wraps a function without putting a frame between it and its caller.

An ordinary wrapper shows in tracebacks, shifts the `stacklevel` of warnings, and is what `sys._getframe(1)` finds.
Tests depend on all three. So a wrapper here is a generator, which is off the stack while it waits: it yields the call
to make, as a `partial`, and is sent the result. If the call raises, the generator is closed, which runs its `finally`
and `with` blocks. All that lies between the caller and the call is written in C, and so has no frame.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator
    from functools import partial
    from operator import methodcaller
    from types import FrameType, MethodType
    from typing import Any

    Steps = Generator[Callable[[], Any], Any, Any]
else:
    from _functools import partial
    from _operator import methodcaller

    MethodType = type((lambda _: None).__get__(0))

__all__ = ["Frameless", "caller", "calling", "partial"]

build_class = __build_class__
CALL = methodcaller("__call__")


class Relay:
    """One call, which poses as the metaclass of a `class` statement whose bases are the arguments.

    No other builtin hands any arguments to Python code, and then goes on to a second step. `__build_class__` first
    calls `__prepare__`. Then it looks up `__call__`, and that lookup makes the wrapped call.
    """

    __slots__ = ("proceed", "wrapper")

    def __init__(self, wrapper: Callable[..., Steps]) -> None:
        self.wrapper = wrapper

    def __prepare__(self, _: str, arguments: tuple[Any, ...], /, **keywords: Any) -> dict[str, Any]:
        steps = self.wrapper(*arguments, **keywords)
        try:
            self.proceed = map(partial(resume, steps), map(CALL, [next(steps)])).__next__
        except StopIteration as end:
            self.proceed = partial(giving, end.value)
        return {}

    __call__ = property(methodcaller("proceed"))


def resume(steps: Steps, result: Any) -> Callable[..., Any]:
    try:
        steps.send(result)
    except StopIteration as end:
        result = end.value
    return giving(result)


def giving(result: Any) -> Callable[..., Any]:
    return lambda *_, **__: result


def caller() -> FrameType | None:
    """For a wrapper that has not yielded yet: the frame that called it, unless C did."""
    return sys._getframe(2).f_back


def calling(wrapper: Callable[..., Steps]) -> Any:
    """Makes one call through `wrapper`."""
    return partial(build_class, lambda: None, "", metaclass=Relay(wrapper))


class Frameless:
    """Takes the place of `plain`, be that a function or a method."""

    def __init__(self, plain: Any, wrapper: Callable[..., Steps]) -> None:
        self.__wrapped__, self.__module__, self.__doc__ = plain, plain.__module__, plain.__doc__
        self.wrapper = wrapper

    @property
    def __call__(self) -> Any:
        return calling(self.wrapper)

    def __get__(self, instance: object, _: object = None) -> Frameless:
        if instance is None or isinstance(self.__wrapped__, (MethodType, type(len))):
            return self
        return Frameless(MethodType(self.__wrapped__, instance), MethodType(self.wrapper, instance))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        """`isinstance` believes this, and so does `inspect`."""
        return type(self.__wrapped__)

    def __reduce__(self) -> Any:
        """A function is pickled by its name."""
        plain = self.__wrapped__
        return plain.__reduce__() if isinstance(plain, MethodType) else plain.__name__
