//! Python.

use crate::ecosystem::edit_table::{ALL, Measured};

const GOODS: &str = r#"
"""Goods."""
from __future__ import annotations      @ *
import re                               @ *
import sys                              @ *

TAX = 10                                @ *
TOP = TAX * 9                           @ *
WORD = re.compile("a+")                 @ *

def gross(net: int, rebate=0) -> int:   @ *
    """The price, at three a unit."""
    if net < 0:                         @ gross refund
        return 0                        @ refund
    return net + TAX - rebate           @ gross

def label(name):                        @ *
    """In capitals."""
    TAX = "net"                         @ label
    return WORD.sub(TAX, name)          @ label

def default_size():                     @ *
    return 3                            @ *

SIZE = default_size()                   @ *

if sys.platform == "win32":             @ *
    print("Windows")                    @

class Cart:                             @ *
    """Holds goods."""
    limit = 5                           @ *

    def add(self, kind):                @ *
        return getattr(self, "_add_" + kind, None)  @ add

    def _spare(self):                   @ *
        return 1                        @
"#;

const TEST_GOODS: &str = r#"
import pytest                           @ +
import shop                             @ +
from shop.goods import TOP, Cart        @ +

def test_gross():                       @ +
    assert shop.gross(1) == 11          @ gross

def test_refund():                      @ +
    assert shop.gross(-1) == 0          @ refund

def test_label():                       @ +
    assert shop.label("a")              @ label

def test_help():                        @ +
    show(shop.label)                    @ help

@pytest.mark.skipif(TOP > 80, reason="dear")  @ +
def test_skipped():                     @ +
    pass                                @

def test_add():                         @ +
    assert not Cart().add("book")       @ add
"#;

const TEST_OTHER: &str = r#"
class Checks:                           @ +
    def test_size(self):                @ +
        assert self.box                 @ size

class Filled(Checks):                   @ +
    box = [1]                           @ +

class TestList(Filled):                 @ +
    pass                                @ +

def test_lazy():                        @ +
    from shop import lazy               @ lazy

def test_plain():                       @ +
    assert True                         @ plain
"#;

const PYPROJECT: &str = "[project]\nversion = '1'\n[tool.ruff]\nfix = true\n[tool.pytest.ini_options]\naddopts = '-q'";
const G: &str = "shop/goods.py";
const T: &str = "tests/test_goods.py";
const OF_GOODS: &str = "add gross help label refund skipped";
const IMPORTERS: &str = "add gross help label lazy refund skipped";

fn shop() -> Measured {
    Measured::new(&[
        (G, GOODS),
        ("shop/__init__.py", "from .goods import gross, label  @ *\n__all__ = ['gross', 'label']  @ *"),
        ("shop/lazy.py", "import os  @ * lazy\nDEPTH = 1  @ * lazy"),
        ("tests/conftest.py", "import pytest  @ *\n\n@pytest.fixture  @ *\ndef till():  @ *\n    return 1  @ plain"),
        (T, TEST_GOODS),
        ("tests/test_other.py", TEST_OTHER),
        ("docs/conf.py", "import shop\nrelease = shop.gross(1)"),
        ("pyproject.toml", PYPROJECT),
        ("tox.ini", "[testenv]\ncommands = pytest"),
    ])
}

#[test]
fn a_statement_selects_the_tests_that_reach_it_unless_it_changes_its_function() {
    shop().check(&[
        (G, "return 0", "return 1", "refund"),
        (G, "return 0", "return 0  # free", ""),
        (G, "    return net", "    net += 1\n    return net", "gross"),
        (G, "    return net", "    unit = 3\n    return net", "gross"),
        (G, "return 0", "yield 0", "gross refund"),
        (G, "return 0", "TAX = 0", "gross refund"),
        (G, "return 3", "return 4", IMPORTERS),
        (G, "return 1", "return (1", IMPORTERS),
    ]);
}

