"""Kills `collect`, `import` and `merge` at random moments, fills their disk, and races two of each.

Each starts with an earlier store in place. Whatever happens, the store must be that one, byte for byte, or the whole
new one; and a later run must give the new one. It needs root, to mount a small disk.
"""

import argparse
import random
import shutil
import sqlite3
import subprocess
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scripts.support.checking import enter_namespaces, expect, profiles
from scripts.support.places import fresh, suitecut
from scripts.support.running import run

FUNCTIONS = 200
TESTS = 60
SHARDS = 3


@dataclass
class Writer:
    """A command that replaces the store `old` with one that has the profiles `new`."""

    folder: Path
    arguments: list[str]
    old: bytes
    new: dict[str, Any]

    def start(self, store: Path) -> subprocess.Popen[str]:
        command = [str(suitecut()), *self.arguments, "-o", str(store)]
        return subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)

    def state(self, store: Path) -> str:
        if store.read_bytes() == self.old:
            return "old"
        with closing(sqlite3.connect(f"file:{store}?mode=ro", uri=True)) as database:
            expect(database.execute("PRAGMA integrity_check").fetchall() == [("ok",)], f"{store} is damaged")
        expect(profiles(store) == self.new, f"{store} is partial or wrong")
        return "new"

    def complete(self, store: Path) -> None:
        writer = self.start(store)
        error = writer.communicate()[1]
        expect(writer.returncode == 0 and self.state(store) == "new", f"a later run did not finish:\n{error}")


def make_project(folder: Path, draw: random.Random) -> None:
    functions = "".join(f"static int f{n}(int x) {{\n  return x % 3 ? x + {n} : x;\n}}\n" for n in range(FUNCTIONS))
    table = ", ".join(f"f{n}" for n in range(FUNCTIONS))
    main = "int main(int n, char **words) {\n  while (--n) table[atoi(words[n])](n);\n  return 0;\n}\n"
    (folder / "prog.c").write_text(f"#include <stdlib.h>\n{functions}int (*table[])(int) = {{{table}}};\n{main}")
    run(["cc", "--coverage", "prog.c", "-o", "prog"], folder)
    # The pause makes a run outlast several checkpoints.
    calls = (" ".join(map(str, draw.sample(range(FUNCTIONS), 40))) for _ in range(TESTS))
    (folder / "tests.tsv").write_text("".join(f"t{n}\tsleep 0.03; ./prog {words}\n" for n, words in enumerate(calls)))
    (folder / "other.tsv").write_text("other\t./prog 1\n")


def writers(folder: Path, draw: random.Random) -> dict[str, Writer]:
    make_project(folder, draw)
    collect = ["collect", "--tests", "tests.tsv", "-j", "2"]
    shards = [f"shard-{number}.db" for number in range(1, SHARDS + 1)]
    for number, shard in enumerate(shards, 1):
        run([suitecut(), *collect, "--shard", f"{number}/{SHARDS}", "-o", shard], folder)
    run([suitecut(), "collect", "--tests", "other.tsv", "-o", "old.db"], folder)
    for test, command in (line.split("\t") for line in (folder / "tests.tsv").read_text().splitlines()):
        run(["sh", "-c", command.partition(";")[2]], folder, {"GCOV_PREFIX": str(folder / "coverage" / test)})

    def writer(*arguments: str) -> Writer:
        run([suitecut(), *arguments, "-o", "new.db"], folder)
        return Writer(folder, list(arguments), (folder / "old.db").read_bytes(), profiles(folder / "new.db"))

    return {"collect": writer(*collect), "import": writer("import", "coverage"), "merge": writer("merge", *shards)}


def kill(writer: Writer, store: Path, rounds: int, draw: random.Random) -> Counter[str]:
    began = time.monotonic()
    run([suitecut(), *writer.arguments, "-o", store], writer.folder)
    length = time.monotonic() - began
    states: Counter[str] = Counter()
    for _ in range(rounds):
        store.write_bytes(writer.old)
        process = writer.start(store)
        time.sleep(draw.uniform(0, 1.1 * length))
        process.kill()
        process.communicate()
        states[writer.state(store)] += 1
        # The other half of the rounds kill a run that is itself resuming.
        if draw.random() < 0.5:
            writer.complete(store)
    return states


def fill_disk(writer: Writer, disk: Path) -> Counter[str]:
    """Leaves more and more room, until the new store fits."""
    states: Counter[str] = Counter()
    for room in range(0, 4 << 20, 48 << 10):
        store = disk / "suite.db"
        for path in disk.iterdir():
            path.unlink()
        store.write_bytes(writer.old)
        (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free - room))
        process = writer.start(store)
        error = process.communicate()[1]
        state = writer.state(store)
        states[state] += 1
        if process.returncode == 0:
            expect(state == "new", "it reported success and left the old store")
            return states
        expect(process.returncode == 2 and state == "old" and "space" in error, f"on a full disk it said:\n{error}")
        (disk / "ballast").unlink()
        writer.complete(store)
    raise SystemExit("FAILED: the store never fitted")


def race(writer: Writer, store: Path, rounds: int) -> Counter[str]:
    ends: Counter[str] = Counter()
    for _ in range(rounds):
        store.write_bytes(writer.old)
        for process in [writer.start(store), writer.start(store)]:
            error = process.communicate()[1]
            expect(process.returncode == 0 or "another suitecut is writing" in error, f"in a race it said:\n{error}")
            ends["refused" if process.returncode else "done"] += 1
        expect(writer.state(store) == "new", "neither writer won")
    return ends


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100, help="how often each command is killed")
    rounds = parser.parse_args().rounds
    enter_namespaces("--mount")
    draw, disk = random.Random(1), fresh("durability", "disk")
    run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk])
    for name, writer in writers(fresh("durability", "project"), draw).items():
        store = fresh("durability", "stores") / "suite.db"
        print(f"{name}, killed: {dict(kill(writer, store, rounds, draw))}", flush=True)
        print(f"{name}, on a full disk: {dict(fill_disk(writer, disk))}", flush=True)
        print(f"{name}, two at once: {dict(race(writer, store, max(1, rounds // 10)))}", flush=True)


if __name__ == "__main__":
    main()
