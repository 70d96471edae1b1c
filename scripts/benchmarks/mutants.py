"""Mutants decided per CPU second, by suitecut and by a peer, on a project that `suitecut collect` has measured."""

import argparse
import json
import random
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scripts.support.markdown import table
from scripts.support.places import fresh, suitecut
from scripts.support.running import measure, run


@dataclass(frozen=True)
class Result:
    made: int
    decided: int
    cpu_seconds: float


def copy_of(project: Path) -> Path:
    copy = fresh("mutants") / project.name
    shutil.copytree(project, copy, symlinks=True, ignore=shutil.ignore_patterns(".suitecut", ".git", "target"))
    return copy


def mutate(binary: Path, project: Path, options: argparse.Namespace) -> tuple[Result, list[Any]]:
    """From the measured store to the last verdict. Only mutants that compile and that some test runs count."""
    shutil.rmtree(project / ".suitecut/mutants", ignore_errors=True)
    files = [f"--include={file}" for file in options.file]
    command = [str(binary), "mutate", "-j1", "--json", "-o", ".suitecut/benchmark.db", *files, *options.flag]
    measured = measure(command, project)
    mutants = json.loads(measured.stdout)["mutants"]
    decided = [mutant for mutant in mutants if mutant["status"] in ("killed", "survived")]
    return Result(len(mutants), len(decided), measured.cpu_seconds), decided


def by_release(options: argparse.Namespace, ours: list[Any]) -> Result:
    """Another build of suitecut, which measures a copy by itself. It also prints where the verdicts differ."""
    copy = copy_of(options.project)
    run([str(options.release), "collect"], copy)
    result, theirs = mutate(options.release, copy, options)

    def statuses(mutants: list[Any]) -> dict[str, str]:
        return {"{file}:{line}:{column} {original!r} -> {replacement!r}".format(**it): it["status"] for it in mutants}

    earlier = statuses(theirs)
    for name, status in statuses(ours).items():
        if earlier.get(name, status) != status:
            print(f"{name}: {status}, and {earlier[name]} by the release")
    return result


def by_rebuilding(options: argparse.Namespace, mutants: list[Any]) -> Result:
    """Edits the source, brings a finished build up to date and runs every test, for a sample of the same mutants."""
    copy = copy_of(options.project)
    run(["sh", "-c", options.build], copy)
    sample = random.Random(0).sample(mutants, min(options.rebuilds, len(mutants)))
    cpu_seconds = 0.0
    for mutant in sample:
        path = copy / mutant["file"]
        source = path.read_bytes()
        lines = source.splitlines(keepends=True)
        start = sum(map(len, lines[: mutant["line"] - 1])) + mutant["column"] - 1
        end = sum(map(len, lines[: mutant["end_line"] - 1])) + mutant["end_column"] - 1
        path.write_bytes(source[:start] + mutant["replacement"].encode() + source[end:])
        script = f"{options.build} && (ulimit -t 2; {options.test}) || true"
        cpu_seconds += measure(["sh", "-c", script], copy).cpu_seconds
        path.write_bytes(source)
    return Result(len(sample), len(sample), cpu_seconds)


def by_mutmut(options: argparse.Namespace, _: list[Any]) -> Result:
    """The project's own `[tool.mutmut]` must name the same files."""
    copy = copy_of(options.project)
    measured = measure(["mutmut", "run", "--max-children", "1"], copy)
    statuses = re.findall(r": (.+)$", run(["mutmut", "results", "--all", "true"], copy), re.MULTILINE)
    # A run that ended in an unexpected way counts in mutmut's favour.
    decided = [status for status in statuses if status not in ("no tests", "not checked", "skipped")]
    return Result(len(statuses), len(decided), measured.cpu_seconds)


def by_cargo_mutants(options: argparse.Namespace, _: list[Any]) -> Result:
    copy = copy_of(options.project)
    files = [f"--file={file}" for file in options.file]
    # Its exit code says whether a mutant was missed.
    command = ["sh", "-c", 'cargo mutants "$@" || true', "sh", *files, *options.peer_flag]
    measured = measure(command, copy)
    counts = json.loads((copy / "mutants.out/outcomes.json").read_text())
    return Result(
        counts["total_mutants"], counts["caught"] + counts["missed"] + counts["timeout"], measured.cpu_seconds
    )


PEERS: dict[str, Callable[[argparse.Namespace, list[Any]], Result]] = {
    "rebuild": by_rebuilding,
    "release": by_release,
    "mutmut": by_mutmut,
    "cargo-mutants": by_cargo_mutants,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=lambda path: Path(path).resolve())
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("--file", action="append", default=[], help="mutate only this file")
    parser.add_argument("--flag", action="append", default=[], help="a flag for `suitecut mutate`")
    parser.add_argument("--peer-flag", action="append", default=[], help="a flag for cargo-mutants")
    parser.add_argument("--build", help="for rebuild: the shell command that configures and builds")
    parser.add_argument("--test", help="for rebuild: the shell command that runs every test")
    parser.add_argument("--rebuilds", type=int, default=20, help="for rebuild: how many mutants to try")
    parser.add_argument("--release", type=lambda path: Path(path).resolve(), help="for release: its binary")
    options = parser.parse_args()
    if options.peer == "release" and not options.release:
        parser.error("release needs --release")
    if options.peer == "rebuild" and not (options.build and options.test):
        parser.error("rebuild needs --build and --test")

    ours, mutants = mutate(suitecut(), options.project, options)
    results = {"suitecut": ours, options.peer: PEERS[options.peer](options, mutants)}
    rows = [
        [tool, result.made, result.decided, f"{result.cpu_seconds:.1f}", f"{result.decided / result.cpu_seconds:.2f}"]
        for tool, result in results.items()
    ]
    print(table(["Tool", ">Mutants made", ">Decided", ">CPU seconds", ">Decided per CPU second"], rows))


if __name__ == "__main__":
    main()
