"""A folder of .gcda files for each test, and gcov's reading of one."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .running import run


def record(build: Path, commands: Mapping[str, str], folder: Path) -> None:
    """Runs each command in `build`. Its counters go to `folder/NAME`, beside the links to the notes that gcov needs."""
    for name, command in commands.items():
        run(["sh", "-c", command], build, {"GCOV_PREFIX": str(folder / name), "GCOV_PREFIX_STRIP": "99"})
        for counters in (folder / name).glob("*.gcda"):
            counters.with_suffix(".gcno").symlink_to(build / counters.with_suffix(".gcno").name)


def gcov_reports(test: Path, gcov: str = "gcov") -> list[Any]:
    """gcov's JSON document for each object of one test."""
    output = run([gcov, "--json-format", "--branch-probabilities", "--stdout", *sorted(test.glob("*.gcda"))])
    return [json.loads(line) for line in output.splitlines() if line]
