use serde_json::json;

use crate::support::{Sandbox, assert_has, names};

/// `a` and `b` are equal, `c` calls in another order, `d` lies inside them, `e` has one more line, `f` has no data.
fn suite() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("m/function.tsv", "a\tmain f g\nb\tmain f g\nc\tmain f g\nd\tmain f\ne\tmain f g\nf\t\n")
        .write("m/calls.tsv", "a\tmain f g\nb\tmain f g\nc\tmain g f\nd\tmain f\ne\tmain f g\n")
        .write("m/line.tsv", "a\t1 2 3 4\nb\t1 2 3 4\nc\t1 2 3 4\nd\t1 2\ne\t1 2 3 5\nf\t\n");
    sandbox
}

#[test]
fn drops_only_equal_tests_by_default() {
    let found = suite().json("redundant m");
    assert_eq!(names(&found["kept"]), ["a", "c", "d", "e", "f"]);
    assert_eq!(found["groups"], json!([{"keep": "a", "redundant": ["b"]}]));
    assert_eq!(found["similar"], json!([["a", "b", "c", "e"]]));
    assert_eq!(found["subsumed"], json!([{"test": "c", "by": "a"}, {"test": "d", "by": "a"}]));
    assert_eq!(found["function_subsets"], json!([{"test": "d", "by": "a"}]));
    assert_eq!(found["lost"], json!({"function": 0, "line": 0}));
    assert!(found["not_judged"]["f"].is_string());
    assert_eq!((&found["stages"][3]["skipped"], &found["stages"][4]["skipped"]), (&json!(false), &json!(true)));
}

#[test]
fn the_summary_shows_the_funnel_and_where_calls_part() {
    let text = suite().ok("redundant m");
    assert_has(&text, &["1 of 6 tests can go", "skipped: no data", "call 2: g, not f", "No coverage is lost", "Next:"]);
}

#[test]
fn a_threshold_says_exactly_what_it_loses() {
    let sandbox = suite();
    assert_eq!(sandbox.json("redundant m --line-threshold 39")["lost"]["line"], 0);
    let found = sandbox.json("redundant m --line-threshold 40%");
    assert_eq!((&found["lost"]["line"], &found["lost_points"]["line"]), (&json!(1), &json!(["5"])));
}

#[test]
fn subsumed_tests_go_only_when_asked() {
    let sandbox = suite();
    sandbox.ok("redundant m --subsumed --list-out keep.txt");
    assert_eq!(sandbox.read("keep.txt"), "a\ne\nf\n");
}

#[test]
fn keeps_the_faster_test() {
    let sandbox = suite();
    sandbox.write("m/seconds.tsv", "a\t9\nb\t1\n");
    assert_eq!(sandbox.json("redundant m")["groups"], json!([{"keep": "b", "redundant": ["a"]}]));
}

#[test]
fn refuses_a_missing_criterion_and_a_bad_threshold() {
    let sandbox = suite();
    sandbox.refuses("redundant m --by branch", &["lacks the criterion `branch`", "Record branches"]);
    sandbox.refuses("redundant m --line-threshold 101", &["from 0 to 100"]);
    sandbox.refuses("redundant", &["there is no store", "suitecut collect"]);
}

#[test]
fn known_kills_count_in_redundant_minimize_and_verify() {
    let sandbox = Sandbox::new();
    sandbox.write("m/line.tsv", "a\t1 2\nb\t1 2\nc\t1 2\nd\t1 2\ninside\t1\n");
    sandbox.write("m/mutant.tsv", "a\t\nb\tx\nc\ty\ninside\tz\n");
    for command in ["redundant m", "redundant m --by line --subsumed", "minimize m"] {
        assert_eq!(sandbox.json(command)["kept"], json!(["b", "c", "inside"]), "{command}");
    }
    assert_eq!(sandbox.json("redundant m")["groups"], json!([{"keep": "b", "redundant": ["a", "d"]}]));
    assert_eq!(sandbox.json("minimize m --by line")["kept"].as_array().unwrap().len(), 1);
    sandbox.write("list", "b\nc\n").ok("verify m --list list --by line");
    assert_eq!(sandbox.run("verify m --list list --json").expect_code(1).json()["lost"]["mutant"], 1);
    sandbox.ok("export m --to matrix -o again");
    assert_eq!(sandbox.read("again/mutant.tsv"), sandbox.read("m/mutant.tsv"));
    sandbox.refuses("redundant m --by mutant", &["kills alone"]);
}
