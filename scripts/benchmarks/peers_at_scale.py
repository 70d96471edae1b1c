"""`cluster` and `minimize` on 100,000 generated tests, beside scipy.sparse, numpy and OR-Tools."""

from scripts.benchmarks.contest import Entry, ours, peer
from scripts.support import generated
from scripts.support.markdown import table

SHAPE, TESTS = "system", 100_000
BY_LINE = ("--by", "line")


def row(name: str, entry: Entry, base: Entry, result: str) -> list[str]:
    return [name, result, f"{entry.seconds:.2f}", f"{entry.peak_mib:,.0f}", f"{entry.seconds / base.seconds:.1f}"]


def cover(entry: Entry) -> str:
    bound = entry.result.get("lower_bound")
    return f"{entry.result['cost']:,.0f} tests" + (f", and no cover is under {bound:,}" if bound else "")


def run() -> str:
    matrix, store = generated.suite(SHAPE, TESTS), generated.store(SHAPE, TESTS)
    c3, scipy = ours("cluster", store, *BY_LINE, repeat=3), peer("scipy_c3", matrix, *BY_LINE)
    if [cluster["members"] for cluster in c3.result["clusters"]] != scipy.result["clusters"]:
        raise SystemExit("suitecut and scipy.sparse find different clusters")
    first = ours("minimize", store, *BY_LINE, "--time-limit", 0, repeat=3)
    best = ours("minimize", store, *BY_LINE, "--time-limit", 10)
    greedy, or_tools = (peer(name, matrix, *BY_LINE) for name in ("numpy_greedy", "or_tools"))
    rows = [
        row("`cluster`", c3, c3, f"{len(c3.result['clusters'])} clusters"),
        row("C3 in scipy.sparse", scipy, c3, "the same clusters"),
        row("`minimize --time-limit 0`", first, first, cover(first)),
        row("`minimize --time-limit 10`", best, first, cover(best)),
        row("Lazy greedy in numpy", greedy, first, cover(greedy)),
        row("OR-Tools' heuristics", or_tools, first, cover(or_tools)),
    ]
    return table(["Program", "Result", ">s", ">MiB", ">Ratio of times"], rows)
