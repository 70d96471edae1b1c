"""Files with choices in them. A project makes every choice once, and an edit makes one of them differently.

    «a¦b¦c»   any of these; one may be empty, so that an edit inserts or deletes code
    «!a¦b»    the project has `a`, and only an edit brings in `b`, which may break the build
    «#»       a small number

A file whose whole text is `∅` does not exist.
"""

import random
import re
from dataclasses import dataclass
from pathlib import Path

CHOICE = re.compile("«(.*?)»", re.DOTALL)
ABSENT = "∅"
NUMBERS = [str(number) for number in range(2, 10)]


@dataclass(eq=False)
class Choice:
    kind: str
    path: str
    options: list[str]
    taken: int


class Template:
    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed)
        self.files: dict[str, list[str | Choice]] = {}
        self.choices: list[Choice] = []

    def append(self, path: str, text: str, kind: str) -> None:
        """Adds to a file. `kind` names the edits that its choices make."""
        parts = self.files.setdefault(path, [])
        for index, part in enumerate(CHOICE.split(text)):
            if index % 2 == 0:
                parts.append(part)
                continue
            options = NUMBERS if part == "#" else part.removeprefix("!").split("¦")
            choice = Choice(kind, path, options, 0 if part.startswith("!") else self.random.randrange(len(options)))
            parts.append(choice)
            self.choices.append(choice)

    def text(self, path: str) -> str:
        return "".join(part if isinstance(part, str) else part.options[part.taken] for part in self.files[path])

    def write(self, folder: Path) -> None:
        """Makes a folder hold these files, and touches only those that differ."""
        for path in self.files:
            file = folder / path
            text = self.text(path)
            if text.strip() == ABSENT:
                file.unlink(missing_ok=True)
            elif not file.exists() or file.read_text() != text:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(text)
