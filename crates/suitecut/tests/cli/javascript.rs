//! Jest and Vitest, on TypeScript.

use serde_json::{Value, json};

use crate::select::edit;
use crate::support::{Sandbox, assert_has, names, repository};
use crate::tools::npm_package;

fn selected(sandbox: &Sandbox) -> Vec<String> {
    let selection = sandbox.json("select");
    names(&selection["selected"]).iter().map(|name| name.replace("test/calc.test.ts::", "")).collect()
}

/// A fixture that `init` has set up for a tool.
pub(crate) fn project(fixture: &str, tool: &str) -> Sandbox {
    let sandbox = Sandbox::with_fixture(fixture);
    let packages = repository().join("node_modules");
    std::os::unix::fs::symlink(packages.canonicalize().unwrap(), sandbox.path("node_modules")).unwrap();
    sandbox.write("package.json", json!({"version": "1.0.0", "scripts": {"test": tool}}).to_string());
    assert_has(&sandbox.ok("init"), &[&format!("runner `{tool}`")]);
    sandbox
}

fn measures_and_selects_each_test(tool: &str) {
    let sandbox = project("runners/javascript", tool);
    assert_eq!(sandbox.json("collect")["outcomes"], json!({"passed": 5, "skipped": 1}));
    let low = sandbox.json("why src/calc.ts:6");
    assert_eq!(names(&low["tests"]), ["test/calc.test.ts::clamp > low"]);

    sandbox.write("README.md", "Other words.\n");
    sandbox.write("package-lock.json", "{}");
    edit(&sandbox, "package.json", "1.0.0", "1.0.1");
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

/// A file, a text that only one of its lines has, and a test that depends on that line.
const LINES: [(&str, &str, &str); 7] = [
    ("src/lib.ts", "[1, 1]", "row"),
    ("src/lib.ts", "\"label", "at (now)"),
    ("src/lib.ts", "\"prepared", "group > hook"),
    ("src/lib.ts", "at last", "promise of the module"),
    ("src/lib.ts", "} together", "concurrent"),
    ("src/lib.ts", "4, 9", "uses the cache"),
    ("setup.ts", "set up", "setup"),
];

/// A file, a text in it, what replaces that text, and the tests that then fail.
type Edit = (&'static str, &'static str, &'static str, &'static [&'static str]);

/// The edits of one round select tests of different files, so that none hides a miss of another.
const ROUNDS: [&[Edit]; 5] = [
    &[
        ("src/__mocks__/user.ts", "mocked", "other", &["mock"]),
        ("src/lazy.ts", "\"lazy", "\"other", &["loaded lazily", "loaded lazily too"]),
        ("src/data.json", "1", "7", &["json"]),
    ],
    &[("src/parts/index.ts", "left", "right", &["re-export"])],
    &[("src/shop.ts", "north", "other", &["global setup"])],
    &[("test/__snapshots__/modules.spec.ts.snap", "\"shot", "\"other", &["snapshot"])],
    &[("package.json", "1.0.0", "1.0.1", &["version"])],
];

fn titles(tests: &Value) -> Vec<&str> {
    names(tests).into_iter().filter_map(|name| name.rsplit("::").next()).collect()
}

fn no_edit_hides_a_failure(tool: &str, write_snapshots: &str) {
    let sandbox = project("runners/javascript-edits", tool);
    sandbox.shell(&format!("node_modules/.bin/{tool} {write_snapshots}"));
    assert_eq!(sandbox.json("collect -j1")["outcomes"], json!({"passed": 25}));

    // A test that only inherits a line cannot stand in for the one that runs it, and a test's own lines do not count.
    let result = sandbox.json("minimize --cost count");
    let kept = titles(&result["kept"]);
    assert!(["fills a cache", "group > hook"].iter().all(|test| kept.contains(test)), "{kept:?}");
    assert!(!kept.contains(&"snapshot"), "{kept:?}");

    for (path, text, test) in LINES {
        let line = 1 + sandbox.read(path).lines().position(|line| line.contains(text)).unwrap();
        let result = sandbox.json(&format!("why {path}:{line}"));
        assert!(titles(&result["tests"]).contains(&test), "{text}: {result}");
    }
    for round in ROUNDS {
        round.iter().for_each(|&(path, old, new, _)| edit(&sandbox, path, old, new));
        let result = sandbox.json("select");
        let selected = titles(&result["selected"]);
        for &(path, old, new, failing) in round {
            assert!(failing.iter().all(|test| selected.contains(test)), "{path}: {selected:?}");
            // Only what the global set-up loads can affect every test.
            assert!(path == "src/shop.ts" || !selected.contains(&"unharmed"), "{path}: {result}");
            edit(&sandbox, path, new, old);
        }
    }
}

const SURROUNDINGS: &str = r#"import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { Worker } from "node:worker_threads";
test("as usual", () => expect([process.env.NO_COLOR ?? null, process.argv.slice(2)]).toEqual([OUTSIDE, []]));
test("reads it for a thread", () => once(new Worker(readFileSync("tool.cjs", "utf8"), { eval: true }), "exit"));
test("reads a source", () => expect(readFileSync("tool.cjs", "utf8")).toContain("exit"));
test("reads and runs it", () => void execFileSync("node", ["tool.cjs", readFileSync("tool.cjs", "utf8")]));
"#;

#[test(needs("node", npm_package("jest")))]
fn a_test_has_its_usual_surroundings_and_is_doubted_only_for_code_that_runs_unseen() {
    let sandbox = project("runners/javascript", "jest");
    let tests = SURROUNDINGS.replace("OUTSIDE", &json!(std::env::var("NO_COLOR").ok()).to_string());
    sandbox.write("test/calc.test.ts", tests).write("tool.cjs", "process.exit(0);\n");
    let result = sandbox.json("collect");
    assert_eq!(result["outcomes"], json!({"passed": 4}));
    let doubted: Vec<_> = result["not_judged"].as_object().unwrap().keys().collect();
    assert_eq!(doubted, ["test/calc.test.ts::reads and runs it", "test/calc.test.ts::reads it for a thread"]);
}

#[test(needs("node", npm_package("jest")))]
fn jest_credits_what_a_test_depends_on() {
    no_edit_hides_a_failure("jest", "modules -u");
}

#[test(needs("node", npm_package("vitest")))]
fn vitest_credits_what_a_test_depends_on() {
    no_edit_hides_a_failure("vitest", "run modules -u");
}

#[test(needs("node", npm_package("jest")))]
fn jest_measures_and_selects_each_test() {
    measures_and_selects_each_test("jest");
}

#[test(needs("node", npm_package("vitest")))]
fn vitest_measures_and_selects_each_test() {
    measures_and_selects_each_test("vitest");
}

const RETITLED: &str = r#"import { word } from "../src/word";
const test = (title, body) => it(title.toUpperCase(), body);
test("quiet", () => expect(word).toBe("one"));
"#;

#[test(needs("node", npm_package("jest")))]
fn a_short_test_is_selected_although_a_wrapper_changes_its_title() {
    let sandbox = project("runners/javascript", "jest");
    sandbox.write("test/calc.test.ts", RETITLED).write("src/word.ts", "export const word = \"one\";\n");
    assert_eq!(sandbox.json("collect")["outcomes"], json!({"passed": 1}));
    edit(&sandbox, "src/word.ts", "one", "two");
    assert_eq!(selected(&sandbox), ["QUIET"]);
}
