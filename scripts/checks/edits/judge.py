"""What `select` chooses for each edit, beside the tests that the edit makes fail."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import mean

from scripts.support.markdown import table

from .campaign import Campaign
from .rules import Edit, applied
from .suites import EVERY_TEST


@dataclass(frozen=True)
class Trial:
    project: str
    edit: Edit
    failing: set[str]
    missed: set[str]
    share_of_tests: float
    share_of_time: float


def _named(failure: str, tests: Sequence[str]) -> list[str]:
    """A failure may stand for the whole suite, or for a file of tests that pytest cannot import."""
    within = [test for test in tests if failure == EVERY_TEST or test.startswith(failure + "::")]
    return within or [failure]


def judge(campaign: Campaign) -> Iterator[Trial]:
    edits, project = list(campaign.trials()), campaign.project
    # The build is still that of the last edit.
    campaign.subject.failures(project)
    project.ask("collect")
    seconds = {name: test["seconds"] or 0 for name, test in project.ask("show")["tests"].items()}
    for edit, failures in edits:
        with applied(edit, project.root):
            selection = project.ask("select")
        selected = set(selection["selected"])
        # Where `select` has listed the tests anew, a file that cannot be imported stands in for its tests.
        selected |= {test for failure in failures & selected for test in _named(failure, list(seconds))}
        failing = {test for failure in failures for test in _named(failure, list(seconds))}
        share_of_tests = len(selection["selected"]) / selection["suite"]
        share_of_time = sum(seconds.get(test, 0) for test in selected) / sum(seconds.values())
        yield Trial(project.name, edit, failing, failing - selected, share_of_tests, share_of_time)


def summary(trials: Sequence[Trial], heading: str, key: Callable[[Trial], str]) -> str:
    groups: dict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        groups[key(trial)].append(trial)

    def row(name: str, group: Sequence[Trial]) -> list[object]:
        shares = mean(it.share_of_tests for it in group), mean(it.share_of_time for it in group)
        failures, missed = sum(len(it.failing) for it in group), sum(len(it.missed) for it in group)
        breaking = sum(bool(it.failing) for it in group)
        return [name, len(group), breaking, f"{failures:,}", missed, *(f"{100 * share:.0f} %" for share in shares)]

    headers = [heading, ">Edits", ">That break a test", ">Failures", ">Missed", ">Tests selected", ">Time selected"]
    return table(headers, [*(row(*group) for group in groups.items()), row("**All**", trials)])
