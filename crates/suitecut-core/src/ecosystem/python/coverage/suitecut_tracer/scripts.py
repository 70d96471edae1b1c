"""Runs `python script.py` in the place of the interpreter, which would compile the script out of the tracer's reach."""

from __future__ import annotations

import _frozen_importlib_external as importing
import sys

from . import loading
from .frameless import Frameless, partial
from .system import Real

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .frameless import Steps

EVENT = "cpython.run_file"


def take_over() -> None:
    """Call it from an audit hook that hears `EVENT`. The hook that this adds hears the same event next."""
    sys.addaudithook(Hook())


def run_script(event: str, arguments: tuple[Any, ...]) -> Steps:
    if event != EVENT:
        return
    # No hook can be removed. This builtin takes any two arguments, and does nothing with them.
    Hook.__call__ = slice  # type: ignore[method-assign]
    name = arguments[0]
    code = loading.code_of(name)
    if code is None:
        return
    main = vars(sys.modules["__main__"])
    main.update(__file__=name, __loader__=importing.SourceFileLoader("__main__", name))
    if sys.version_info < (3, 15):
        main["__cached__"] = None
    try:
        yield partial(Real.exec, code, main)
    except GeneratorExit:
        # Python reports what the script has raised, but it ends with code 1 even for an interrupt.
        import atexit

        atexit.register(die_if_interrupted)
        raise
    raise SystemExit


class Hook:
    __call__: Any = staticmethod(Frameless(run_script, run_script))
    # The script may be debugged.
    __cantrace__ = True


def die_if_interrupted() -> None:
    """As Python does when nothing catches the interrupt."""
    import _signal
    import atexit

    atexit.unregister(die_if_interrupted)
    if isinstance(getattr(sys, "last_value", None), KeyboardInterrupt):
        atexit._run_exitfuncs()
        sys.stdout.flush()
        _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
        _signal.raise_signal(_signal.SIGINT)
