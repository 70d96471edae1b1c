"""From each test's .gcda files to its profile: `import`, beside gcov's JSON."""

from scripts.support import subjects
from scripts.support.counters import gcov_command, record
from scripts.support.markdown import table
from scripts.support.places import fresh, suitecut
from scripts.support.running import measure

TESTS = 1000
# gcov starts afresh for each test, so a few tell its rate.
GCOV_TESTS = 10


def row(title: str, subject: subjects.Subject) -> list[str]:
    folder = fresh("gcda", "tests")
    record(subject.folder, subject.commands(TESTS), folder)
    ours = measure(
        [suitecut(), "import", folder, *subject.folder.glob("*.gcno"), "-o", folder.with_suffix(".db")],
        subject.folder,
        repeat=3,
    )
    tests = sorted(folder.iterdir())[:GCOV_TESTS]
    gcov = [measure(gcov_command(test, subject.folder), test) for test in tests]
    our_ms, their_ms = 1000 * ours.cpu_seconds / TESTS, 1000 * sum(it.cpu_seconds for it in gcov) / GCOV_TESTS
    cells = [f"{our_ms:.2f}", f"{ours.peak_mib:.0f}", f"{their_ms:.0f}", f"{max(it.peak_mib for it in gcov):.0f}"]
    return [title, *cells, f"{their_ms / our_ms:.0f}"]


def run() -> str:
    rows = [row("Lua", subjects.lua()), row("SQLite", subjects.sqlite())]
    return table(["Suite", ">`import`: CPU ms a test", ">MiB", ">gcov: CPU ms a test", ">MiB", ">Ratio"], rows)
