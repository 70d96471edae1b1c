"""Starts the tracer in a Python subprocess of a test, and then runs the `sitecustomize` that this one hides."""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

# This helper of `multiprocessing` outlives every test and runs none of the project's code.
is_helper = "multiprocessing.resource_tracker" in " ".join(getattr(sys, "orig_argv", []))
if "SUITECUT_OWNER" in os.environ and sys.version_info >= (3, 8) and not is_helper:  # noqa: UP036
    import suitecut_tracer

    suitecut_tracer.start()
    suitecut_tracer.become_subprocess()

hidden = PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if entry != os.path.dirname(__file__)])
if hidden and hidden.loader:
    sys.modules["sitecustomize"] = module_from_spec(hidden)
    hidden.loader.exec_module(sys.modules["sitecustomize"])
