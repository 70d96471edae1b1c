//! `run` starts Jest and Vitest as the project does.

use serde_json::json;

use crate::select::edit;
use crate::support::{Run, Sandbox, assert_has, names, repository};
use crate::tools::npm_package;

const SUM: &str = "exports.sum = (a, b) => {\n  return a + b;\n};\nexports.unused = () => {\n  let one;\n};\n";

/// Each file of tests notes in `.suitecut/log` that it is loaded, and each test that it runs.
fn project(script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let packages = repository().join("node_modules").canonicalize().unwrap();
    std::os::unix::fs::symlink(packages, sandbox.path("node_modules")).unwrap();
    let file = |name: &str, body: &str| {
        let note = "const note = (text) => require('fs').appendFileSync('.suitecut/log', text + '\\n');";
        format!("{note}\nnote('load {name}');\n{body}\n")
    };
    let sum = "const { sum } = require('../sum.js');\n\
               test('adds', () => { note('adds'); expect(sum(1, 2)).toBe(3); });\n\
               test('idles', () => note('idles'));";
    let zone = "test('is local', () => expect(new Date(0).getHours()).toBe(9));";
    sandbox.write("test/sum.test.js", file("sum", sum)).write("test/zone.test.js", file("zone", zone));
    sandbox.write("sum.js", SUM).write("package.json", json!({"scripts": {"test": script}}).to_string());
    sandbox
}

fn logged(sandbox: &Sandbox, arguments: &str, code: i32) -> Vec<String> {
    sandbox.write(".suitecut/log", "").run(arguments).expect_code(code);
    sandbox.read(".suitecut/log").lines().map(String::from).collect()
}

#[test(needs("node", npm_package("jest")))]
fn jest_starts_as_the_script_says_and_loads_only_what_a_change_touches() {
    let sandbox = project("eslint . && TZ=Asia/Tokyo jest --runInBand --cacheDirectory=.suitecut/cache");
    assert_has(&sandbox.ok("init"), &["keep it in your CI: eslint ."]);
    assert_eq!(sandbox.json("collect")["outcomes"], json!({"passed": 3}));
    assert!(logged(sandbox.write("README.md", "Words.\n"), "run --changed", 0).is_empty());

    edit(&sandbox, "sum.js", "a + b", "b + a");
    assert_eq!(logged(&sandbox, "run --changed", 0), ["load sum", "adds"]);
    let cached = || sandbox.shell("find .suitecut/cache -path '*transform*' -type f | sort");
    let before = cached();
    sandbox.ok("run --changed");
    assert!(!before.is_empty() && cached() == before, "Jest's cache was not used");
    assert_eq!(logged(&sandbox, "run --changed --update", 0).iter().filter(|line| *line == "adds").count(), 1);
    assert!(logged(&sandbox, "run --changed", 0).is_empty());

    // No test runs this function, and only Jest can tell that the module no longer loads.
    edit(&sandbox, "sum.js", "let one;", "let one; let one;");
    assert_has(&sandbox.run("run --changed").expect_code(1).stderr, &["has already been declared"]);
    edit(&sandbox, "sum.js", "let one; let one;", "let one;");

    edit(&sandbox, "package.json", "Asia/Tokyo", "UTC");
    let ran = sandbox.run("run --changed --json").expect_code(1).json();
    assert_eq!(names(&ran["failed"]), ["test/zone.test.js::is local"]);
}

#[test(needs("node", npm_package("jest")))]
fn another_value_of_a_variable_loads_only_the_files_that_read_it() {
    let sandbox = project("TZ=Asia/Tokyo jest");
    let wide = "test('narrow', () => {});\nif (process.env.WIDE) test('wide', () => expect(1).toBe(2));";
    sandbox.write("test/wide.test.js", wide).ok("init");
    sandbox.ok("collect");
    let mut command = sandbox.write(".suitecut/log", "").command("run --changed --json");
    let ran = Run::of(command.env("WIDE", "1")).expect_code(1).json();
    assert_eq!((names(&ran["failed"]), &*sandbox.read(".suitecut/log")), (vec!["test/wide.test.js::wide"], ""));
}

#[test(needs("node", npm_package("jest")))]
fn a_test_that_fails_in_one_start_of_a_script_has_failed() {
    let sandbox = project("TZ=Asia/Tokyo jest zone && TZ=UTC jest zone && TZ=Asia/Tokyo jest");
    sandbox.ok("init");
    let collected = sandbox.run("collect --json").expect_code(0);
    assert_eq!(collected.json()["outcomes"], json!({"passed": 2, "failed": 1}));
    assert_has(&collected.stderr, &["failed: test/zone.test.js::is local", "Expected"]);
    sandbox.run("run --changed").expect_code(1);
}

#[test(needs("node", npm_package("vitest")))]
fn vitest_keeps_its_reporters_and_its_verdict() {
    let sandbox = project("TZ=Asia/Tokyo vitest");
    let config =
        "export default { test: { globals: true, reporters: [['junit', { outputFile: '.suitecut/own.xml' }]] } };";
    sandbox.write("vitest.config.mjs", config).ok("init");
    sandbox.ok("collect");
    assert!(!sandbox.path(".suitecut/own.xml").exists());

    sandbox.write("test/empty.test.js", "").run("run --changed").expect_code(1);
    assert_has(&sandbox.read(".suitecut/own.xml"), &["No test suite found"]);

    let stray =
        "test('strays', () => new Promise((done) => { Promise.reject(new Error('lost')); setTimeout(done, 50); }));";
    sandbox.write("test/empty.test.js", stray).run("run --changed --update").expect_code(1);
    sandbox.run("run --changed").expect_code(1);
}

#[test(needs("node", npm_package("jest"), npm_package("vitest")))]
fn a_failure_after_the_tests_of_a_group_is_the_file_s_and_not_theirs() {
    for script in ["jest", "vitest --globals"] {
        let sandbox = project(&format!("TZ=Asia/Tokyo {script}"));
        let group = "const { sum } = require('../sum.js');\n\
                     describe('group', () => { afterAll(() => expect(sum(1, 2)).toBe(3)); test('idles', () => {}); });";
        sandbox.write("test/sum.test.js", group).ok("init");
        sandbox.ok("collect");
        edit(&sandbox, "sum.js", "a + b", "a - b");
        for command in ["run --json", "run --changed --update --json", "run --changed --json"] {
            assert_eq!(names(&sandbox.run(command).expect_code(1).json()["failed"]), ["test/sum.test.js"], "{script}");
        }
        edit(&sandbox, "sum.js", "a - b", "a + b");
        sandbox.ok("run --changed");
    }
}

#[test(needs("node", npm_package("jest")))]
fn a_part_of_the_suite_says_that_it_checks_no_threshold_of_coverage() {
    let sandbox = project(r#"TZ=Asia/Tokyo jest --coverage --coverageThreshold='{"global": {"lines": 100}}'"#);
    sandbox.write(".gitignore", "coverage\n").ok("init");
    sandbox.ok("collect");
    edit(&sandbox, "sum.js", "return a + b;", "if (a < 0)\n    return 0;\n  return a + b;");
    let warning = "threshold of coverage was not checked";
    assert_has(&sandbox.run("run --changed").expect_code(0).stderr, &[warning]);
    assert!(!sandbox.run("run").expect_code(1).stderr.contains(warning));
}
