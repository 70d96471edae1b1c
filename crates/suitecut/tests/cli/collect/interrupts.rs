//! Signals, and the run that resumes after them.

use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;

use super::{COLLECT, STORE, build, profiles, project};
use crate::support::{Sandbox, assert_has};

/// The second test waits for as long as the file `hold` exists.
const TESTS: [(&str, &str); 3] = [
    ("first", "echo run >> first.log; ./prog a"),
    ("held", "echo $$ > pid.tmp; mv pid.tmp pid; while [ -e hold ]; do sleep 0.05; done; ./prog b"),
    ("last", "./prog library"),
];

#[track_caller]
fn wait_until(holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(60), "it never came true");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A run that is inside its second test, and has saved the first.
fn held_run(sandbox: &Sandbox) -> Child {
    sandbox.shell("rm -f pid first.log; touch hold");
    let child =
        sandbox.command(&format!("{COLLECT} -j 1")).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let saved = || {
        let flags = rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY;
        let draft = rusqlite::Connection::open_with_flags(sandbox.path(&format!("{STORE}.partial")), flags)?;
        draft.query_row("SELECT 1 FROM test", [], |_| Ok(()))
    };
    wait_until(|| sandbox.path("pid").exists() && saved().is_ok());
    child
}

/// Signals the run, and waits until the held test has died with it.
fn end(sandbox: &Sandbox, mut run: Child, signal: &str) -> Option<i32> {
    sandbox.shell(&format!("kill -s {signal} {}", run.id()));
    let code = run.wait().unwrap().code();
    // Where nobody reaps orphans, the dead stay zombies.
    let state = || std::fs::read_to_string(format!("/proc/{}/stat", sandbox.read("pid").trim()));
    wait_until(|| state().ok().is_none_or(|state| state.contains(") Z")));
    sandbox.shell("rm hold");
    code
}

#[test]
fn a_signal_ends_the_tests_and_the_same_command_resumes() {
    let sandbox = project("--coverage", &TESTS);
    sandbox.ok(COLLECT);
    let whole = profiles(&sandbox, STORE);
    for (signal, code) in [("INT", Some(130)), ("TERM", Some(130)), ("KILL", None)] {
        let before = std::fs::read(sandbox.path(STORE)).unwrap();
        assert_eq!(end(&sandbox, held_run(&sandbox), signal), code, "{signal}");
        assert_eq!(std::fs::read(sandbox.path(STORE)).unwrap(), before);
        assert_eq!(sandbox.json(COLLECT)["reused"], 1);
        assert_eq!((profiles(&sandbox, STORE), sandbox.read("first.log")), (whole.clone(), "run\n".into()));
    }
}

#[test]
fn a_suite_that_was_finished_is_not_measured_again() {
    let sandbox = project("--coverage", &TESTS);
    sandbox.write("one.tsv", format!("{}\t{}\n", TESTS[0].0, TESTS[0].1));
    sandbox.write("two.tsv", format!("{}\t{}\n", TESTS[1].0, TESTS[1].1));
    sandbox
        .write("suitecut.toml", "[[suite]]\nname = 'a'\ntests = 'one.tsv'\n[[suite]]\nname = 'b'\ntests = 'two.tsv'\n");
    sandbox.shell("touch hold");
    let run = sandbox.command("collect").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| sandbox.path("pid").exists());
    assert_eq!(end(&sandbox, run, "INT"), Some(130));
    assert_eq!(sandbox.json("collect")["reused"], 1);
    assert_eq!(sandbox.read("first.log"), "run\n");
}

#[test]
fn a_run_does_not_resume_on_another_build() {
    let sandbox = project("--coverage", &TESTS);
    end(&sandbox, held_run(&sandbox), "KILL");
    build(&sandbox, "--coverage -O2");
    let run = sandbox.run(&format!("{COLLECT} --json")).expect_code(0);
    assert_has(&run.stderr, &["has changed since the interrupted run"]);
    assert_eq!((&run.json()["reused"], &run.json()["outcomes"]), (&json!(0), &json!({"passed": 3})));
}

#[test]
fn a_second_writer_is_refused() {
    let sandbox = project("--coverage", &TESTS);
    let mut first = held_run(&sandbox);
    sandbox.refuses(COLLECT, &["another suitecut is writing this store"]);
    sandbox.shell("rm hold");
    assert!(first.wait().unwrap().success());
}
