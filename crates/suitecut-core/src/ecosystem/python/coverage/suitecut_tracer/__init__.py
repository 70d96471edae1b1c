"""Records which statements of a project's Python code run, and which files they read.

The project's modules are compiled with a *probe*, a statement that adds to a counter, before each statement and on each
branch. The pytest process *leads*: it divides the counts among scopes (`scopes.py`). Every other process keeps its
counts in a file that the leader reads (`ledger.py`), so that they outlast any way of dying. This needs only the
standard library of Python 3.8 or later, and imports little of it.
"""

from __future__ import annotations

import os
import sys

from . import auditing, environment, importers, loading, tracer

__all__ = ["auditing", "loading", "start", "tracer"]


def start() -> None:
    tracer.tracer.keep_ledger(forked=False)
    os.register_at_fork(after_in_child=lambda: tracer.tracer.keep_ledger(forked=True))
    loading.install()
    environment.install()
    importers.install()
    auditing.notice_earlier_imports()
    sys.addaudithook(auditing.audit)
