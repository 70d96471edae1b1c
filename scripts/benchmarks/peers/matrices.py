"""A matrix folder as a sparse matrix of tests by points."""

import gzip
import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from scripts.support.places import cached

CRITERIA = ("function", "line", "branch")


@dataclass(frozen=True)
class Suite:
    # In name order, like the rows.
    names: list[str]
    matrix: Any
    costs: Any


def _rows(folder: Path, name: str) -> Iterator[tuple[str, str]]:
    for path in folder.glob(f"{name}.tsv*"):
        with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as file:
            for line in file:
                test, _, ids = line.partition("\t")
                yield test, ids


def _convert(folder: Path, criteria: tuple[str, ...], to: Path) -> None:
    fresh_id, points = itertools.count(), defaultdict(list)
    for criterion in criteria:
        ids: dict[str, int] = defaultdict(lambda: next(fresh_id))
        for test, words in _rows(folder, criterion):
            points[test].append(np.fromiter(map(ids.__getitem__, words.split()), np.int32))
    names, seconds = sorted(points), dict(_rows(folder, "seconds"))
    starts = np.cumsum([0, *(sum(map(len, points[name])) for name in names)], dtype=np.int32)
    columns = np.concatenate([part for name in names for part in points[name]])
    np.savez(
        to / "suite", names=names, starts=starts, columns=columns, costs=[float(seconds.get(it, 1)) for it in names]
    )


def load(folder: Path, criteria: tuple[str, ...]) -> Suite:
    """The text is parsed once and kept, as suitecut keeps a store."""
    kept = cached(
        f"peers/{folder.parent.name}-{folder.name}-{len(criteria)}", lambda to: _convert(folder, criteria, to)
    )
    arrays = np.load(kept / "suite.npz")
    columns = arrays["columns"]
    matrix = sparse.csr_array((np.ones(len(columns), np.int8), columns, arrays["starts"]))
    return Suite(arrays["names"].tolist(), matrix, arrays["costs"])
