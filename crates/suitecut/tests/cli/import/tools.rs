//! What Clover's writers, SimpleCov, gcovr and coverage.py write by default.

use serde_json::json;

use super::{keys, ran, tests};
use crate::select::edit;
use crate::support::Sandbox;

#[test]
fn clover_has_lines_methods_and_two_kinds_of_condition() {
    let sandbox = Sandbox::new();
    let report =
        |file: &str, lines: &str| format!("<coverage><project><file {file}>{lines}</file></project></coverage>");
    let php = r#"<line num="2" type="method" name="add" count="2"/><line num="3" type="stmt" count="2"/>
                 <line num="7" type="method" name="add" count="0"/><line num="8" type="stmt" count="0"/>"#;
    let java = r#"<line num="4" type="stmt" count="3"/><line num="4" type="cond" truecount="3" falsecount="0"/>"#;
    let jest = r#"<line num="5" type="cond" count="1" truecount="1" falsecount="1"/>"#;
    sandbox.write("in/php.xml", report(r#"name="src/Cart.php""#, php));
    sandbox.write("in/java.xml", report(r#"name="Cart.java" path="src/Cart.java""#, java));
    sandbox.write("in/jest.xml", report(r#"name="cart.js" path="src/cart.js""#, jest));
    let found = tests(&sandbox, "in");
    assert_eq!(
        (&found["php"]["lines"], &found["php"]["functions"]),
        (&json!({"src/Cart.php": {"2": 2, "3": 2}}), &json!(["add"]))
    );
    assert_eq!(
        (&found["java"]["lines"], &found["java"]["branches_taken"]),
        (&json!({"src/Cart.java": {"4": 3}}), &json!(1))
    );
    assert_eq!(found["java"]["doubts"], json!(null));
    assert_eq!(found["jest"]["doubts"], json!(["the format does not tell which branches ran"]));
}

#[test]
fn each_command_of_simplecov_is_a_test_unless_it_has_a_default_name() {
    let sandbox = Sandbox::new();
    let arms = json!({"[:if, 0, 2, 2, 4, 5]": {"[:then, 1, 3, 4, 3, 5]": 1, "[:else, 2, 2, 2, 4, 5]": 0}});
    let run = |file| json!({"coverage": {"a.rb": file}, "timestamp": 1});
    let results = json!({
        "add": run(json!({"lines": [null, 1, 1, 0], "branches": arms})),
        "add (subprocess: 7)": run(json!({"lines": [null, 0, 0, 1]})),
        "old": run(json!([null, 2, 0, 0])),
    });
    sandbox.write("all/.resultset.json", results.to_string()).write("all/.last_run.json", "{}");
    assert_eq!(ran(&sandbox, "all"), ["add a.rb:2 a.rb:3 a.rb:4", "old a.rb:2"]);
    assert_eq!(tests(&sandbox, "all")["add"]["branches_taken"], 1);

    sandbox.write("each/x/.resultset.json", json!({"RSpec": run(json!([1, 0]))}).to_string());
    sandbox.refuses("show each/x", &["merged coverage", "command_name"]);
    sandbox.write("each/y/.resultset.json", json!({"RSpec": run(json!([0, 1]))}).to_string());
    assert_eq!(ran(&sandbox, "each"), ["x a.rb:1", "y a.rb:2"]);
}

#[test]
fn all_reports_of_gcovr_give_the_same_lines() {
    let sandbox = Sandbox::with_fixture("formats/gcovr");
    for format in ["lcov", "json", "clover", "cobertura"] {
        let expected = [
            "negative src/sign.c:2 src/sign.c:3 src/sign.c:5 src/sign.c:7 src/sign.c:8",
            "positive src/sign.c:2 src/sign.c:3 src/sign.c:4 src/sign.c:7 src/sign.c:8",
        ];
        assert_eq!(ran(&sandbox, &format!("{format} --map /ci/sign=.")), expected, "{format}");
    }
    sandbox.refuses("show jacoco", &["without saying whether they ran", "--lcov"]);
    let found = &tests(&sandbox, "json")["positive"];
    assert_eq!((&found["functions"], &found["branches_taken"]), (&json!(["main", "sign"]), &json!(1)));
}

#[test]
fn a_static_context_is_no_test_and_a_fixture_counts_for_all() {
    let sandbox = Sandbox::new();
    sandbox.write("cart.py", "def load():\n    return [1]\n\n\ndef total(items):\n    return sum(items)\n");
    let contexts = json!({
        "1": ["linux", "mac"],
        "2": ["linux|t.py::C::first|setup"],
        "5": ["linux", "mac"],
        "6": ["linux|t.py::C::first|run", "linux|t.py::C::second[a|b]|run", "mac|t.py::C::second[a|b]|run"],
    });
    let report = json!({"files": {"cart.py": {"contexts": contexts, "executed_lines": [1, 2, 5, 6]}}});
    sandbox.write("coverage.json", report.to_string()).ok("import coverage.json");
    assert_eq!(keys(&tests(&sandbox, "")), ["t.py::C::first", "t.py::C::second[a|b]"]);
    edit(&sandbox, "cart.py", "[1]", "[2]");
    assert_eq!(sandbox.json("select")["selected"], json!(["t.py::C::first", "t.py::C::second[a|b]"]));
}
