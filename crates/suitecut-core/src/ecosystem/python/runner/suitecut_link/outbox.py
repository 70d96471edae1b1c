"""Holds events back, since two writes for each test add a seventh to the time of a quick one. PYTEST_DONT_REWRITE

They wait in a mapped file, where suitecut finds them however the process ends.
"""

from __future__ import annotations

import mmap
import os

from . import exchange

SIZE = 1 << 16


class Outbox:
    def __init__(self, holds_back: bool) -> None:
        with open(os.path.join(exchange.FOLDER, f"{os.urandom(8).hex()}.outbox"), "w+b", buffering=0) as file:
            file.write(bytes(SIZE))
            self.memory = mmap.mmap(file.fileno(), SIZE)
        self.holds_back = holds_back
        # A fork would write over the events of its parent.
        os.register_at_fork(after_in_child=lambda: setattr(self, "holds_back", False))

    def send(self, event: str) -> None:
        line = exchange.as_line(event)
        if not self.holds_back:
            exchange.write(line)
        elif (used := self.memory.tell()) + len(line) <= SIZE:
            self.memory.write(line)
        else:
            exchange.write(self.memory[:used] + line)
            # The first zero ends what suitecut reads, so the rest need not be cleared at one stroke.
            self.memory[0] = 0
            self.memory[:] = bytes(SIZE)
            self.memory.seek(0)
