"""Where the binary, the reference data and the scratch files are."""

import functools
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from fcntl import LOCK_EX, flock
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]


@functools.cache
def built(program: str) -> Path:
    """A program of the workspace, from a fresh build with the profile `dist`."""
    subprocess.run(
        ["cargo", "build", "--profile=dist", "--quiet", "--workspace", "--bin", program], cwd=REPOSITORY, check=True
    )
    return REPOSITORY / os.environ.get("CARGO_TARGET_DIR", "target") / "dist" / program


def suitecut() -> Path:
    """The binary that $SUITECUT names, or else a fresh build with the profile `dist`."""
    given = os.environ.get("SUITECUT")
    return Path(given).resolve() if given else built("suitecut")


def generator() -> Path:
    """suitecut-generate: the one beside that binary, or else a fresh build."""
    beside = suitecut().with_name("suitecut-generate")
    return beside if "SUITECUT" in os.environ and beside.exists() else built(beside.name)


def shared() -> Path:
    """The folder with corpus/ and setcover/, which are third-party data and lie outside the repository."""
    return Path(os.environ.get("SUITECUT_SHARED", REPOSITORY.parent / "shared"))


def scratch(*parts: str) -> Path:
    """A folder under $SUITECUT_SCRATCH that lasts between runs."""
    folder = Path(os.environ.get("SUITECUT_SCRATCH", Path(tempfile.gettempdir()) / "suitecut-scratch"), *parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def fresh(*parts: str) -> Path:
    """A scratch folder, emptied."""
    shutil.rmtree(scratch(*parts))
    return scratch(*parts)


def cached(name: str, make: Callable[[Path], object]) -> Path:
    """A scratch folder that `make` fills once, even if several scripts ask at the same time."""
    done = scratch(".done") / name.replace("/", "+")
    with done.with_name(done.name + ".lock").open("w") as lock:
        flock(lock, LOCK_EX)
        if not done.exists():
            make(fresh(name))
            done.touch()
    return scratch(name)
