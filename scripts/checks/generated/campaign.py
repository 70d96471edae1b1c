"""Makes edits to one project, and compares suitecut with the project's own runner on each."""

import json
import os
import random
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from scripts.support.places import suitecut
from scripts.support.running import run

from .language import Language
from .project import TESTS_OF_A_UNIT, UNITS, generate
from .template import Choice, Template

TESTS = UNITS * TESTS_OF_A_UNIT
TEST_NAME = re.compile(r"t\d+_\d+")
# The share of edits that change two places.
DOUBLE_EDITS = 0.15


@dataclass(frozen=True)
class Result:
    language: str
    seed: int
    number: int
    kinds: list[str]
    changes: list[str]
    # By the project's own runner.
    passes: bool
    failed: list[str]
    # `None` if suitecut gave no selection, as for a build that fails.
    selected: list[str] | None
    exit_code: int

    @property
    def missed(self) -> list[str]:
        return [] if self.selected is None else sorted(set(self.failed) - set(self.selected))

    @property
    def is_wrong(self) -> bool:
        return bool(self.missed) or (self.exit_code == 0) != self.passes


class Campaign:
    def __init__(self, language: Language, seed: int, folder: Path) -> None:
        """Writes the project into an empty folder, and measures it."""
        self.language = language
        self.seed = seed
        self.folder = folder
        # The tests first expect nonsense, and tell what they got.
        generate(language, seed, {}).write(folder)
        self.must(language.set_ups[seed % len(language.set_ups)])
        printed = self.shell(language.check).stdout
        got = {name: int(value) for name, value in re.findall(r"got (t\d+_\d+) (-?\d+)", printed)}
        self.template: Template = generate(language, seed, got)
        self.template.write(folder)
        self.must(language.check)
        for command in ["init", "collect"]:
            run([suitecut(), command], cwd=folder, env=language.environment)

    def must(self, command: str) -> None:
        run(["sh", "-c", command], cwd=self.folder, env=self.language.environment)

    def shell(self, command: str, stderr: int = subprocess.STDOUT) -> subprocess.CompletedProcess[str]:
        environment = {**os.environ, **self.language.environment, "SUITECUT": str(suitecut())}
        return subprocess.run(
            command, shell=True, cwd=self.folder, env=environment, stdout=subprocess.PIPE, stderr=stderr, text=True
        )

    def edits(self) -> Iterator[list[tuple[Choice, int]]]:
        """Each edit is some choices with the option that they take instead. None comes twice."""
        draw = random.Random(f"{self.language.name} edits {self.seed}")
        made = set()
        while True:
            choices = draw.sample(self.template.choices, len(self.template.choices))
            # Plain numbers are the most common choices by far, and the least telling.
            choices.sort(key=lambda choice: choice.options[0].isdigit() and draw.random() < 0.6)
            for choice in choices:
                second = draw.choice(choices)
                changed = [choice, second] if second is not choice and draw.random() < DOUBLE_EDITS else [choice]
                edit = [(it, (it.taken + draw.randrange(1, len(it.options))) % len(it.options)) for it in changed]
                if frozenset(edit) not in made:
                    made.add(frozenset(edit))
                    yield edit

    def judge(self, number: int, edit: list[tuple[Choice, int]]) -> Result:
        """Leaves the edit in the folder, until the next one takes its place."""
        before = [choice.taken for choice, _ in edit]
        changes = [f"{it.path}: {it.options[it.taken]!r} -> {it.options[option]!r}" for it, option in edit]
        for choice, option in edit:
            choice.taken = option
        self.template.write(self.folder)
        for (choice, _), option in zip(edit, before, strict=True):
            choice.taken = option

        # suitecut goes first, so that it meets a stale build. It must not remember the last edit's failures.
        known = set((self.folder / ".suitecut").iterdir())
        ours = self.shell('"$SUITECUT" run --changed --json -j 1', stderr=subprocess.DEVNULL)
        for path in set((self.folder / ".suitecut").iterdir()) - known:
            if path.is_file():
                path.unlink()
        truth = self.shell(self.language.check)
        selected = json.loads(ours.stdout)["selected"] if ours.stdout.strip() else None
        return Result(
            language=self.language.name,
            seed=self.seed,
            number=number,
            kinds=[choice.kind for choice, _ in edit],
            changes=changes,
            passes=truth.returncode == 0,
            failed=sorted(set(re.findall(self.language.failure, truth.stdout, re.MULTILINE))),
            selected=None if selected is None else sorted(set(TEST_NAME.findall(" ".join(selected)))),
            exit_code=ours.returncode,
        )
