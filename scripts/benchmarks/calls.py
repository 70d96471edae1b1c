"""The cost of recording call sequences: with the hook, with uftrace and with gdb, beside the same run without."""

from collections.abc import Iterator, Mapping

from scripts.support import subjects
from scripts.support.markdown import table
from scripts.support.places import fresh, suitecut
from scripts.support.running import Measurement, measure

TESTS = 200
UFTRACE_TESTS = 40
# Nearly all of its time goes into calls of small functions.
BUSY_SCRIPT = "local t = {} for i = 1, 300000 do t[i % 100] = tostring(i) .. 'x' end"


def collect(subject: subjects.Subject, commands: Mapping[str, str], *flags: str, repeat: int = 3) -> Measurement:
    folder = fresh("calls", "run")
    (folder / "tests.tsv").write_text("".join(f"{name}\t{command}\n" for name, command in commands.items()))
    words = [str(suitecut()), "collect", "--tests", str(folder / "tests.tsv"), "-o", str(folder / "suite.db"), "-j1"]
    measured = measure([*words, "--json", *flags], subject.folder, repeat=repeat)
    if '"not_judged":{}' not in measured.stdout:
        raise SystemExit(f"some tests were not measured: {measured.stdout[:500]}")
    return measured


def traced(commands: Mapping[str, str]) -> dict[str, str]:
    # A test that reads what another wrote is not judged, so each has a folder of its own.
    record = f"uftrace record --no-libcall --no-event -d {fresh('calls', 'uftrace')}"
    return {name: f"{record}/{name} {command}" for name, command in list(commands.items())[:UFTRACE_TESTS]}


def rows(title: str, subject: subjects.Subject, commands: Mapping[str, str]) -> Iterator[list[str]]:
    without, hook = collect(subject, commands), collect(subject, commands, "--calls")
    few = traced(commands)
    pairs = [
        ("none", without, without, len(commands)),
        ("hook", hook, without, len(commands)),
        (
            "uftrace",
            collect(subject, few, repeat=1),
            collect(subject, {name: commands[name] for name in few}),
            len(few),
        ),
    ]
    for tool, measured, base, tests in pairs:
        yield row(title, tool, measured, base, tests)


def row(title: str, tool: str, measured: Measurement, base: Measurement, tests: int) -> list[str]:
    ratio = measured.seconds / base.seconds
    return [title, tool, str(tests), f"{measured.seconds:.2f}", f"{measured.peak_mib:.0f}", f"{ratio:,.2f}"]


def run() -> str:
    lua, sqlite, plain_lua = subjects.lua(subjects.WITH_CALLS), subjects.sqlite(subjects.WITH_CALLS), subjects.lua()
    busy = fresh("calls") / "busy.lua"
    busy.write_text(BUSY_SCRIPT)
    one = plain_lua.commands(1)
    results = [
        *rows("SQLite", sqlite, sqlite.commands(TESTS)),
        *rows("Lua", lua, lua.commands(TESTS)),
        row("Lua", "gdb", collect(plain_lua, one, "--calls", repeat=1), collect(plain_lua, one), 1),
        *rows("Lua, a busy loop", lua, {"busy": f"./lua {busy}"}),
    ]
    return (
        "Whole runs of `collect -j 1` on builds with `-O0 --coverage -finstrument-functions`; gdb's build lacks the "
        "last flag. The ratio is to the same tests on the same build without call capture. The rows for the hook and "
        "gdb include storing the sequences; uftrace only records.\n\n"
        + table(["Suite", "Calls by", ">Tests", ">s", ">MiB", ">Ratio"], results)
    )
