"""Generated suites, each made once. crates/suitecut-generate describes the shapes."""

from pathlib import Path

from .places import cached, generator, suitecut
from .running import run

SHAPES = ("system", "unit", "diverse")


def suite(shape: str, tests: int) -> Path:
    """A matrix folder with line.tsv and function.tsv. A function runs exactly when its first line does."""
    return cached(f"generated/{shape}-{tests}", lambda folder: run([generator(), shape, tests, folder]))


def store(shape: str, tests: int) -> Path:
    """That folder, imported."""
    matrix = suite(shape, tests)
    folder = cached(
        f"generated/{shape}-{tests}-store", lambda folder: run([suitecut(), "import", matrix, "-o", "suite.db"], folder)
    )
    return folder / "suite.db"


def project(shape: str, tests: int) -> Path:
    """The same suite as a folder of C sources with a default store."""
    return cached(
        f"generated/{shape}-{tests}-project",
        lambda folder: run([generator(), shape, tests, folder, "--project"]),
    )
