"""Takes six real projects from `init` to `minimize` with no edit to the config, and writes docs/runners.md's table.

For four of them, the ecosystem's own coverage tool must see the same lines under the minimised list as under the full
suite. The tests' own code is left out of that, since a dropped test's lines cannot run.
"""

import sys
from collections.abc import Callable, Sequence

from scripts.support import own_tools, projects
from scripts.support.checking import expect
from scripts.support.markdown import replace_section, table
from scripts.support.places import REPOSITORY
from scripts.support.projects import Project

OwnTool = Callable[[Project, Sequence[str]], own_tools.Lines]
PROJECTS: list[tuple[Callable[[], Project], OwnTool | None]] = [
    (projects.sed, own_tools.automake),
    (projects.cjson, own_tools.ctest),
    (projects.click, own_tools.pytest),
    (projects.semver, own_tools.cargo),
    (projects.snappy, None),
    (projects.go_cmp, None),
]
OTHER_CODE = ("tests/", "testsuite/", "../")


def same_lines(project: Project, tool: OwnTool, kept: Sequence[str]) -> str:
    full, short = ({it for it in tool(project, tests) if not it[0].startswith(OTHER_CODE)} for tests in ([], kept))
    expect(full and full == short, f"{project.name}: lost {sorted(full - short)[:20]}, new {sorted(short - full)[:20]}")
    return f"{len(short):,} of {len(full):,}"


def row(project: Project, tool: OwnTool | None) -> list[object]:
    started = project.ask("init", "--force")
    expect(not started["problems"], f"{project.name}: {started['problems']}")
    project.ask("collect")
    tests, found = project.ask("show")["tests"], project.ask("redundant")
    skipped = {name for name, test in tests.items() if test["outcome"] == "skipped"}
    cover, clusters = project.ask("minimize"), project.ask("cluster")["clusters"]
    expect(skipped <= found["not_judged"].keys() <= set(cover["kept"]), f"{project.name}: a skipped test was judged")
    redundant = sum(len(group["redundant"]) for group in found["groups"])
    counts = [len(tests), len(found["not_judged"]), redundant, len(clusters), len(cover["kept"])]
    cells = [project.name, started["runner"], *counts, same_lines(project, tool, cover["kept"]) if tool else ""]
    print(*cells, file=sys.stderr)
    return cells


def main() -> None:
    headers = ["Project", "Runner", ">Tests", ">Not judged", ">Redundant", ">Clusters", ">Kept", ">Lines still run"]
    section = table(headers, [row(project(), tool) for project, tool in PROJECTS])
    print(section)
    replace_section(REPOSITORY / "docs/runners.md", "projects", section)


if __name__ == "__main__":
    main()
