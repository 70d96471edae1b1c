"""The faults that the start of `order` finds in real suites. Rewrites the table in docs/minimizing.md."""

import argparse
import random
from pathlib import Path
from statistics import mean

from scripts.support import corpus
from scripts.support.markdown import replace_section, table
from scripts.support.places import REPOSITORY, fresh
from scripts.support.running import ask

SHUFFLES = 10
COLUMNS = ("`order`", "Random", "Additional greedy", "Smallest cover alone")


def shuffled(suite: Path, seed: int) -> Path:
    """The suite with its tests' names dealt anew, since ties break by name."""
    folder, files = fresh("order", "suite"), {path.stem: corpus.rows(path) for path in suite.glob("*.tsv.gz")}
    names = sorted({test for rows in files.values() for test in rows})
    dealt = dict(zip(names, random.Random(seed).sample(names, len(names)), strict=True))
    for name, rows in files.items():
        (folder / name).write_text("".join(sorted(f"{dealt[test]}\t{ids}\n" for test, ids in rows.items())))
    ask("import", folder, "-o", folder.with_suffix(".db"))
    return folder.with_suffix(".db")


def shares(store: Path, cover: int) -> list[float]:
    """The share of the faults found, for each of the columns."""
    tests, listing = ask("order", store)["order"], store.with_suffix(".txt")
    listing.write_text("\n".join(tests[: 2 * cover]))
    scores = ask("evaluate", store, "--list", listing)
    ask("minimize", store, "--list-out", listing)
    smallest = ask("evaluate", store, "--list", listing)["list"]
    columns = (scores["list"], scores["random"], scores["additional_greedy"], smallest)
    return [score["faults_found"] / scores["faults"] for score in columns]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=1)
    first = parser.parse_args().first_seed
    results, rows = [], []
    for suite, expected in corpus.suites().items():
        if suite.name in corpus.C_SUITES:
            cover = int(expected["smallest_cover"])
            trials = [shares(shuffled(suite, seed), cover) for seed in range(first, first + SHUFFLES)]
            results.append([mean(column) for column in zip(*trials, strict=True)])
            rows.append([suite.name, expected["tests"], 2 * cover, expected["faults"]])
    results.append([mean(column) for column in zip(*results, strict=True)])
    rows.append(["**Mean**", "", "", ""])
    cells = [[*row, *(f"{100 * share:.1f} %" for share in result)] for row, result in zip(rows, results, strict=True)]
    section = table(["Suite", ">Tests", ">Tests run", ">Faults", *(f">{column}" for column in COLUMNS)], cells)
    print(section)
    replace_section(REPOSITORY / "docs/minimizing.md", "faults", section)


if __name__ == "__main__":
    main()
