//! `suitecut minimize`.

use serde_json::json;

use crate::support::{Sandbox, assert_has, names};

/// Greedy takes `wide` first and then needs both halves too. By time, the three thirds are cheapest.
pub(crate) fn trap() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("m/line.tsv", "left\t1 2 3\nright\t4 5 6\nwide\t1 2 4 5\nt3\t3\nt6\t6\n");
    sandbox.write("m/faults.tsv", "left\tf1\nright\t\nwide\tf1\nt3\tf2\nt6\t\n");
    sandbox
}

fn kept(sandbox: &Sandbox, flags: &str) -> String {
    names(&sandbox.json(&format!("minimize m {flags}"))["kept"]).join(" ")
}

#[test]
fn proves_the_cover_that_greedy_misses_and_warns_of_faults() {
    let sandbox = trap();
    let found = sandbox.json("minimize m --explain");
    assert_eq!(
        json!([found["kept"], found["cost"], found["lower_bound"], found["optimal"]]),
        json!([["left", "right"], 2, 2, true])
    );
    assert_eq!(found["covered_by"], json!({"t3": ["left"], "t6": ["right"], "wide": ["left", "right"]}));
    assert_has(&sandbox.ok("minimize m"), &["Keep 2 of 5 tests", "Proven", "not equal fault detection"]);
}

#[test]
fn goes_by_time_where_every_test_has_one() {
    let sandbox = trap();
    sandbox.refuses("minimize m --cost time", &["time"]);
    sandbox.write("m/seconds.tsv", "left\t5\nright\t5\nwide\t1\nt3\t1\nt6\t1\n");
    assert_eq!([kept(&sandbox, ""), kept(&sandbox, "--cost count")], ["t3 t6 wide", "left right"]);
    assert_eq!(kept(&sandbox, "--budget 1s"), "wide");
}

#[test]
fn meets_each_further_demand() {
    let sandbox = trap();
    sandbox.write("without", "left\n").write("last", "wide\nt3\nt6\ngone\n");
    assert_eq!(kept(&sandbox, "--depth 2"), "left right t3 t6 wide");
    assert_eq!(kept(&sandbox, "--keep 't*'"), "t3 t6 wide");
    assert_eq!(sandbox.json("minimize m --exclude-list without")["cost"], 3);
    assert!(!kept(&sandbox, "--exclude-list without").contains("left"));
    assert!(kept(&sandbox, "--keep-faults").contains("t3"));
    assert_eq!(kept(&sandbox, "--margin 1.5"), "left right wide");
    sandbox.refuses("minimize m --keep rihgt", &["Did you mean `right`?"]);
}

#[test]
fn the_last_list_decides_among_equal_covers() {
    let sandbox = Sandbox::new();
    sandbox.write("m/line.tsv", "a\t1 2\nb\t3 4\nc\t1 3\nd\t2 4\n");
    for last in ["a b", "c d"] {
        sandbox.write("last", last.replace(' ', "\n") + "\ngone\n");
        assert_eq!(kept(&sandbox, "--previous last"), last);
    }
}

#[test]
fn a_small_budget_says_what_is_lost() {
    let found = trap().json("minimize m --budget 1");
    assert_eq!((&found["kept"], &found["lost"]["line"]), (&json!(["wide"]), &json!(2)));
}

#[test]
fn a_test_without_coverage_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("m/line.tsv", "a\t1 2\nb\t1\nblind\t\n");
    assert_eq!(kept(&sandbox, ""), "a blind");
    sandbox.write("list", "a\n");
    assert_eq!(sandbox.run("verify m --list list --json").expect_code(1).json()["missing"], json!(["blind"]));
}
