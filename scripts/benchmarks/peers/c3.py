"""Cover-coefficient clustering with scipy.sparse: no matrix of tests by tests, and one product for all the seeds."""

from typing import Any

import numpy as np

from .matrices import Suite

TIE = 1e-9
# Below this many cells, a dense matrix of points by seeds multiplies faster than a sparse one.
DENSE_CELLS = 1 << 25


def _seeds(matrix: Any, rarity: Any, sizes: Any, decoupling: Any) -> list[int]:
    wanted, epsilon = max(1, int(decoupling.sum() + 0.5)), min(0.001, 1 / len(sizes))
    seeds: list[int] = []
    for test in np.argsort(-(decoupling * (1 - decoupling) * sizes), kind="stable"):
        near = np.array(seeds, int)[np.abs(decoupling[seeds] - decoupling[test]) <= epsilon]
        shared = matrix[near] @ (matrix[[test]].toarray()[0] * rarity)
        four = [decoupling[near], np.full(len(near), decoupling[test]), shared / sizes[test], shared / sizes[near]]
        if not (np.ptp(four, axis=0) <= epsilon).any():
            seeds.append(test)
            if len(seeds) == wanted:
                break
    return seeds


def scipy_c3(suite: Suite, _: float) -> dict[str, Any]:
    matrix = suite.matrix.astype(np.float64)
    rarity, sizes = 1 / (np.ones(matrix.shape[0]) @ matrix), np.diff(matrix.indptr)
    decoupling = matrix @ rarity / sizes
    seeds = _seeds(matrix, rarity, sizes, decoupling)
    weights = matrix[seeds].multiply(rarity).T.tocsr()
    is_small = weights.shape[0] * weights.shape[1] < DENSE_CELLS
    covers = matrix @ weights.toarray(order="C") if is_small else (matrix @ weights).toarray()
    best = covers.max(axis=1)
    homes = np.where(best > 0, (covers >= best[:, None] * (1 - TIE)).argmax(axis=1), -1)
    homes[seeds] = range(len(seeds))
    return {"clusters": [[suite.names[test] for test in np.flatnonzero(homes == rank)] for rank in range(len(seeds))]}