#[test]
fn a_name_selects_the_statements_that_read_it_in_their_scope() {
    shop().check(&[
        (G, "TAX = 10", "TAX = 11", "gross skipped"),
        (G, "a+", "b+", "label"),
        (G, "TAX = 10", "TAX = 10\nUNUSED = 1", ""),
        (G, "TAX = 10", "TAX = 10\ndef getattr(*args): return 1", "add"),
        (G, "rebate=0", "rebate=1", "gross refund"),
        (G, "def label", "def tag", "help label"),
        (G, "\"Windows\"", "\"Win\"", ""),
        (G, "TAX = 10", "TAX = 10\nsys.setrecursionlimit(50)", ALL),
        (G, "TAX = 10", "TAX = 10\nFIRST = label('a')", IMPORTERS),
        (G, "TAX = 10", "TAX = 10\nFIRST = gross(1)", ""),
    ]);
}

#[test]
fn docstrings_and_annotations_select_only_code_that_can_read_them() {
    shop().check(&[
        (G, "three a unit", "3 a unit", ""),
        (G, "In capitals", "Capitals", "help"),
        (G, "Holds goods", "Holds things", ""),
        (G, "\"Goods.", "\"The goods.", ""),
        (G, "net: int", "net: float", ""),
        (G, "label(name):", "label(name: str) -> str:", "help"),
    ]);
}

#[test]
fn a_member_selects_the_users_of_its_class_unless_it_is_private() {
    shop().check(&[
        (G, "limit = 5", "limit = 6", "add"),
        (G, "    def _spare", "    def _other(self):\n        pass\n\n    def _spare", ""),
        (G, "    def _spare", "    def _add_book(self):\n        pass\n\n    def _spare", "add"),
        (G, "    def _spare", "    def __len__(self):\n        return 0\n\n    def _spare", "add"),
    ]);
}

#[test]
fn an_import_selects_by_the_names_that_it_sets_and_the_code_that_it_runs() {
    shop().check(&[
        (T, "import shop", "import os\nimport shop", ""),
        (T, "import shop", "import shop\nimport shop.lazy", ""),
        (G, "import re", "import regex as re", "label"),
        ("shop/__init__.py", "gross, label", "label", "gross refund"),
        ("shop/lazy.py", "import os", "import os, missing", "lazy"),
        ("shop/new.py", "", "print('new')", ""),
        ("docs/conf.py", "gross(1)", "gross(2)", ""),
    ]);
}

#[test]
fn pytest_finds_tests_fixtures_and_hooks_by_itself() {
    let conftest = "tests/conftest.py";
    shop().check(&[
        (T, "def test_add", "def test_new():\n    pass\n\ndef test_add", ""),
        (T, "def test_add", "def test_gross():\n    assert False\n\ndef test_add", "gross"),
        (T, "TOP > 80", "TOP > 90", "skipped"),
        (T, "def test_add", "pytestmark = pytest.mark.slow\n\ndef test_add", OF_GOODS),
        (T, "def test_add", "@pytest.fixture(autouse=True)\ndef tidy():\n    pass\n\ndef test_add", OF_GOODS),
        (
            "tests/test_other.py",
            "    box = [1]",
            "    box = [1]\n    def test_size(self):\n        assert False",
            "size",
        ),
        (conftest, "return 1", "return 2", "plain"),
        (conftest, "return 1", "return 1\n\ndef helper():\n    return 2", ""),
        (conftest, "return 1", "return 1\n\ndef pytest_configure():\n    pass", ALL),
        (conftest, "@pytest.fixture", "@pytest.fixture(autouse=True)", ALL),
    ]);
}

