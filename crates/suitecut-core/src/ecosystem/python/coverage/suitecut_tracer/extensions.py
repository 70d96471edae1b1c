"""Makes the C and C++ libraries in this process, if built with `--coverage`, write their counters between tests.

They would do so only at exit. They export nothing for this, so their functions are found in the table of symbols.
"""

from __future__ import annotations

import struct
from typing import Any

from . import system

ELF_64_LITTLE = b"\x7fELF\x02\x01"
SYMBOL_TABLE = 2
COUNTERS = (b"__gcov0.", b"__llvm_gcov_ctr")
# In GCC's `struct gcov_root`, the lowest bit after the first pointer says that the counters have been written.
DUMPED_AT = 8


def symbols_of(data: bytes) -> list[tuple[bytes, int, int]]:
    """The name, the address and the size of each symbol of coverage."""
    if not data.startswith(ELF_64_LITTLE):
        return []
    (start,), (count,) = struct.unpack_from("<Q", data, 0x28), struct.unpack_from("<H", data, 0x3C)
    sections = list(struct.iter_unpack("<4xI16xQQI20x", data[start : start + 64 * count]))
    symbols = []
    for kind, offset, size, link in sections:
        if kind == SYMBOL_TABLE:
            for name, address, length in struct.iter_unpack("<I4xQQ", data[offset : offset + size]):
                name += sections[link][1]
                if address and data.startswith((b"__gcov", b"__llvm_gcov"), name):
                    symbols.append((data[name : data.index(0, name)], address, length))
    return symbols


class Library:
    def __init__(self, base: int, symbols: list[tuple[bytes, int, int]]) -> None:
        import ctypes

        self.ctypes: Any = ctypes
        self.addresses = {name: base + address for name, address, _ in symbols}
        # Each as its start and its length. Neighbours are joined.
        self.counters: list[list[int]] = []
        for start, length in sorted((base + at, size) for name, at, size in symbols if name.startswith(COUNTERS)):
            if self.counters and sum(self.counters[-1]) == start:
                self.counters[-1][1] += length
            else:
                self.counters.append([start, length])
        self.has_written = False

    def write(self) -> None:
        ctypes, addresses = self.ctypes, self.addresses
        if self.has_written and not any(ctypes.string_at(*part).strip(b"\0") for part in self.counters):
            return
        self.has_written = True
        if b"__gcov_dump_one" in addresses and b"__gcov_root" in addresses:
            ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(addresses[b"__gcov_dump_one"])(addresses[b"__gcov_root"])
            ctypes.c_uint8.from_address(addresses[b"__gcov_root"] + DUMPED_AT).value &= ~1
        elif b"__gcov_dump" in addresses:
            ctypes.PYFUNCTYPE(None)(addresses[b"__gcov_dump"])()
        for start, length in self.counters:
            ctypes.memset(start, 0, length)


class Extensions:
    """A library that is not found here writes nothing in time, and suitecut then doubts the tests that can use it."""

    def __init__(self) -> None:
        self.libraries: dict[tuple[str, int], Library | None] = {}
        self.may_have_changed = True

    def look_for_libraries(self) -> None:
        self.may_have_changed = False
        earlier, self.libraries = self.libraries, {}
        with system.Real.stream("/proc/self/maps") as maps:
            mappings = [system.decoded(line).split(maxsplit=5) for line in maps.read().splitlines()]
        for addresses, _, offset, _, _, *name in mappings:
            if name and name[0].startswith(system.INSIDE) and ".so" in name[0] and int(offset, 16) == 0:
                key = (name[0], int(addresses.partition("-")[0], 16))
                self.libraries[key] = earlier[key] if key in earlier else load(*key)

    def write(self) -> None:
        # A library that was closed is no longer there to be called.
        if self.may_have_changed or any(self.libraries.values()):
            self.look_for_libraries()
        for library in self.libraries.values():
            if library is not None:
                library.write()


def load(path: str, base: int) -> Library | None:
    try:
        symbols = [] if system.is_installed(path) else symbols_of(system.read_file(path))
        return Library(base, symbols) if symbols else None
    except (OSError, ImportError, ValueError, struct.error):
        return None
