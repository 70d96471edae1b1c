"""The folder through which the plugin and suitecut talk. `session.rs` is the other side."""

from __future__ import annotations

import json
import os
import time
from typing import Any

FOLDER = os.path.dirname(os.path.dirname(__file__))


class Real:
    """Out of the reach of mocks, and of those libraries that replace the globals of every module."""

    dumps = staticmethod(json.dumps)
    time = time.time
    write = os.write


def read(name: str) -> Any:
    with open(os.path.join(FOLDER, name), encoding="utf-8") as file:
        return json.load(file)


REQUEST = read("request.json")
EVENTS = os.open(os.path.join(FOLDER, "events.jsonl"), os.O_WRONLY | os.O_APPEND)


def send(event: str, **fields: Any) -> None:
    """Lone surrogates, which JSON readers refuse, are replaced."""
    data = f"{Real.dumps({event: fields}, ensure_ascii=False)}\n".encode(errors="replace")
    while data:
        data = data[Real.write(EVENTS, data) :]


def wait_for_orders() -> Any:
    began = time.monotonic()
    while not os.path.exists(os.path.join(FOLDER, "orders.json")):
        if not os.path.isdir(FOLDER):
            raise SystemExit("suitecut has ended")
        time.sleep(min(0.002 + (time.monotonic() - began) / 50, 0.1))
    return read("orders.json")
