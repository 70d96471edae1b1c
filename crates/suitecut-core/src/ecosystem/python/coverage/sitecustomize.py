"""Starts those of our packages that lie beside it, and then runs the `sitecustomize` that this one hides."""

import _frozen_importlib as bootstrap
import _frozen_importlib_external as importing
import posix
import sys

HERE = __file__.rpartition("/")[0]


def is_here(name: str) -> bool:
    return posix.access(f"{HERE}/{name}", posix.F_OK)


def start_tracer() -> None:
    """A test may check what a program imports, so the modules that the tracer loads leave no trace."""
    loaded, spares_bytecode = set(sys.modules), sys.dont_write_bytecode
    sys.dont_write_bytecode = False
    try:
        import suitecut_tracer

        suitecut_tracer.start()
    except OSError:
        # The run is over, or this process may not write to its folder. The hook notices what it reads.
        pass
    finally:
        sys.dont_write_bytecode = spares_bytecode
        for name in set(sys.modules) - loaded:
            if not name.startswith("suitecut_"):
                del sys.modules[name]


def run_hidden_namesake() -> None:
    later = sys.path[sys.path.index(HERE) + 1 :] if HERE in sys.path else sys.path
    hidden = importing.PathFinder.find_spec("sitecustomize", later)
    if hidden and hidden.loader:
        sys.modules["sitecustomize"] = bootstrap.module_from_spec(hidden)
        hidden.loader.exec_module(sys.modules["sitecustomize"])


if sys.version_info >= (3, 8) and "suitecut_tracer" not in sys.modules and is_here("suitecut_tracer"):
    start_tracer()
if is_here("suitecut_unittest") and not is_here("claimed"):
    import suitecut_unittest

    suitecut_unittest.install()
run_hidden_namesake()
