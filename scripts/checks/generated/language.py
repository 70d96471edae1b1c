"""What a language gives the generator. A new one is a file beside this, and a line in `__main__.py`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from .template import Template

# The number of source files that the units share.
PARTS = 3


@dataclass(frozen=True)
class Test:
    # It has the form `t3_1`, by which it is found in whatever a runner calls it.
    name: str
    argument: int
    expected: int


@dataclass(frozen=True)
class Unit:
    """One use of a feature. It defines a function `f3`, with its number, from an integer from 0 to 9 to an integer."""

    number: int
    part: int
    tests: Sequence[Test]


@dataclass(frozen=True)
class Language:
    name: str
    # By name, the text that a feature adds to each file. In paths and texts, `§` is the unit's number and `¶` that of
    # its part. `¤` is an earlier unit's function, or nothing.
    features: Mapping[str, Mapping[str, str]]
    # What each file begins with, by the same rules.
    openings: Mapping[str, str]
    # Adds the tests and whatever else needs to know all units. A test that fails prints `got t3_1 VALUE`.
    finish: Callable[[Template, Sequence[Unit]], None]
    # The project's own shell command, which builds it and runs every test.
    check: str
    # In what that prints, finds the name of each test that failed.
    failure: str
    # How code calls the function of a unit.
    function: Callable[[Unit], str] = lambda unit: f"f{unit.number}"
    # Shell commands, one of which runs once in a new project.
    set_ups: Sequence[str] = ("true",)
    environment: Mapping[str, str] = field(default_factory=dict)
