"""Edit after edit, each followed by `collect --changed`: the store must stay equal to a fresh one."""

import itertools

from scripts.support.checking import profiles
from scripts.support.places import fresh, suitecut
from scripts.support.projects import Project
from scripts.support.running import run

from .catalogue import BEFORE_C, CHANGED, INSERTED
from .rules import Rule

EDITS = 20
FILES = "src/*.c"
# None of these makes the program's behaviour undefined, so that the suite stays deterministic.
RULES = [
    Rule(CHANGED, 1, "src/join.c", r"strcmp\(.*\) (?P<it>==|!=) 0"),
    Rule(INSERTED, 1, FILES, BEFORE_C, r"\1for (volatile int turn = 0; turn < 2; turn++)\n\1    continue;\n\1"),
    Rule("comment", 1, FILES, r"/\* ", "/* Note:\n "),
    Rule("layout", 1, FILES, r"^( +\w+ =) ", r"\1\n        "),
    Rule(CHANGED, 1, FILES, r'^( +fail\(")', r"\1sorry, "),
]


def check() -> tuple[str, bool]:
    """A sentence, and whether the profiles were equal after every edit."""
    demo = Project("the demo", fresh("edits", "successive"))
    run([suitecut(), "demo", demo.root])
    demo.ask("collect")
    elsewhere, measured, equal = fresh("edits", "successive-store") / "fresh.db", 0, 0
    for turn, rule in zip(range(EDITS), itertools.cycle(RULES)):
        edits = list(rule.edits(demo.root))
        edits[turn % len(edits)].apply(demo.root)
        demo.run("sh", "build.sh")
        measured += len(demo.ask("select")["selected"])
        demo.ask("collect", "--changed")
        demo.ask("collect", "-o", elsewhere)
        equal += profiles(demo.root / ".suitecut/suite.db") == profiles(elsewhere)
    share = measured / EDITS / len(profiles(elsewhere))
    said = f"Over {EDITS} successive edits to the demo, `collect --changed` runs {100 * share:.0f} % of the tests. "
    return said + f"Its store has the profiles and counts of a fresh `collect` after {equal} of them.", equal == EDITS
