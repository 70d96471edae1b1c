"""Reading a tracefile for each test: `import`, beside grcov."""

import shutil

from support import subjects
from support.markdown import table
from support.places import fresh, suitecut
from support.running import measure
from support.running import run as run_command

TESTS = 200


def run() -> str:
    subject, folder = subjects.sqlite(), fresh("lcov")
    store, tracefiles = folder / "suite.db", folder / "tracefiles"
    run_command([suitecut(), "collect", "--tests", subject.tests_file(TESTS), "-o", store], subject.folder)
    run_command([suitecut(), "export", store, "--to", "lcov", "-o", tracefiles], subject.folder)
    megabytes = sum(path.stat().st_size for path in tracefiles.iterdir()) / 1e6
    runs = {
        "`import`": measure([suitecut(), "import", tracefiles, "-o", store], subject.folder, repeat=3),
        run_command(["grcov", "--version"]).strip(): measure(
            ["grcov", tracefiles, "--branch", "-t", "lcov", "-o", folder / "merged.info"], subject.folder, repeat=3
        ),
    }
    shutil.rmtree(tracefiles)
    base = runs["`import`"].seconds
    rows = [
        [name, f"{it.seconds:.2f}", f"{megabytes / it.seconds:.0f}", f"{it.peak_mib:.0f}", f"{it.seconds / base:.1f}"]
        for name, it in runs.items()
    ]
    return f"{TESTS} tests of SQLite, {megabytes:.0f} MB.\n\n" + table(
        ["Reader", ">s", ">MB/s", ">MiB", ">Ratio"], rows
    )
