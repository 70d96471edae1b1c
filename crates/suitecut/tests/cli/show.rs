use std::process::Stdio;

use serde_json::json;

use crate::support::{Run, Sandbox, assert_has};

#[test]
fn tells_an_empty_profile_from_a_missing_one() {
    let sandbox = Sandbox::new();
    sandbox.write("m/function.tsv", "a\tg f\nb\t\n").write("m/branch.tsv", "a\t1 2\n");
    let tests = &sandbox.json("show m")["tests"];
    assert_eq!((&tests["a"]["functions"], &tests["a"]["branches_taken"]), (&json!(["f", "g"]), &json!(2)));
    assert_eq!(tests["b"]["measured"], json!(["function"]));
}

#[test]
fn a_long_suite_gives_a_short_summary_and_survives_a_closed_pipe() {
    let sandbox = Sandbox::new();
    sandbox.write("m/line.tsv", (0..3000).map(|test| format!("t{test}\t{test}\n")).collect::<String>());
    let text = sandbox.ok("show m");
    assert_has(&text, &["3,000 tests", "2,990 more"]);
    assert!(text.lines().count() < 30 && !text.contains('\x1b'), "{text}");

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let closed = Run::of(sandbox.command("show m --json").stdout(Stdio::from(writer))).expect_code(0);
    assert_eq!(closed.stderr, "");
}
