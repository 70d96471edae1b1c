"""Set cover by three peers. Each imports its own library, since two of them bundle clashing copies of HiGHS."""

import heapq
import math
import time
from typing import Any

import numpy as np

from .matrices import Suite


def numpy_greedy(suite: Suite, _: float) -> dict[str, Any]:
    """Lazy greedy: a test's gain only falls, so it is counted again only when it reaches the top of the heap."""
    starts, columns = suite.matrix.indptr, suite.matrix.indices
    uncovered = np.ones(suite.matrix.shape[1], bool)
    heap = list(zip((-np.diff(starts) / suite.costs).tolist(), range(len(suite.names)), strict=True))
    heapq.heapify(heap)
    left, cost = len(uncovered), 0.0
    while left:
        _, test = heapq.heappop(heap)
        points = columns[starts[test] : starts[test + 1]]
        gain = int(np.count_nonzero(uncovered.take(points)))
        key = (-gain / suite.costs[test], test)
        if gain and heap and key > heap[0]:
            heapq.heappush(heap, key)
        elif gain:
            uncovered[points] = False
            left, cost = left - gain, cost + suite.costs[test]
    return {"cost": cost}


def highs(suite: Suite, seconds: float) -> dict[str, Any]:
    import highspy

    (tests, points), matrix = suite.matrix.shape, suite.matrix
    model = highspy.HighsLp()
    model.num_col_, model.num_row_, model.col_cost_ = tests, points, suite.costs
    model.col_lower_, model.col_upper_ = np.zeros(tests), np.ones(tests)
    model.row_lower_, model.row_upper_ = np.ones(points), np.full(points, highspy.kHighsInf)
    model.a_matrix_.start_, model.a_matrix_.index_ = matrix.indptr, matrix.indices
    model.a_matrix_.value_, model.integrality_ = np.ones(matrix.nnz), [highspy.HighsVarType.kInteger] * tests
    solver: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    for option, value in {"output_flag": False, "time_limit": seconds, "mip_rel_gap": 0.0}.items():
        solver.setOptionValue(option, value)
    solver.passModel(model)
    began = time.perf_counter()
    solver.run()
    cost = solver.getInfo().objective_function_value
    return {"cost": round(cost) if math.isfinite(cost) else None, "seconds": time.perf_counter() - began}


def or_tools(suite: Suite, _: float) -> dict[str, Any]:
    """Its recommended heuristics: greedy, then steepest descent."""
    from ortools.set_cover.python import set_cover

    model, starts = set_cover.SetCoverModel(), suite.matrix.indptr
    for test, cost in enumerate(suite.costs):
        model.add_empty_subset(cost)
        for point in suite.matrix.indices[starts[test] : starts[test + 1]].tolist():
            model.add_element_to_last_subset(point)
    began = time.perf_counter()
    state = set_cover.SetCoverInvariant(model)
    set_cover.GreedySolutionGenerator(state).next_solution()
    set_cover.SteepestSearch(state).next_solution()
    return {"cost": state.cost(), "seconds": time.perf_counter() - began}
