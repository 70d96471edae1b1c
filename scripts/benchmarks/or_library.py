"""`minimize` on hard set-cover instances, in ten seconds."""

from scripts.benchmarks.contest import ours, peer
from scripts.support import corpus
from scripts.support.markdown import table

SECONDS = 10


def run() -> str:
    rows = []
    for instance, best_known in corpus.instances().items():
        found = ours("minimize", instance, "--time-limit", SECONDS)
        peers = [peer(name, instance, "--time-limit", SECONDS) for name in ("highs", "or_tools", "numpy_greedy")]
        costs = [found.result["cost"], found.result["lower_bound"], *(it.result["cost"] for it in peers)]
        cells = ["none" if cost is None else f"{cost:.0f}" for cost in costs]
        rows.append(
            [instance.name, best_known, *cells[:2], f"{found.seconds:.1f}", f"{found.peak_mib:.0f}", *cells[2:]]
        )
    headers = [">Best known", ">suitecut", ">Its bound", ">s", ">MiB", ">HiGHS", ">OR-Tools", ">numpy greedy"]
    return table(["Instance", *headers], rows)
