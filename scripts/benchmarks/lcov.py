"""Reading a tracefile for each test: `import`, beside grcov."""

from scripts.support import subjects
from scripts.support.counters import tracefile
from scripts.support.markdown import table
from scripts.support.places import fresh, suitecut
from scripts.support.running import measure
from scripts.support.running import run as run_command

# lcov takes seconds for each test, so each of a few tracefiles is given several times.
TESTS, COPIES = 10, 100


def run() -> str:
    subject, folder = subjects.sqlite(), fresh("lcov", "tracefiles")
    for name, command in subject.commands(TESTS).items():
        original = tracefile(subject.folder, command)
        for copy in range(COPIES):
            (folder / f"{name}-{copy}.info").hardlink_to(original)
    megabytes = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
    ours = measure([suitecut(), "import", folder, "-o", folder.with_suffix(".db")], subject.folder, repeat=3)
    grcov = measure(["grcov", folder, "--branch", "-t", "lcov", "-o", folder.with_suffix(".info")], repeat=3)
    rows = [
        [
            name,
            f"{it.seconds:.2f}",
            f"{megabytes / it.seconds:.0f}",
            f"{it.peak_mib:.0f}",
            f"{it.seconds / ours.seconds:.1f}",
        ]
        for name, it in {"`import`": ours, run_command(["grcov", "--version"]).strip(): grcov}.items()
    ]
    title = f"lcov's files for {TESTS} tests of SQLite, each {COPIES} times: {megabytes:.0f} MB.\n\n"
    return title + table(["Reader", ">s", ">MB/s", ">MiB", ">Ratio"], rows)
