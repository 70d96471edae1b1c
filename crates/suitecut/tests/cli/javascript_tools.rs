//! Mocha, `node --test`, workspaces, and versions that are refused.

use serde_json::json;

use crate::select::{edit, selected_by};
use crate::support::{Sandbox, assert_has, names, repository};
use crate::tools::npm_package;

const SHOP: &str = "exports.open = () => {\n  return 'open';\n};\nexports.price = () => {\n  return 3 + 1;\n};\n";
const TESTS: &str = "const assert = require('node:assert');
const shop = require('../shop.js');
describe('group', () => {
  let state;
  before(() => {
    state = shop.open();
  });
  it('one', () => assert.equal(state, 'open'));
  it('two', async () => {
    await new Promise((resolve) => setTimeout(resolve, 1));
    assert.equal(shop.price(), 4);
  });
  it.skip('later', () => {});
});
";

fn project(script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink(repository().join("node_modules"), sandbox.path("node_modules")).unwrap();
    sandbox.write("package.json", json!({"scripts": {"test": script}}).to_string());
    sandbox
}

fn selects_runs_and_mutates(script: &str, preamble: &str) {
    let sandbox = project(script);
    sandbox.write("shop.js", SHOP).write("test/a.test.js", format!("{preamble}{TESTS}"));
    sandbox.write("test/b.test.js", format!("{preamble}it('other', () => {{}});\n")).ok("init");
    assert_eq!(sandbox.json("collect")["outcomes"], json!({"passed": 3, "skipped": 1}));
    assert_eq!(selected_by(&sandbox, "shop.js", "3 + 1", "5"), "group > two");
    assert_has(&sandbox.ok("mutate -j 1"), &["killed"]);

    edit(&sandbox, "test/b.test.js", "it('other'", "it('new', () => {});\nit('other'");
    assert_eq!(names(&sandbox.json("run --changed")["ran"]), ["test/b.test.js::new"]);
    edit(&sandbox, "shop.js", "return 'open'", "throw new Error('shut')");
    let ran = sandbox.run("run --changed --json").expect_code(1).json();
    assert!(["one", "two"].iter().all(|it| ran["failed"].to_string().contains(&format!("group > {it}"))), "{ran}");
}

#[test(needs("node", npm_package("mocha")))]
fn mocha_selects_runs_and_mutates() {
    selects_runs_and_mutates("mocha", "");
}

#[test(needs("node"))]
fn nodes_own_runner_selects_runs_and_mutates() {
    selects_runs_and_mutates("node --test", "const { before, describe, it } = require('node:test');\n");
}

#[test(needs("node", npm_package("mocha")))]
fn a_file_of_mocha_with_hooks_for_all_is_always_loaded() {
    let sandbox = project("mocha");
    sandbox.write("test/a.js", "beforeEach(() => {\n  global.ready = true;\n});\nit('first', () => {});\n");
    sandbox.write("test/b.js", "it('second', () => {\n  require('assert')(global.ready, 'a');\n});\n").ok("init");
    sandbox.ok("collect");
    edit(&sandbox, "test/b.js", "'a')", "'b')");
    assert_eq!(names(&sandbox.json("run --changed")["ran"]), ["test/b.js::second"]);
}

#[test(needs("node", npm_package("mocha")))]
fn each_package_of_a_workspace_is_a_suite_and_sees_its_siblings() {
    let sandbox = project("");
    let top = json!({"workspaces": ["libs/*/*"], "scripts": {"test": "npm test --workspaces"}, "devDependencies": {"mocha": "*"}});
    sandbox.write("package.json", top.to_string()).write("libs/x/core/shop.js", SHOP);
    for (package, source) in [("core", ".."), ("web", "../../core")] {
        sandbox.write(&format!("libs/x/{package}/package.json"), json!({"scripts": {"test": "mocha"}}).to_string());
        let tests = format!(
            "const shop = require('{source}/shop.js');\nit('{package}', () => {{\n  shop.price();\n}});\nit('apart', () => {{}});\n"
        );
        sandbox.write(&format!("libs/x/{package}/test/a.js"), tests);
    }
    assert_eq!(sandbox.json("init")["runners"], json!(["mocha", "mocha"]));
    sandbox.ok("collect");
    assert_eq!(selected_by(&sandbox, "libs/x/core/shop.js", "3 + 1", "5"), "core web");
}

#[test(needs("node"))]
fn a_version_that_cannot_be_driven_is_refused_by_name() {
    let sandbox = Sandbox::new();
    sandbox.write("package.json", json!({"scripts": {"test": "jest"}}).to_string());
    sandbox.write("node_modules/jest/package.json", json!({"version": "22.4.4"}).to_string());
    sandbox.refuses("init", &["jest is version 22.4.4", "27 or later"]);
}
