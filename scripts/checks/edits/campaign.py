"""One project's edits with their failures. Suite runs are kept on disk, so a campaign resumes where it stopped."""

import itertools
import json
from collections.abc import Callable, Iterator
from typing import Any

from scripts.support.places import cached, scratch

from .rules import Edit, applied, restore
from .suites import SUBJECTS

# A rule gives up after this many edits for each one that it should yield.
MOST_TRIES = 4


class Campaign:
    def __init__(self, name: str) -> None:
        self.name, self.subject = name, SUBJECTS[name]
        self.project = self.subject.project("edits")
        restore(self.project.root)
        cached(f"edits/{name}-init", lambda _: self.project.ask("init"))

    def remembered(self, what: str, edit: Edit, measure: Callable[[], Any]) -> Any:
        """What `measure` gives with the edit applied."""
        kept = scratch("edits", self.name) / f"{what}-{edit.key}.json"
        if not kept.exists():
            with applied(edit, self.project.root):
                kept.write_text(json.dumps(measure()))
        return json.loads(kept.read_text())

    def _failures(self, edit: Edit) -> list[str] | None:
        failures: list[str] | None = self.remembered("failures", edit, lambda: self.subject.failures(self.project))
        return failures

    def trials(self) -> Iterator[tuple[Edit, set[str]]]:
        """Each edit that builds, and the tests that newly fail with it."""
        before = set(self._failures(Edit("none", "", {})) or ())
        for rule in self.subject.rules:
            tried = itertools.islice(rule.edits(self.project.root), MOST_TRIES * rule.count)
            built = ((edit, failures) for edit in tried if (failures := self._failures(edit)) is not None)
            for edit, failures in itertools.islice(built, rule.count):
                yield edit, {test for test in set(failures) - before if not test.startswith(self.subject.flaky)}
