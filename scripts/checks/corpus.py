"""Checks `redundant`, `cluster`, `minimize` and `verify` against the known answers for real suites."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from scripts.support import corpus
from scripts.support.places import fresh
from scripts.support.running import ask

# Larger matrices take most of the time, above all with a debug build.
QUICK_BYTES = 100_000


def answers(suite: Path, expected: dict[str, str]) -> Iterator[tuple[str, object, object]]:
    """What is checked, what was found, and what is right."""
    groups = ask("redundant", suite)["groups"]
    yield "redundant", sum(len(group["redundant"]) for group in groups), int(expected["redundant"])
    if expected["seeds"] != "-":
        clustering = ask("cluster", suite)
        yield "cluster estimate", f"{clustering['estimate']:.6f}", expected["cluster_estimate"]
        yield "seeds", [cluster["seed"] for cluster in clustering["clusters"][:4]], expected["seeds"].split()
    folder = fresh("corpus")
    proof = ["--certificate", str(folder / "proof.json")]
    cover = ask("minimize", suite, "--list-out", folder / "list", *proof)
    yield "smallest cover", (cover["cost"], cover["optimal"]), (int(expected["smallest_cover"]), True)
    yield "verify", ask("verify", suite, "--list", folder / "list", *proof, codes=(0, 1))["passed"], True


def is_small(folder: Path) -> bool:
    return sum(file.stat().st_size for file in folder.iterdir()) <= QUICK_BYTES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="leave out the larger suites and instances")
    is_quick = parser.parse_args().quick
    wrong = 0
    for suite, expected in corpus.suites().items():
        if is_quick and not is_small(suite):
            continue
        faults = [
            f"{what} is {found}, not {right}" for what, found, right in answers(suite, expected) if found != right
        ]
        print(f"{suite.name}: {'; '.join(faults) or 'ok'}", flush=True)
        wrong += len(faults)
    # The cost that a search reaches depends on the machine's speed, so a benchmark reports that.
    for instance, best_known in corpus.instances().items():
        if is_quick and not is_small(instance):
            continue
        cover = ask("minimize", instance, "--time-limit", 1)
        is_sound = cover["lower_bound"] <= best_known <= cover["cost"] and not any(cover["lost"].values())
        print(
            f"{instance.name}: {cover['lower_bound']} <= {best_known} <= {cover['cost']}", "" if is_sound else "WRONG"
        )
        wrong += not is_sound
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
