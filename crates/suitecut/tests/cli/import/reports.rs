//! JUnit reports: a failure always reaches its test, and two tests are never taken for one.

use serde_json::{Value, json};

use super::{keys, lcov, tests};
use crate::support::{Sandbox, assert_has};

const MAY_HAVE_FAILED: &str = "a failure in the report may be its own";

/// Tests that all run the same line, and a report with these suites.
fn with_report(tests: &[&str], suites: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for (index, test) in tests.iter().enumerate() {
        sandbox.write(&format!("in/{index}.info"), format!("TN:{test}\n{}", lcov(&[1])));
    }
    sandbox.write("in/junit.xml", format!("<testsuites>{suites}</testsuites>"));
    sandbox
}

fn not_judged(tests: &[&str], suites: &str) -> Value {
    with_report(tests, suites).json("redundant in")["not_judged"].take()
}

#[test]
fn a_failure_reaches_its_test_by_case_class_file_or_suite() {
    for (test, suite, case) in [
        ("tests/test_a.py::TestB::test_c[1]", "", r#"classname="tests.test_a.TestB" name="test_c[1]""#),
        ("test_a.TestB.test_c", "", r#"classname="tests.test_a.TestB" name="test_c""#),
        ("CartTest", "", r#"classname="shop.CartTest$WhenEmpty" name="sums()""#),
        ("CartTest", "", r#"classname="Shop\CartTest" name="testSum""#),
        ("cart.test.js", "", r#"classname="adds" name="adds" file="C:\app\test\cart.test.js""#),
        ("cart_spec", r#"file="./spec/cart_spec.rb""#, r#"name="adds""#),
        ("cart", r#"name="cart""#, r#"classname="" name="adds""#),
        ("cart adds", r#"name="cart""#, r#"classname="test" name="adds""#),
        ("adds", "", r#"classname="cart" name="adds""#),
    ] {
        let suites = format!("<testsuite {suite}><testcase {case}><failure/></testcase></testsuite>");
        assert_eq!(not_judged(&[test, "other"], &suites), json!({test: "failed"}), "{case}");
    }
}

#[test]
fn a_case_that_is_named_like_another_group_stays_in_its_own() {
    let suites = r#"<testsuite><testcase classname="parse" name="empty"/><testcase classname="store" name="empty"/>
                    <testcase classname="store" name="parse"><failure/></testcase></testsuite>"#;
    assert_eq!(not_judged(&["parse", "store"], suites), json!({"store": "failed"}));
}

#[test]
fn a_failure_that_reaches_no_test_keeps_those_that_no_case_reached() {
    let suites = r#"<testsuite><testcase name="a"/><testcase name="takes an item"><error/></testcase></testsuite>"#;
    assert_eq!(not_judged(&["a", "b"], suites), json!({"b": MAY_HAVE_FAILED, "takes an item": "failed"}));
    assert_has(&with_report(&["a", "b"], suites).run("show in").stderr, &["match no test", "`takes an item`"]);
}

#[test]
fn a_suite_that_fails_outside_its_cases_keeps_its_tests() {
    for failing in [r#"<testsuite name="s" errors="1">"#, r#"<testsuite name="s"><error/>"#] {
        let suites = format!(r#"{failing}<testcase name="a"/></testsuite><testsuite><testcase name="b"/></testsuite>"#);
        assert_eq!(not_judged(&["a", "b"], &suites), json!({"a": MAY_HAVE_FAILED, "s": "failed"}));
    }
}

#[test]
fn a_test_that_passed_only_when_run_again_is_not_judged() {
    let suites = r#"<testsuite><testcase name="a"><flakyError/></testcase><testcase name="b"/></testsuite>"#;
    assert_eq!(not_judged(&["a", "b"], suites), json!({"a": "it failed, and was run again"}));
}

#[test]
fn cases_of_one_name_are_not_taken_for_one_test() {
    let suites = r#"<testsuite name="parse"><testcase classname="test" name="empty" time="1"/></testsuite>
                    <testsuite name="print"><testcase classname="test" name="empty" time="2"/></testsuite>"#;
    let found = tests(&with_report(&[], suites), "in");
    assert_eq!(keys(&found), ["parse::test::empty", "print::test::empty"]);
    assert_eq!(found["print::test::empty"]["seconds"], 2.0);

    let shared = "several tests of the report have its name";
    assert_eq!(not_judged(&["empty", "other"], suites), json!({"empty": shared}));
    let classes =
        r#"<testsuite><testcase classname="a.IoTest" name="x"/><testcase classname="b.IoTest" name="y"/></testsuite>"#;
    assert_eq!(not_judged(&["IoTest", "other"], classes), json!({"IoTest": shared}));
}
