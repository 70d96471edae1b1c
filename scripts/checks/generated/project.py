"""Puts a project together from a language's features."""

import random
from collections.abc import Mapping

from .language import PARTS, Language, Test, Unit
from .template import Template

UNITS = 15
TESTS_OF_A_UNIT = 3
# The share of units that call an earlier one.
CALLERS = 0.4

COMMON_FILES = {
    "README.md": "# A generated project\n\n«It adds.¦It multiplies.»\n",
    "NOTES.txt": "«!∅¦A new file that nothing reads.»\n",
    ".gitignore": "build/\ntarget/\n",
}


def generate(language: Language, seed: int, expected: Mapping[str, int]) -> Template:
    """One seed gives one project, whatever its tests expect. A test that `expected` lacks expects -1."""
    draw = random.Random(f"{language.name} units {seed}")
    template = Template(f"{language.name} choices {seed}")
    for path, text in COMMON_FILES.items():
        template.append(path, text, "other file")
    for path, text in language.openings.items():
        for part in range(PARTS if "¶" in path else 1):
            template.append(path.replace("¶", str(part)), text.replace("¶", str(part)), "frame")

    units: list[Unit] = []
    for number, feature in enumerate(draw.sample(sorted(language.features), UNITS)):
        names = [f"t{number}_{index}" for index in range(TESTS_OF_A_UNIT)]
        arguments = draw.sample(range(10), TESTS_OF_A_UNIT)
        tests = [Test(name, argument, expected.get(name, -1)) for name, argument in zip(names, arguments, strict=True)]
        unit = Unit(number, number * PARTS // UNITS, tests)
        callee = language.function(draw.choice(units)) if units and draw.random() < CALLERS else ""
        marks = str.maketrans({"§": str(number), "¶": str(unit.part), "¤": callee})
        for path, text in language.features[feature].items():
            template.append(path.translate(marks), text.translate(marks), feature)
        units.append(unit)
    language.finish(template, units)
    return template
