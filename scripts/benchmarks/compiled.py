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


def _selects(root: Path, source: Path, old: str, new: str, compiler: str) -> list[tuple[str, Measurement]]:
    """`select` after an edit, first with the build that it starts and then with that build up to date."""
    text = source.read_text()
    assert old in text, f"{source} lacks {old}"
    source.write_text(text.replace(old, new, 1))
    try:
        command = [str(suitecut()), "select", "--json"]
        return [
            ("`select` after an edit", measure(command, root)),
            ("`select` again, with nothing to build", measure(command, root, repeat=3)),
            ("The compiler alone, on the edited file", measure(["sh", "-c", compiler], root)),
        ]
    finally:
        source.write_text(text)


def _sed() -> list[tuple[str, Measurement]]:
    sed = projects.sed("compiled")
    if not (sed.root / "suitecut.toml").exists():
        sed.ask("init")
    suite = measure(["sh", "-c", "make check-TESTS || true"], sed.root)
    sed.ask("collect")
    edit = ("INITIAL_BUFFER_SIZE\t50", "INITIAL_BUFFER_SIZE 51")
    selects = _selects(sed.root, sed.root / "sed/execute.c", *edit, compiler="make sed/sed-execute.o")
    return [("The full suite", suite), *selects]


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
        selects = _selects(root, root / "table.c", "500,", "501,", compiler="cc -O0 --coverage -c table.c")
    assert '"entry"' in selects[0][1].stdout, "the test that reads the table is not selected"
    return selects


def run() -> str:
    rows = [
        [project, name, f"{it.cpu_seconds:.2f}", f"{it.peak_mib:.0f}"]
        for project, measurements in (("GNU sed", _sed()), ("The table", _table()))
        for name, it in measurements
    ]
    return table(["Project", "Command", ">CPU s", ">MiB"], rows)
