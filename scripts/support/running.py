"""Running and timing commands."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .places import suitecut

Command = Sequence[str | Path | int | float]


def run(
    command: Command, cwd: Path | None = None, env: Mapping[str, str] | None = None, codes: Sequence[int] = (0,)
) -> str:
    """The stdout of a command. `env` adds to the environment. An exit code outside `codes` ends the script."""
    words = [str(word) for word in command]
    environment = {**os.environ, **(env or {})}
    done = subprocess.run(
        words, cwd=cwd, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    if done.returncode not in codes:
        raise SystemExit(f"{' '.join(words)}: exit {done.returncode}\n{done.stdout[-2000:]}{done.stderr[-4000:]}")
    return done.stdout


def ask(*arguments: str | Path | int | float, cwd: Path | None = None, codes: Sequence[int] = (0,)) -> Any:
    """The JSON that suitecut prints for these arguments."""
    return json.loads(run([suitecut(), *arguments, "--json"], cwd=cwd, codes=codes))


@dataclass(frozen=True)
class Measurement:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    stdout: str


def measure(
    command: Command, cwd: Path | None = None, env: Mapping[str, str] | None = None, repeat: int = 1
) -> Measurement:
    """The fastest of `repeat` runs. GNU time reads the memory: a child of ours would inherit our own peak."""
    runs = []
    for _ in range(repeat):
        with tempfile.NamedTemporaryFile("r") as usage:
            start = time.perf_counter()
            stdout = run(["time", "-o", usage.name, "-f", "%U %S %M", *command], cwd, env)
            seconds = time.perf_counter() - start
            user, system, kib = map(float, usage.read().split())
        runs.append(Measurement(seconds, user + system, kib / 1024, stdout))
    return min(runs, key=lambda measurement: measurement.seconds)
