//! A store of each released format version opens whole. Never write these fixtures anew.

use serde_json::{Value, json};

use crate::select::edit;
use crate::support::{Sandbox, assert_has, fixture};

#[test]
fn format_version_1() {
    gives_the_known_answers("stores/v1");
}

#[test]
fn format_version_2() {
    gives_the_known_answers("stores/v2");
}

#[test]
fn format_version_2_with_several_suites() {
    gives_the_known_answers_of_its_suites("stores/v2-suites");
}

#[test]
fn format_version_3() {
    gives_the_known_answers_of_its_suites("stores/v3");
}

#[test]
fn a_store_of_format_1_is_copied_whole_into_the_newest() {
    let sandbox = Sandbox::with_fixture("stores/v1");
    sandbox.ok("import suite.db -o copy.db");
    assert_eq!(sandbox.json("show copy.db"), sandbox.json("show suite.db"));
}

#[test]
fn no_test_of_format_1_is_carried_in_among_newer_measurements() {
    let sandbox = Sandbox::with_fixture("stores/v1");
    sandbox.shell("cc --coverage sign.c -o sign");
    let collected = sandbox.run("collect --changed --tests tests.tsv -o suite.db").expect_code(0);
    assert_has(&collected.stderr, &["made by an earlier release"]);
    assert!(!collected.stdout.contains("came from the earlier store"));
}

fn with_the_known_tests(folder: &str) -> Sandbox {
    let sandbox = Sandbox::with_fixture(folder);
    let expected: Value = serde_json::from_slice(&std::fs::read(fixture(&format!("{folder}.json"))).unwrap()).unwrap();
    assert_eq!(sandbox.json("show suite.db")["tests"], expected["tests"]);
    sandbox
}

fn gives_the_known_answers_of_its_suites(folder: &str) {
    let sandbox = with_the_known_tests(folder);
    assert_eq!(
        sandbox.json("redundant suite.db")["kept"],
        json!(["smoke:flaky", "smoke:low", "smoke:seven", "unit:zero"])
    );
    assert_eq!(sandbox.json("select --store suite.db")["selected"], json!(["smoke:flaky"]));
    edit(&sandbox, "sign.c", "\"negative\"", "\"minus\"");
    assert_eq!(
        sandbox.json("select --store suite.db")["selected"],
        json!(["smoke:flaky", "smoke:low", "smoke:seven", "unit:minus", "unit:one", "unit:twelve", "unit:zero"])
    );
}

fn gives_the_known_answers(folder: &str) {
    let sandbox = with_the_known_tests(folder);
    let found = sandbox.json("redundant suite.db");
    assert_eq!(found["criteria"], json!(["function", "calls", "line", "branch", "requirement"]));
    assert_eq!(found["groups"][0]["redundant"], json!(["twelve"]));
    assert_eq!(found["not_judged"], json!({"wrong": "failed"}));
    assert_eq!(sandbox.json("affected suite.db suite.db")["affected"], json!([]));

    edit(&sandbox, "sign.c", "\"negative\"", "\"minus\"");
    edit(&sandbox, "number.txt", "0", "1");
    assert_eq!(sandbox.json("select --store suite.db")["selected"], json!(["minus", "one", "twelve", "wrong", "zero"]));
}
