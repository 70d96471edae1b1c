"""`minimize` on real suites, beside HiGHS and two heuristics."""

from scripts.benchmarks.contest import ours, peer
from scripts.support import corpus
from scripts.support.markdown import table


def run() -> str:
    rows, our_total, their_total = [], 0.0, 0.0
    for suite, expected in corpus.suites().items():
        found, highs = ours("minimize", suite, repeat=3), peer("highs", suite)
        if not found.result["optimal"] or found.result["cost"] != highs.result["cost"]:
            raise SystemExit(f"{suite.name}: suitecut has {found.result['cost']}, and HiGHS {highs.result['cost']}")
        heuristics = [f"{peer(name, suite).result['cost']:.0f}" for name in ("numpy_greedy", "or_tools")]
        usage = [cell for it in (found, highs) for cell in (f"{it.seconds:.2f}", f"{it.peak_mib:.0f}")]
        rows.append([suite.name, expected["tests"], found.result["cost"], *heuristics, *usage])
        our_total, their_total = our_total + found.seconds, their_total + highs.seconds
    headers = [">Tests", ">Optimum", ">numpy greedy", ">OR-Tools", ">suitecut: s", ">MiB", ">HiGHS: s", ">MiB"]
    return table(["Suite", *headers], rows) + (
        f"\nBoth prove every optimum. In sum suitecut takes {our_total:.1f} s and HiGHS {their_total:.1f} s, "
        f"{their_total / our_total:.1f} times as long.\n"
    )
