"""suitecut and the programs of `peers`, measured alike."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scripts.support.places import REPOSITORY, suitecut
from scripts.support.running import measure


@dataclass(frozen=True)
class Entry:
    seconds: float
    peak_mib: float
    result: Any


def ours(*arguments: str | Path | int, repeat: int = 1) -> Entry:
    """The whole command: reading its input, the work, and printing JSON."""
    measured = measure([suitecut(), *arguments, "--json"], repeat=repeat)
    return Entry(measured.seconds, measured.peak_mib, json.loads(measured.stdout))


def peer(name: str, matrix: Path, *flags: str | int) -> Entry:
    """Only the work, on a matrix that is in memory. The peak is that of the whole process."""
    measured = measure([sys.executable, "-m", "scripts.benchmarks.peers", name, matrix, *flags], REPOSITORY)
    result = json.loads(measured.stdout)
    return Entry(result["seconds"], measured.peak_mib, result)
