//! What tests leave for each other, as a second run in reverse shows it.

use serde_json::json;

use crate::select::{edit, selected_by};
use crate::support::{Sandbox, names, repository};
use crate::tools::{npm_package, pytest};

const SHOP_IN_PYTHON: &str = "
def remember(function):
    box = []
    return lambda: box[0] if box else box.append(function()) or box[0]
@remember
def rate():
    return 20
class Cart:
    goods = []
    def add(self):
        self.goods.append(3)
    def total(self):
        return sum(self.goods)
";
const TESTS_IN_PYTHON: &str = "import shop
def test_apart(): pass
def test_first(): assert shop.rate() > 0
def test_middle(): assert shop.rate() == 20
def test_last(): assert shop.rate() > 1
def test_with_goods(): shop.Cart().add()
def test_between(): pass
def test_total(): assert shop.Cart().total() == 3
";

const SHOP_IN_JAVASCRIPT: &str = "const remember = (make, box = []) => () => (box.length || box.push(make()), box[0]);
exports.rate = remember(() => {
  return 20;
});
const cart = { goods: [] };
exports.add = ({ goods } = cart) => {
  goods[goods.length] = 3;
};
exports.total = () => {
  return cart.goods.reduce((a, b) => a + b, 0);
};
";
const TESTS_IN_JAVASCRIPT: &str = "const assert = require('node:assert');
const shop = require('../shop.js');
it('apart', () => {});
it('first', () => assert(shop.rate() > 0));
it('middle', () => assert.equal(shop.rate(), 20));
it('last', () => assert(shop.rate() > 1));
it('with_goods', () => shop.add());
it('between', () => {});
it('total', () => assert.equal(shop.total(), 3));
";

fn lists_pass_on_their_own(sandbox: &Sandbox, source: &str, total: &str) {
    assert_eq!(sandbox.json("collect")["outcomes"], json!({"passed": 7}));
    assert_eq!(selected_by(sandbox, source, "return 20", "return 21"), "first last middle");
    assert_eq!(selected_by(sandbox, source, "3", "4"), "total with_goods");

    sandbox.ok("minimize --list-out smoke.txt");
    sandbox.ok("run --list smoke.txt");
    edit(sandbox, source, total, &format!("0 + {total}"));
    assert_eq!(names(&sandbox.json("run --changed --update")["ran"]).len(), 2);
    // The new store knows of the need too.
    assert_eq!(selected_by(sandbox, source, "3", "4"), "total with_goods");
}

fn with_javascript(script: &str, preamble: &str) {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink(repository().join("node_modules"), sandbox.path("node_modules")).unwrap();
    sandbox.write("package.json", json!({"scripts": {"test": script}}).to_string());
    sandbox.write("shop.js", SHOP_IN_JAVASCRIPT).write("test/shop.test.js", format!("{preamble}{TESTS_IN_JAVASCRIPT}"));
    sandbox.ok("init");
    lists_pass_on_their_own(&sandbox, "shop.js", "cart.goods.reduce");
}

#[test(needs(pytest()))]
fn pytest_finds_caches_and_needed_tests() {
    let sandbox = crate::python::project(&[("shop.py", SHOP_IN_PYTHON), ("test_shop.py", TESTS_IN_PYTHON)]);
    lists_pass_on_their_own(&sandbox, "shop.py", "sum(");
}

#[test(needs("node", npm_package("jest")))]
fn jest_finds_caches_and_needed_tests() {
    with_javascript("jest", "");
}

#[test(needs("node", npm_package("mocha")))]
fn mocha_finds_caches_and_needed_tests() {
    with_javascript("mocha", "");
}

#[test(needs("node"))]
fn nodes_own_runner_finds_caches_and_needed_tests() {
    with_javascript("node --test", "const { it } = require('node:test');\n");
}

#[test(needs(pytest()))]
fn a_test_that_a_later_one_spoils_needs_none_and_one_may_need_another_file() {
    let first = "import box\ndef test_other(): pass\ndef test_clean(): assert not box.ITEMS\ndef test_fills(): box.ITEMS.append(1)\n";
    let second = "import box\ndef test_filled(): assert box.ITEMS\n";
    let sandbox = crate::python::project(&[("box.py", "ITEMS = []\n"), ("test_a.py", first), ("test_b.py", second)]);
    sandbox.ok("collect");
    let kept = sandbox.json("redundant")["not_judged"].clone();
    let needed = kept.as_object().unwrap().iter().filter(|(_, why)| *why == "other tests need it");
    assert_eq!(Vec::from_iter(needed.map(|it| it.0)), ["test_a.py::test_fills"]);
}

