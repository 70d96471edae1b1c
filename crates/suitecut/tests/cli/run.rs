//! `suitecut run`.

use serde_json::json;

use crate::select::{BUILD_C, edit};
use crate::support::{Sandbox, assert_has, names};

/// `spy` depends on the source's text, through a program that leaves no trace of it.
const TESTS: &str = "low\ttest $(./calc clamp -5) = 0\nhigh <&>\ttest $(./calc clamp 50) = 10\n\
                     spy\t./calc kind 1 && env -i grep -q 'return 0;' calc.c\n";

fn measured() -> Sandbox {
    let sandbox = Sandbox::with_fixture("select/c");
    sandbox.write("tests.tsv", TESTS);
    sandbox.write("suitecut.toml", format!("[runner]\ntests = 'tests.tsv'\nbuild = '{BUILD_C}'\n")).ok("collect");
    sandbox
}

#[test]
fn runs_nothing_until_an_edit_and_a_failure_until_it_passes() {
    let sandbox = measured();
    assert_has(&sandbox.ok("run --changed"), &["nothing was run"]);
    edit(&sandbox, "calc.c", "return 0;", "return 1;");
    assert_eq!(sandbox.run("run --changed --json").expect_code(1).json()["failed"], json!(["low"]));
    edit(&sandbox, "calc.c", "return 1;", "return 0;");
    assert_eq!([(); 2].map(|()| sandbox.json("run --changed")["ran"].take()), [json!(["low"]), json!([])]);
}

#[test]
fn the_shadow_names_a_failure_that_the_selection_would_miss() {
    let sandbox = measured();
    edit(&sandbox, "calc.c", "return 0;", "return 1;");
    sandbox.write(".suitecut/list", "low\n");
    let ran = sandbox.run("run --list .suitecut/list --shadow --json").expect_code(1).json();
    assert_eq!((names(&ran["failed"]), names(&ran["missed"])), (vec!["low", "spy"], vec!["spy"]));
    assert!(ran["seconds_saved"].as_f64() > Some(0.0));
}

#[test]
fn writes_junit_that_reads_back() {
    let sandbox = measured();
    edit(&sandbox, "calc.c", "return 0;", "return 1;");
    sandbox.run("run --junit results.xml").expect_code(1);
    assert_has(&sandbox.read("results.xml"), &["tests=\"3\"", "failures=\"2\"", "high &lt;&amp;&gt;"]);
    sandbox.write("m/line.tsv", "low\t1\nhigh <&>\t1\nspy\t1\n");
    let tests = &sandbox.json("show m results.xml")["tests"];
    assert_eq!([&tests["low"]["outcome"], &tests["high <&>"]["outcome"]], ["failed", "passed"]);
}

#[test]
fn a_budget_names_the_tests_that_it_left_out() {
    let sandbox = Sandbox::new();
    sandbox.write("tests.tsv", "slow\tsleep 2\nlate\ttrue\n").write("suitecut.toml", "[runner]\ntests = 'tests.tsv'");
    let ran = sandbox.json("run --budget 1.9 -j 1");
    assert_eq!((names(&ran["ran"]), names(&ran["over_budget"])), (vec!["slow"], vec!["late"]));
    sandbox.write("list", "gone\n").refuses("run --list list", &["list:1", "`gone`"]);
}