#[test]
fn a_manifest_counts_by_the_parts_that_pytest_reads() {
    shop().check(&[
        ("pyproject.toml", "fix = true", "fix = false", ""),
        ("pyproject.toml", "'1'", "'2'", ""),
        ("pyproject.toml", "'-q'", "'-x'", ALL),
        ("pyproject.toml", "[tool.ruff]", "[project.scripts]\nshop = 'shop:main'\n[tool.ruff]", ALL),
        ("pyproject.toml", "[tool.ruff]", "[tool.ruff", ALL),
        ("tox.ini", "= pytest", "= pytest -x", ""),
        ("tox.ini", "= pytest", "= pytest\n  ruff\n[other] # more\ncommands = mypy", ""),
        ("tox.ini", "= pytest", "= pytest\ncommands: mypy", ALL),
        ("tox.ini", "= pytest", "= pytest\n[testenv]", ALL),
        ("tox.ini", "= pytest", "= pytest\n[]", ALL),
        ("tox.ini", "commands = pytest", "  pytest", ALL),
        ("tox.ini", "[testenv]", "[pytest]\naddopts = -x\n[testenv]", ALL),
        ("examples/demo/pyproject.toml", "", "[project.scripts]\ndemo = 'demo:main'", ""),
        ("docs/requirements.txt", "", "sphinx", ""),
        ("docs/Makefile", "", "html:", ""),
    ]);
}

#[test]
fn only_the_files_that_can_have_other_tests_or_fail_to_import_are_listed_again() {
    let shop = shop();
    assert_eq!(shop.listed(G, "return 0", "return 1"), [""; 0]);
    assert_eq!(shop.listed(G, "three a unit", "3 a unit"), [""; 0]);
    assert_eq!(shop.listed(T, "import shop", "import missing\nimport shop"), [T]);
    assert_eq!(shop.listed(G, "a+", "a("), [T]);
    assert_eq!(shop.listed(G, "def label", "def tag"), [T]);
    assert_eq!(shop.listed("tests/test_new.py", "", "def test_new():\n    pass"), ["tests/test_new.py"]);
}

#[test]
fn a_reason_names_each_step() {
    let reasons = shop().reasons(G, "a+", "b+");
    assert_eq!(reasons, ["shop/goods.py:9 changed, and shop/goods.py:20 uses `WORD`"]);
}

#[test]
fn a_variable_is_read_through_its_module_under_any_name_and_not_through_other_objects() {
    let tests = "
import limits as caps                   @ +
from compat import old_limits           @ +

def test_alias():                       @ +
    assert caps.TOP                     @ alias

def test_passed_on():                   @ +
    assert old_limits.TOP               @ passed_on

def test_held():                        @ +
    check(caps)                         @ held

def test_other(tower):                  @ +
    assert tower.TOP                    @ other";
    let files =
        [("limits.py", "TOP = 1  @ *"), ("compat.py", "import limits as old_limits  @ *"), ("test_a.py", tests)];
    Measured::new(&files).check(&[("limits.py", "1", "2", "alias held passed_on")]);
}

#[test]
fn an_edit_that_can_leave_state_behind_selects_its_readers() {
    let settings = "
import os                               @ *
RATES = {}                              @ *
def lend():                             @ *
    RATES['a'] = 0                      @ lends
    work()                              @ lends
    del RATES['a']                      @ lends
def rate():                             @ *
    return RATES.get('a')               @ reads";
    let tests = "
import os                               @ +
import settings                         @ +
def test_lends():                       @ +
    settings.lend()                     @ lends
def test_reads():                       @ +
    assert not settings.rate()          @ reads
def test_other():                       @ +
    pass                                @ other";
    let added = |statement: &str| format!("def test_new(box):\n    {statement}\ndef test_other");
    Measured::new(&[("settings.py", settings), ("test_a.py", tests)]).check(&[
        ("settings.py", "work()", "return", "lends reads"),
        ("test_a.py", "def test_other", &added("box['a'] = settings.rate()"), ""),
        ("test_a.py", "def test_other", &added("settings.RATES.clear()"), "lends reads"),
        ("test_a.py", "def test_other", &added("assert not settings.lend()"), "lends reads"),
        ("test_a.py", "def test_other", &added("os.environ['A'] = '1'"), ALL),
    ]);
}
