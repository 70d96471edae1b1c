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

#[test(needs("git"))]
fn says_when_and_on_which_commit_a_store_was_measured() {
    let sandbox = Sandbox::new();
    sandbox.write("c/a.info", "SF:a.c\nDA:1,1\nend_of_record\n").write("c/b.info", "SF:a.c\nDA:2,1\nend_of_record\n");
    let commit = sandbox.shell(
        "touch -d 2020-02-03T04:05:06Z c/a.info; git init -q; git add c
         git -c user.name=t -c user.email=t@example.org commit -qm first; git rev-parse HEAD",
    );
    sandbox.ok("import c -o first.db");
    sandbox.write("times.csv", "test,seconds\na,1\n").ok("import first.db times.csv -o second.db");
    let shown = sandbox.json("show second.db");
    assert_eq!((&shown["measured_at"], &shown["commit"]), (&json!("2020-02-03T04:05:06Z"), &json!(commit.trim())));
    assert_has(&sandbox.ok("show second.db"), &[&format!("Measured at 2020-02-03T04:05:06Z, on commit {commit:.12}.")]);
}
