//! Django, plain unittest, reflection, and packages that are installed as copies.

use serde_json::json;

use crate::python::project;
use crate::select::{edit, selected_by};
use crate::support::{Run, Sandbox, assert_has, names};
use crate::tools::{pytest, python_module};

#[test(needs(python_module("django")))]
fn django_is_selected_by_its_settings_routes_templates_and_migrations() {
    let sandbox = Sandbox::with_fixture("django");
    assert_eq!(sandbox.json("init")["runner"], "unittest");
    assert_eq!(sandbox.json("collect")["outcomes"], json!({"passed": 5}));
    let all = "about again home plain seeded";
    for (path, old, new, selected) in [
        ("settings.py", "MIDDLEWARE = []", "MIDDLEWARE = ['missing']", all),
        ("shop/migrations/0001_initial.py", "'pen'", "'ink'", all),
        ("shop/urls.py", "'about/'", "'us/'", all),
        ("shop/templates/home.html", "Shop", "Store", "again home"),
        ("shop/models.py", "class Item", "def _spare():\n    pass\n\n\nclass Item", ""),
    ] {
        assert_eq!(selected_by(&sandbox, path, old, new), selected, "{path}");
    }
    edit(&sandbox, "shop/templates/home.html", "Shop", "Store");
    let failed = ["again", "home"].map(|name| format!("shop/tests.py::Pages::test_{name}"));
    assert_eq!(names(&sandbox.run("run --changed --json").expect_code(1).json()["failed"]), failed);

    edit(&sandbox, "suitecut.toml", "\"test\"]", "\"test\", \"--parallel=2\"]");
    sandbox.write("list", "shop/tests.py::Pages::test_about\nshop/tests.py::Data::test_seeded\n");
    assert_eq!(names(&sandbox.json("run --list list")["ran"]).len(), 2);
}

