"""Lists the tests, and picks those that suitecut orders."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

import pytest
from suitecut_link import exchange

from . import identity
from .reporting import NAME, name_tests, report_collection


class Picking:
    def __init__(self) -> None:
        self.files: set[str] | None = None
        self.uncollected = 0

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Iterator[None]:
        """Turns off what would drop, shuffle or hand away tests."""
        files = exchange.REQUEST["files"]
        self.files = None if files is None else set(files)
        options = vars(config.option)
        overrides = {"maxfail": 0, "continue_on_collection_errors": True, "numprocesses": 0, "dist": "no", "tx": []}
        overrides.update(lf=False, failedfirst=False, newfirst=False, stepwise=False, randomly_reorganize=False)
        if exchange.REQUEST["job"] == "measure" and options.get("randomly_seed") == "default":
            overrides["randomly_seed"] = 0
        options.update({name: value for name, value in overrides.items() if name in options})
        yield

    def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
        is_module = collection_path.suffix == ".py" and collection_path.name != "__init__.py"
        return True if self.files is not None and is_module and str(collection_path) not in self.files else None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Iterator[None]:
        result: Any = yield
        self.uncollected += report_collection(collector, result.get_result())

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, session: Any, config: Any, items: list[Any]) -> Iterator[None]:
        result: Any = yield
        if result.excinfo is not None:
            return
        if exchange.REQUEST["job"] == "measure":
            exchange.refuse_stale_copy()
        if exchange.REQUEST["job"] == "serve":
            name_tests(items)
            exchange.send_listing([])
            return
        listed = list_tests(items, str(config.rootpath))
        exchange.send_listing(listed)
        if exchange.REQUEST["job"] == "list":
            items.clear()
            return
        orders = exchange.wait_for_orders() or {"tests": []}
        picked = pick(items, listed, orders["tests"])
        items[:] = [items[index] for index in (picked if orders.get("is_ordered") else sorted(picked))]
        # A module that cannot be collected fails the run only if it was asked for, and suitecut knows that.
        session.testsfailed -= min(session.testsfailed, self.uncollected)


def list_tests(items: list[Any], root: str) -> list[dict[str, Any]]:
    listed = []
    name_tests(items)
    relatives: Counter[str] = Counter()
    for item, definition in zip(items, identity.definitions(items, root)):
        family = identity.family(item)
        relatives[family] += 1
        test = {"name": item.stash[NAME], "file": str(item.path), "definition": definition}
        listed.append({**test, "position": f"{family} {relatives[family]}", "is_doctest": hasattr(item, "dtest")})
    return listed


def pick(items: list[Any], listed: list[dict[str, Any]], ordered: list[dict[str, Any]]) -> list[int]:
    """The orders may come from the listing of another process, in which some tests had other names or values."""
    by_name = {test["name"]: index for index, test in enumerate(listed)}
    by_position = {test["position"]: index for index, test in enumerate(listed)}
    ordered_names = {test["name"] for test in ordered}
    picked: dict[int, None] = {}
    unsteady = set()
    for test in ordered:
        index = by_name.get(test["name"], by_position.get(test["position"]))
        if index is None:
            continue
        is_same = (listed[index]["name"], listed[index]["definition"]) == (test["name"], test["definition"])
        if test["position"] and not is_same:
            unsteady.add(identity.family(items[index]))
        if listed[index]["name"] not in ordered_names:
            items[index].stash[NAME] = test["name"]
        picked[index] = None
    # Nobody knows which of their cases was meant, so all of them run.
    picked.update((index, None) for index, item in enumerate(items) if unsteady and identity.family(item) in unsteady)
    return list(picked)
