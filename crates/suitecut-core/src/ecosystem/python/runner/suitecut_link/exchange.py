"""The folder through which the plugin and suitecut talk. `adapter.rs` is the other side. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import json
import os
import sys
import time
from typing import Any

import suitecut_copies

FOLDER = os.path.dirname(os.path.dirname(__file__))


class Real:
    """Out of the reach of mocks, and of those libraries that replace the globals of every module."""

    encode = json.JSONEncoder(ensure_ascii=False).encode
    quote = json.encoder.encode_basestring
    sleep = time.sleep
    time = time.time
    write = os.write


def read(name: str) -> Any:
    with open(os.path.join(FOLDER, name), encoding="utf-8") as file:
        return json.load(file)


REQUEST = read("request.json")
EVENTS = os.open(os.path.join(FOLDER, "events.jsonl"), os.O_WRONLY | os.O_APPEND)
ORDERS = os.open(os.path.join(FOLDER, "orders"), os.O_RDONLY)
# Taken before a runner captures the output.
BELL = os.dup(1) if REQUEST["job"] == "serve" else -1


def send(event: str, **fields: Any) -> None:
    write(as_line(Real.encode({event: fields})))


def ring() -> None:
    """Wakes suitecut, which would otherwise find the events only at its next look."""
    Real.write(BELL, b"\n")


def as_line(event: str) -> bytes:
    """Lone surrogates, which JSON readers refuse, are replaced."""
    return f"{event}\n".encode(errors="replace")


def write(data: bytes) -> None:
    while data:
        data = data[Real.write(EVENTS, data) :]


def send_listing(tests: list[dict[str, Any]]) -> None:
    send("listed", tests=tests, has_database=has_database())


def has_database() -> bool:
    """Whether Django makes a test database that a second process would take for its own. SQLite's is in memory."""
    settings = getattr(sys.modules.get("django.conf"), "settings", None)
    databases = settings.DATABASES.values() if settings is not None and settings.configured else ()
    return any(not it.get("ENGINE", "").endswith("sqlite3") or it.get("TEST", {}).get("NAME") for it in databases)


def wait_for_orders() -> Any:
    """None if no more will come."""
    return read("request.json") if os.read(ORDERS, 1) else None


def ask(tests: list[dict[str, str]]) -> list[int]:
    """The places of those that are to run, in their order. Several processes may ask at once."""
    reply = f"reply-{os.urandom(8).hex()}"
    send("asks", tests=tests, reply=reply)
    while not os.path.exists(os.path.join(FOLDER, reply)):
        Real.sleep(0.005)
    return list(read(reply))


def refuse_stale_copy() -> None:
    """Ends the process, since no result on old code may count."""
    if complaint := suitecut_copies.complaint():
        cure = "Install the project again, or install it once with `pip install --editable .`."
        send("refused", cause=complaint, cure=cure)
        os._exit(2)