const CASES: &str = "import unittest
import calc
class Prepared(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.base = calc.base()
    def test_one(self):
        self.assertEqual(self.base, 10)
    def test_two(self):
        pass
class Plain(unittest.TestCase):
    def test_parts(self):
        for number in (1, 2):
            with self.subTest(number):
                self.assertEqual(calc.double(number), number + number)
    @unittest.skip('later')
    def test_skipped(self):
        pass
";

#[test(needs("python3"))]
fn unittest_reports_set_ups_subtests_and_broken_modules() {
    let sandbox = Sandbox::new();
    sandbox.write("calc.py", "def base():\n    return 10\ndef double(n):\n    return 2 * n\n");
    sandbox.write("test_calc.py", CASES).write("Makefile", "test:\n\tpython3 -m unittest\n");
    assert_eq!(sandbox.json("init")["runner"], "unittest");
    assert_eq!(sandbox.json("collect")["outcomes"], json!({"passed": 3, "skipped": 1}));
    assert_has(&sandbox.ok("mutate -j 1"), &["killed"]);
    assert_eq!(selected_by(&sandbox, "calc.py", "10", "11"), "one two");

    edit(&sandbox, "calc.py", "return 10", "raise OSError");
    edit(&sandbox, "calc.py", "2 * n", "2");
    let ran = sandbox.write("test_new.py", "import missing\n").run("run --changed --json").expect_code(1).json();
    let failed = names(&ran["failed"]).into_iter().filter_map(|name| name.rsplit("::").next());
    assert_eq!(Vec::from_iter(failed), ["test_parts", "test_one", "test_two", "test_new.py"]);
}

const LEXERS: &str = "
def words(*names):
    return sorted(names)
class Lexer:
    def first(self):
        return self.rules[0]
class Ini(Lexer):
    rules = words('key')
class Sql(Lexer):
    rules = words('select')
    def ask(self, what):
        return what
UNUSED = 1
LIMIT = 2
";

#[test(needs(pytest()))]
fn what_is_found_by_name_selects_the_tests_that_were_seen_to_use_it() {
    let finder = "import importlib\ndef find(name):\n    return getattr(importlib.import_module('lexers'), name)\n";
    let tests = "from unittest import mock\nfrom finder import find\n\
                 def test_ini(): assert find('ini'.title())().first()\n\
                 def test_sql(): assert find('sql'.title())().first()\n\
                 def test_limit(): assert find('limit'.upper())\n\
                 def test_mock(): mock.create_autospec(find('sql'.title()), instance=True).ask(1)\n";
    let files =
        [("lexers.py", LEXERS), ("finder.py", finder), ("test_a.py", tests), ("conftest.py", "import lexers\n")];
    let sandbox = project(&files);
    sandbox.ok("collect");
    for (old, new, selected) in [
        ("'key'", "'section'", "ini"),
        ("LIMIT = 2", "LIMIT = 0", "limit"),
        ("UNUSED = 1", "UNUSED = 0", ""),
        ("what):", "what, how):", "mock"),
    ] {
        assert_eq!(selected_by(&sandbox, "lexers.py", old, new), selected, "{old}");
    }
}

#[test(needs(pytest()))]
fn an_installed_copy_is_traced_to_its_sources_and_refused_when_stale() {
    let source = "def double(n):\n    return 2 * n\ndef word():\n    return open(__file__[:-11] + 'word.txt').read()\n";
    let tests = "import tally\ndef test_double(): assert tally.double(2) == 4\ndef test_word(): assert tally.word()\n";
    let outside = Sandbox::new();
    let packages = outside.path("site-packages");
    let sandbox = project(&[
        ("src/tally/__init__.py", source),
        ("src/tally/word.txt", "one"),
        ("test_tally.py", tests),
        ("pyproject.toml", &format!("[tool.pytest.ini_options]\npythonpath = [{packages:?}]\n")),
    ]);
    let install = format!("mkdir -p {packages:?} && cp -r src/tally {packages:?}");
    sandbox.shell(&install);
    sandbox.ok("collect");
    assert_eq!(selected_by(&sandbox, "src/tally/word.txt", "one", "two"), "word");

    edit(&sandbox, "src/tally/__init__.py", "2 * n", "3 * n");
    sandbox.refuses("run --changed", &["an older copy of", "Install the project again"]);
    sandbox.shell(&install);
    assert_eq!(
        names(&sandbox.run("run --changed --json").expect_code(1).json()["ran"]),
        ["test_tally.py::test_double"]
    );
}

#[test(needs(pytest()))]
fn a_table_of_plugins_does_not_tie_all_tests_to_each() {
    let registry = "import importlib\nTABLE = {'red': 'plugins.red', 'blue': 'plugins.blue', 'attribute': 'rules'}\n\
                    class Base:\n    def first(self):\n        return self.rules[0]\n\
                    def load(name):\n    return importlib.import_module(TABLE[name]).Plugin()\n";
    let plugin = |name: &str| {
        format!("import re\nfrom plugins import Base\nclass Plugin(Base):\n    rules = [re.escape('{name}')]\n")
    };
    let tests = "import plugins\ndef test_red():\n    assert plugins.load('red').first() == 'red'\n\
                 def test_apart():\n    assert plugins.TABLE\n";
    let (red, blue) = (plugin("red"), plugin("blue"));
    let sandbox = crate::python::project(&[
        ("plugins/__init__.py", registry),
        ("plugins/red.py", &red),
        ("plugins/blue.py", &blue),
        ("test_plugins.py", tests),
    ]);
    sandbox.ok("collect");
    assert_eq!(selected_by(&sandbox, "plugins/red.py", "'red'", "'green'"), "red");
}

#[test(needs(pytest()))]
fn a_mock_reads_only_the_variable_that_it_replaces() {
    let tests = "from unittest import mock\nimport shop\n@mock.patch('shop.rate')\ndef test_mocks(rate):\n    pass\n";
    let sandbox = crate::python::project(&[("shop.py", "def rate():\n    return 1\n"), ("test_shop.py", tests)]);
    sandbox.ok("collect");
    assert_eq!(selected_by(&sandbox, "shop.py", "def rate", "def _helper():\n    pass\ndef rate"), "");
    assert_eq!(selected_by(&sandbox, "shop.py", "def rate", "def price"), "mocks");
}

#[test(needs(pytest(), python_module("django")))]
fn tests_with_one_database_are_measured_in_one_process() {
    let tests = "import os, pytest\n@pytest.mark.parametrize('n', range(1000))\ndef test_many(n):\n    \
                 if n == 0: open(f'{os.environ[\"OUT\"]}/{os.getpid()}', 'w').close()\n";
    let processes = |database: &str| {
        let conftest =
            format!("from django.conf import settings\nsettings.configure(DATABASES={{'default': {database}}})\n");
        let sandbox = project(&[("conftest.py", &conftest), ("test_a.py", tests), ("test_b.py", tests)]);
        let out = tempfile::tempdir().unwrap();
        Run::of(sandbox.command("collect -j2").env("OUT", out.path())).expect_code(0);
        out.path().read_dir().unwrap().count()
    };
    // Each order has its own.
    assert_eq!(processes("{'ENGINE': 'django.db.backends.postgresql'}"), 2);
    assert_eq!(processes("{'ENGINE': 'django.db.backends.sqlite3'}"), 4);
}
