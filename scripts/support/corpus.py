"""The real suites and the set-cover instances, with their known answers."""

import csv
import gzip
from pathlib import Path

from .places import shared

# The other suites are in Java, and their rows are whole test classes.
C_SUITES = (
    *("flex", "grep", "gzip", "make", "sed"),
    *("printtokens", "printtokens2", "replace", "schedule", "schedule2", "tcas", "totinfo"),
)


def _answers(path: Path) -> dict[Path, dict[str, str]]:
    with path.open() as file:
        return {path.with_name(next(iter(row.values()))): row for row in csv.DictReader(file, delimiter="\t")}


def suites() -> dict[Path, dict[str, str]]:
    """Each matrix folder with its row of expected.tsv."""
    return _answers(shared() / "corpus/expected.tsv")


def instances() -> dict[Path, int]:
    """Each OR-Library instance with its best known cost."""
    return {folder: int(row["best_known"]) for folder, row in _answers(shared() / "setcover/best_known.tsv").items()}


def rows(path: Path) -> dict[str, str]:
    """Each test of a gzipped matrix file with the rest of its line."""
    with gzip.open(path, "rt") as file:
        return {test: ids for test, _, ids in (line.rstrip("\n").partition("\t") for line in file)}
