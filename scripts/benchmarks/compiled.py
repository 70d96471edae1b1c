"""`select` on C that suitecut builds: GNU sed beside its suite, and a generated table of 3 MB."""

import random
import tempfile
from pathlib import Path

from scripts.support import projects
from scripts.support.markdown import table
from scripts.support.places import suitecut
from scripts.support.running import Measurement, ask, measure

TABLE_ROWS = 52_000
MAKEFILE = "app: main.o table.o\n\t$(CC) $^ -o $@\n"
MAIN = "extern const int table[];\nint main(int argc, char **argv) {\n  return argc > 1 && table[0] != 500;\n}\n"


def _selects(root: Path, source: Path, old: str, new: str) -> tuple[Measurement, Measurement]:
    """`select` after an edit, first with the build that it starts and then with that build up to date."""
    text = source.read_text()
    assert old in text, f"{source} lacks {old}"
    source.write_text(text.replace(old, new, 1))
    try:
        command = [str(suitecut()), "select", "--json"]
        return measure(command, root), measure(command, root, repeat=3)
    finally:
        source.write_text(text)


def _sed() -> list[tuple[str, Measurement]]:
    sed = projects.sed("compiled")
    if not (sed.root / "suitecut.toml").exists():
        sed.ask("init")
    suite = measure(["sh", "-c", "make check-TESTS || true"], sed.root)
    sed.ask("collect")
    building, built = _selects(
        sed.root, sed.root / "sed/execute.c", "INITIAL_BUFFER_SIZE\t50", "INITIAL_BUFFER_SIZE 51"
    )
    return [
        ("GNU sed: the full suite", suite),
        ("GNU sed: `select` after an edit, with the build", building),
        ("GNU sed: `select` without the build", built),
    ]


def _table() -> list[tuple[str, Measurement]]:
    numbers = random.Random(1)
    rows = "".join(",".join(str(numbers.randrange(100)) for _ in range(20)) + ",\n" for _ in range(TABLE_ROWS))
    files = {
        "table.c": f"const int table[] = {{\n500,\n{rows}}};\n",
        "main.c": MAIN,
        "Makefile": MAKEFILE,
        "tests.tsv": "entry\t./app entry\n",
    }
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for name, text in files.items():
            (root / name).write_text(text)
        ask("init", cwd=root)
        ask("collect", cwd=root)
        building, built = _selects(root, root / "table.c", "500,", "501,")
    assert '"entry"' in built.stdout, "the test that reads the table is not selected"
    return [("The table: `select` after an edit, with the build", building), ("The table: `select` without it", built)]


def run() -> str:
    rows = [*_sed(), *_table()]
    suite = rows[0][1].cpu_seconds
    cells = []
    for name, it in rows:
        share = f"{100 * it.cpu_seconds / suite:.1f} %" if name.startswith("GNU sed") else ""
        cells.append([name, f"{it.cpu_seconds:.2f}", f"{it.peak_mib:.0f}", share])
    return table(["In C", ">CPU s", ">MiB", ">Of the suite's time"], cells)
