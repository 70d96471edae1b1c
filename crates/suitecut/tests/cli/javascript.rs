//! Jest and Vitest, on TypeScript.

use std::path::Path;

use serde_json::json;

use crate::select::edit;
use crate::support::{Sandbox, assert_has, available, names, require};

fn selected(sandbox: &Sandbox) -> Vec<String> {
    let selection = sandbox.json("select");
    names(&selection["selected"]).iter().map(|name| name.replace("test/calc.test.ts::", "")).collect()
}

fn measures_and_selects_each_test(tool: &str) {
    let packages = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../node_modules");
    if !require(&["node"]) || !available(packages.join(tool).exists(), "the packages of `npm ci`") {
        return;
    }
    let sandbox = Sandbox::with_fixture("runners/javascript");
    std::os::unix::fs::symlink(packages.canonicalize().unwrap(), sandbox.path("node_modules")).unwrap();
    sandbox.write("package.json", json!({"scripts": {"test": tool}}).to_string());
    assert_has(&sandbox.ok("init"), &[&format!("runner `{tool}`")]);
    assert_eq!(sandbox.json("collect")["outcomes"], json!({"passed": 5, "skipped": 1}));
    let low = sandbox.json("why src/calc.ts:6");
    assert_eq!(names(&low["tests"]), ["test/calc.test.ts::clamp > low"]);

    sandbox.write("README.md", "Other words.\n");
    assert_eq!(selected(&sandbox), Vec::<String>::new());
    sandbox.write("test/word.txt", "bye\n");
    edit(&sandbox, "src/calc.ts", "return 0;", "return 1;");
    // Only the first test that squares fills the table, and only the second sees this edit.
    edit(&sandbox, "src/calc.ts", "4, 9]", "4, 8]");
    let ran = sandbox.run("run --changed --json").expect_code(1).json();
    let short = |key: &str| json!(names(&ran[key]).iter().map(|it| it.rsplit("::").next()).collect::<Vec<_>>());
    assert_eq!(short("selected"), json!(["clamp > low", "data", "first square", "second square"]));
    assert_eq!(short("failed"), json!(["clamp > low", "data", "second square"]));
}

#[test]
fn jest_measures_and_selects_each_test() {
    measures_and_selects_each_test("jest");
}

#[test]
fn vitest_measures_and_selects_each_test() {
    measures_and_selects_each_test("vitest");
}
