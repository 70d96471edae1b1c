"""suitecut beside Jest's or Vitest's own coverage and selection, on a project that `suitecut init` has set up."""

import argparse
import json
import shutil
import tomllib
from pathlib import Path

from scripts.support.markdown import table
from scripts.support.places import fresh, suitecut
from scripts.support.running import ask, measure, run

# How each tool runs all its tests, and how it is told to take those that the last commit can affect.
TOOLS = {
    "jest": (["node_modules/.bin/jest"], "--changedSince=HEAD~1"),
    "vitest": (["node_modules/.bin/vitest", "run"], "--changed=HEAD~1"),
}


def copy_of(project: Path) -> Path:
    copy = fresh("javascript") / project.name
    shutil.copytree(project, copy, symlinks=True, ignore=shutil.ignore_patterns(".suitecut"))
    return copy


def cost(copy: Path, covering: list[str], repeat: int) -> str:
    """The least of several runs, so that both find the tool's caches filled."""
    own, ours = (
        min(measure(words, copy).cpu_seconds for _ in range(repeat))
        for words in (covering, [str(suitecut()), "collect"])
    )
    return table(
        [">--coverage, CPU s", ">collect, CPU s", ">Ratio"], [[f"{own:.1f}", f"{ours:.1f}", f"{ours / own:.1f}"]]
    )


def taken_by_tool(copy: Path, command: list[str], flag: str) -> int:
    report = copy.parent / "report.json"
    report.unlink(missing_ok=True)
    as_json = "--json" if "jest" in command[0] else "--reporter=json"
    run([*command, flag, as_json, f"--outputFile={report}", "--passWithNoTests"], copy, codes=(0, 1))
    return int(json.loads(report.read_text())["numTotalTests"]) if report.exists() else 0


def selection(copy: Path, command: list[str], flag: str, count: int) -> str:
    """What suitecut selects is taken from `replay`, which also runs every test to look for a missed failure."""
    rows = []
    for commit in ask("replay", "--commits", count, "--check", cwd=copy)["commits"]:
        run(["git", "checkout", "--quiet", "--force", commit["commit"]], copy)
        rows.append(
            [commit["commit"][:7], commit["tests"], len(commit["selected"]), taken_by_tool(copy, command, flag)]
        )
    sums = [sum(row[column] for row in rows) for column in (1, 2, 3)]
    return table(["Commit", ">Tests", ">suitecut", f">{flag}"], [*rows, ["All", *sums]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=lambda path: Path(path).resolve(), help="a git checkout with its packages")
    parser.add_argument("--commits", type=int, default=10, help="how many to replay, or 0")
    parser.add_argument("--repeat", type=int, default=3, help="how often to time each command, or 0")
    parser.add_argument("--covers", action="store_true", help="the tool's config turns coverage on, so give no flag")
    options = parser.parse_args()
    kind = tomllib.loads((options.project / "suitecut.toml").read_text()).get("runner", {}).get("kind")
    if kind not in TOOLS:
        parser.error("the project's suitecut.toml must have one runner, jest or vitest")

    command, flag = TOOLS[kind]
    copy = copy_of(options.project)
    if options.repeat:
        print(cost(copy, command if options.covers else [*command, "--coverage"], options.repeat), flush=True)
    if options.commits:
        print(selection(copy, command, flag, options.commits))


if __name__ == "__main__":
    main()