#[test(needs(pytest()))]
fn a_later_collect_repeats_only_what_has_changed_and_keeps_what_the_second_order_showed() {
    let noting = "import os, pytest\n@pytest.fixture(autouse=True)\ndef note(request):\n    \
                  os.write(os.open('runs.log', os.O_WRONLY | os.O_APPEND | os.O_CREAT), f'{request.node.name} '.encode())\n";
    let files = [("shop.py", SHOP_IN_PYTHON), ("test_shop.py", TESTS_IN_PYTHON), ("conftest.py", noting)];
    let sandbox = crate::python::project(&files);
    sandbox.write(".gitignore", "runs.log\n").ok("collect");
    let runs_in_collect = |test: &str| {
        sandbox.write("runs.log", "").ok("collect");
        sandbox.read("runs.log").matches(test).count()
    };
    assert_eq!(runs_in_collect("test_"), 7);

    edit(&sandbox, "test_shop.py", "def test_between", "def test_new(): assert shop.rate() == 20\ndef test_between");
    assert_eq!(runs_in_collect("test_"), 9);
    assert_eq!(selected_by(&sandbox, "shop.py", "return 20", "return 21"), "first last middle new");
    assert_eq!(selected_by(&sandbox, "shop.py", "3", "4"), "total with_goods");

    // The new line of the cached function serves all who used the old ones.
    edit(&sandbox, "shop.py", "    return 20", "    base = 20\n    return base");
    assert_eq!(runs_in_collect("test_apart"), 1);
    assert_eq!(selected_by(&sandbox, "shop.py", "base = 20", "base = 21"), "first last middle new");
}

#[test(needs(pytest()))]
fn a_cache_that_one_file_fills_as_it_is_imported_serves_the_tests_of_others() {
    let shop = "import functools\n@functools.cache\ndef rate():\n    return 20\n\
                @functools.cache\ndef tax():\n    return open('tax.txt').read()\ndef plain():\n    return 7\n";
    let sandbox = crate::python::project(&[
        ("shop.py", shop),
        ("tax.txt", "low"),
        ("test_a.py", "import shop\ndef test_early():\n    assert (shop.rate(), shop.tax()) == (20, 'low')\n"),
        ("test_b.py", "import shop\nKEPT = shop.rate(), shop.tax(), shop.plain()\ndef test_filler():\n    pass\n"),
        ("test_c.py", "import shop\ndef test_plain():\n    shop.plain()\n"),
    ]);
    sandbox.ok("collect");
    assert!(selected_by(&sandbox, "shop.py", "20", "21").contains("early"));
    assert!(selected_by(&sandbox, "tax.txt", "low", "high").contains("early"));
    assert_eq!(selected_by(&sandbox, "shop.py", "7", "8"), "filler plain");
}

#[test(needs("node", npm_package("mocha")))]
fn a_cache_that_one_file_of_mocha_fills_as_it_is_loaded_serves_the_others() {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink(repository().join("node_modules"), sandbox.path("node_modules")).unwrap();
    sandbox
        .write("package.json", json!({"scripts": {"test": "mocha"}}).to_string())
        .write("shop.js", SHOP_IN_JAVASCRIPT);
    sandbox.write("test/a.js", "const shop = require('../shop.js');\nit('early', () => {\n  shop.rate();\n});\n");
    sandbox.write("test/b.js", "require('../shop.js').rate();\nit('filler', () => {});\n").ok("init");
    sandbox.ok("collect");
    assert_eq!(selected_by(&sandbox, "shop.js", "return 20", "return 21"), "early filler");
}

#[test(needs(pytest()))]
fn a_whole_collect_replaces_a_damaged_store_and_repeats_every_test() {
    let sandbox = crate::python::project(&[("shop.py", SHOP_IN_PYTHON), ("test_shop.py", TESTS_IN_PYTHON)]);
    sandbox.ok("collect");
    let damage = "c = sqlite3.connect('.suitecut/suite.db'); \
                  c.execute('UPDATE point_set SET crc = crc + 1 WHERE id IN (SELECT asked_set FROM test)'); \
                  c.commit()";
    sandbox.shell(&format!("python3 -c \"import sqlite3; {damage}\""));
    sandbox.ok("collect");
    assert_eq!(selected_by(&sandbox, "shop.py", "return 20", "return 21"), "first last middle");
}
