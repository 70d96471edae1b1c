"""Each command on a generated suite of 100,000 tests and on one of 1,000,000."""

from collections.abc import Iterator
from pathlib import Path

from scripts.support import generated
from scripts.support.markdown import table
from scripts.support.places import fresh, suitecut
from scripts.support.running import Measurement, measure

SIZES = (100_000, 1_000_000)
ANALYSES = (["redundant"], ["cluster"], ["minimize", "--time-limit", "0"], ["order"])
# The line that `select` sees edited lies in a module of middling popularity.
EDITED = ("module50.c", "*total += 2;", "*total -= 2;")


def commands(shape: str, tests: int) -> Iterator[tuple[str, Measurement]]:
    store = fresh("scale") / "suite.db"
    yield "import", measure([suitecut(), "import", generated.suite(shape, tests), "-o", store])
    for analysis in ANALYSES:
        yield " ".join(analysis), measure([suitecut(), *analysis, store, "--json"])
    yield "select", select(generated.project(shape, tests))


def select(project: Path) -> Measurement:
    name, old, new = EDITED
    original = (project / name).read_text()
    try:
        (project / name).write_text(original.replace(old, new, 1))
        return measure([suitecut(), "select", "--json"], cwd=project)
    finally:
        (project / name).write_text(original)


def rows(shape: str) -> Iterator[list[str]]:
    small, large = (dict(commands(shape, tests)) for tests in SIZES)
    for command in small:
        few, many = small[command], large[command]
        cells = [f"{few.seconds:.2f}", f"{few.peak_mib:,.0f}", f"{many.seconds:.1f}", f"{many.peak_mib:,.0f}"]
        yield [shape, f"`{command}`", *cells, f"{many.seconds / few.seconds:.1f}"]


def run() -> str:
    headers = ["Shape", "Command", ">100,000: s", ">MiB", ">1,000,000: s", ">MiB", ">Ratio of times"]
    return table(headers, [row for shape in generated.SHAPES for row in rows(shape)])
