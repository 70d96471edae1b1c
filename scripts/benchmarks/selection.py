"""`select` on click after a one-line edit, beside the full suite."""

import itertools
from statistics import median

from scripts.support import projects
from scripts.support.edits import Rule, applied
from scripts.support.markdown import table
from scripts.support.places import suitecut
from scripts.support.running import measure

EDITS = 20
IN_BODY = r"^ {8,}(?![\w*]+: |@|def )"
OPERATOR = r"[^\n\"]* (?P<it>==|!=|<=|>=|<|>|\+|-|and|or|is not|is(?! not)) "
RULE = Rule("changed statement", "src/click/*.py", IN_BODY + OPERATOR)


def run() -> str:
    click = projects.click()
    # `init` would take tox where that is installed, and the full suite is timed without it.
    (click.root / "suitecut.toml").write_text('[runner]\nkind = "pytest"\n')
    # As in daily use, Python keeps its bytecode.
    env = {**click.env, "PYTHONDONTWRITEBYTECODE": ""}
    suite = measure(["sh", "-c", "python3 -m pytest -q || true"], click.root, env, repeat=3)
    collect = measure([suitecut(), "collect"], click.root, env)
    runs = []
    for edit in itertools.islice(RULE.edits(click.root), EDITS):
        with applied(edit, click.root):
            runs.append(measure([suitecut(), "select", "--json"], click.root, env, repeat=3))
    times, peak = [it.seconds for it in runs], max(it.peak_mib for it in runs)
    rows = [
        ("The full suite under pytest", suite.seconds, suite.peak_mib),
        ("`collect`", collect.seconds, collect.peak_mib),
        (f"`select`, the median of {EDITS} edits", median(times), peak),
        ("`select`, the slowest of them", max(times), peak),
    ]
    cells = [[name, f"{s:.3f}", f"{mib:.0f}", f"{100 * s / suite.seconds:.1f} %"] for name, s, mib in rows]
    return table(["On click", ">s", ">MiB", ">Of the suite's time"], cells)
