"""Edits to the subjects of studies and benchmarks. A rule finds each place that it fits, in a seeded order."""

import hashlib
import json
import random
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

# Comments and docstrings, where no rule matches.
PROSE = re.compile(r'"""(?s:.*?)"""|/\*(?s:.*?)\*/|(?<!:)//.*|(?<!\S)# .*')
SWAPS = {"==": "!=", "!=": "==", "<": ">=", ">": "<=", "<=": ">", ">=": "<", "&&": "||", "||": "&&", "+": "-", "-": "+"}
SWAPS |= {"and": "or", "or": "and", "is": "is not", "is not": "is", "True": "False", "False": "True"}
SWAPS |= {"true": "false", "false": "true"}


@dataclass(frozen=True)
class Edit:
    kind: str
    where: str
    # The new text of each file, or None to delete it.
    files: dict[str, str | None]

    @property
    def key(self) -> str:
        return hashlib.sha256(json.dumps(self.files, sort_keys=True).encode()).hexdigest()[:16]

    def apply(self, root: Path) -> None:
        for path, text in self.files.items():
            if text is None:
                (root / path).unlink(missing_ok=True)
            else:
                (root / path).write_bytes(text.encode("latin-1"))

    def inverse(self, root: Path) -> "Edit":
        return Edit(self.kind, self.where, {it: read(root / it) if (root / it).exists() else None for it in self.files})


def read(path: Path) -> str:
    return path.read_bytes().decode("latin-1")


@contextmanager
def applied(edit: Edit, root: Path) -> Iterator[None]:
    """Leaves a note of the original text, by which `restore` mends a tree after a kill."""
    note = root / ".suitecut" / "undo.json"
    note.parent.mkdir(exist_ok=True)
    note.write_text(json.dumps(edit.inverse(root).files))
    try:
        edit.apply(root)
        yield
    finally:
        restore(root)


def restore(root: Path) -> None:
    note = root / ".suitecut" / "undo.json"
    if note.exists():
        Edit("undo", "", json.loads(note.read_text())).apply(root)
        note.unlink()


def swapped(found: re.Match[str]) -> str:
    """The opposite operator or truth value, or the next number."""
    text = found["it"]
    other = SWAPS.get(text) or str(int(text) + 1)
    return found.string[found.start() : found.start("it")] + other + found.string[found.end("it") : found.end()]


@dataclass(frozen=True)
class Rule:
    kind: str
    files: str
    # Its group `it` is swapped.
    pattern: str

    def edits(self, root: Path) -> Iterator[Edit]:
        places = [(path, found) for path in sorted(root.glob(self.files)) for found in self._matches(read(path))]
        random.Random(f"{self.kind} {self.files} {self.pattern}").shuffle(places)
        for path, found in places:
            text, name = found.string, str(path.relative_to(root))
            new = swapped(found)
            line = text.count("\n", 0, found.start()) + 1
            yield Edit(self.kind, f"{name}:{line}", {name: text[: found.start()] + new + text[found.end() :]})

    def _matches(self, text: str) -> Iterator[re.Match[str]]:
        code = PROSE.sub(lambda prose: re.sub(r"\S", "\0", prose[0]), text)
        for found in re.finditer(self.pattern, text, re.MULTILINE):
            if "\0" not in code[found.start() : found.end()]:
                yield found
