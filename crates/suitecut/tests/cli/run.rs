//! `suitecut run`.

use serde_json::json;

use crate::select::{BUILD_C, edit};
use crate::support::{Sandbox, assert_has, names};

/// `spy` depends on the source's text, through a program that is started with an empty environment.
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
    assert_has(&sandbox.ok("run --changed --junit .suitecut/none.xml"), &["none was run"]);
    assert_has(&sandbox.read(".suitecut/none.xml"), &["tests=\"1\"", "failures=\"0\"", "skipped=\"1\""]);
    edit(&sandbox, "calc.c", "return 0;", "return 1;");
    assert_eq!(sandbox.run("run --changed --json").expect_code(1).json()["failed"], json!(["low", "spy"]));
    edit(&sandbox, "calc.c", "return 1;", "return 0;");
    assert_eq!([(); 2].map(|()| sandbox.json("run --changed")["selected"].take()), [json!(["low", "spy"]), json!([])]);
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

#[test]
fn shards_go_by_name_or_by_shared_times_and_lose_no_test() {
    let sandbox = Sandbox::new();
    sandbox.write("tests.tsv", "a\ttrue\nb\ttrue\nc\ttrue\nlong\ttrue\nunlisted\ttrue\n");
    sandbox.write("suitecut.toml", "[runner]\ntests = 'tests.tsv'").write("list", "a\nb\nc\nlong\n");
    sandbox.write("m/line.tsv", "a\t1\nb\t1\nc\t1\nlong\t1\n").write("m/seconds.tsv", "a\t1\nb\t1\nc\t1\nlong\t3\n");
    sandbox.ok("import m");
    let shards = |options: &str| {
        [1, 2].map(|number| sandbox.json(&format!("run --list list --shard {number}/2 {options}"))["selected"].take())
    };
    assert_eq!(shards("--times .suitecut/suite.db"), [json!(["long"]), json!(["a", "b", "c"])]);

    // A job's own store has no say, since another job may have another.
    let by_name = shards("");
    sandbox.write("m/seconds.tsv", "a\t9\nb\t1\nc\t1\nlong\t1\n").ok("import m");
    assert_eq!(shards(""), by_name);
    let mut all = [names(&by_name[0]), names(&by_name[1])].concat();
    all.sort_unstable();
    assert_eq!(all, ["a", "b", "c", "long"]);
}

#[test]
fn a_failure_stays_selected_through_a_skip() {
    let sandbox = measured();
    let moody = "exit ${MOOD:-0}; ";
    sandbox.write("tests.tsv", TESTS.replace("low\t", &format!("low\t./calc kind 1; {moody}"))).ok("collect");
    let run_in = |mood| crate::support::Run::of(sandbox.command("run --json").env("MOOD", mood)).code;
    assert_eq!([run_in("1"), run_in("77")], [Some(1), Some(0)]);
    assert_eq!(sandbox.json("select")["selected"], json!(["low"]));
}

#[test]
fn an_update_gives_the_verdict_and_leaves_only_failures_selected() {
    let sandbox = measured();
    edit(&sandbox, "calc.c", "return 0;", "return 0 * 1;");
    assert_eq!(sandbox.run("run --changed --update --json").expect_code(1).json()["failed"], json!(["spy"]));
    assert_eq!(sandbox.json("select")["selected"], json!(["spy"]));
    edit(&sandbox, "calc.c", "return 0 * 1;", "return 0;");
    assert_eq!(sandbox.json("run --changed --update")["ran"], json!(["low", "high <&>", "spy"]));
    assert_eq!(sandbox.json("select")["selected"], json!([]));
}

#[test]
fn an_update_does_not_forget_a_failure_that_measuring_lacks() {
    let sandbox = measured();
    let once = "once\t./calc kind 1; test -e .suitecut/seen || { touch .suitecut/seen; false; }\n";
    sandbox.write("tests.tsv", format!("{TESTS}{once}")).run("run --changed --update").expect_code(1);
    // CI keeps only the store.
    std::fs::remove_file(sandbox.path(".suitecut/last-failed")).unwrap();
    assert_has(&sandbox.ok("select --json"), &["it failed under the project's own command"]);
}

#[test]
fn collect_shows_what_a_failing_test_printed() {
    let sandbox = measured();
    sandbox.write("tests.tsv", format!("{TESTS}loud\techo the cause; false\n"));
    assert_has(&sandbox.run("collect").expect_code(0).stderr, &["failed: loud", "the cause"]);
}

#[test]
fn the_report_replaces_only_an_earlier_report() {
    let sandbox = Sandbox::new();
    sandbox
        .write("tests.tsv", "a\ttrue\n")
        .write("suitecut.toml", "[runner]\ntests = 'tests.tsv'")
        .write("list", "a\n");
    for input in ["list", "tests.tsv", "suitecut.toml"] {
        let before = sandbox.read(input);
        sandbox.refuses(&format!("run --list list --junit {input}"), &[input, "not overwritten"]);
        assert_eq!(sandbox.read(input), before);
    }
    sandbox.ok("run --junit out.xml");
    sandbox.ok("run --junit out.xml");
}
