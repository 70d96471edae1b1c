"""What the other sections ran on."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from scripts.support.running import run as run_command


def run() -> str:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    peers = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "highspy", "ortools"))
    gcc = run_command(["gcc", "-dumpfullversion"]).strip()
    return f"Measured on {os.cpu_count()} cores ({processor[0]}) with {memory:.0f} GiB, with gcc {gcc}, {peers}."
