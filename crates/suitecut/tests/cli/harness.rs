//! How this program counts a test whose tool is missing.

use std::process::Command;

use crate::support::{Run, Sandbox, assert_has};

const NEEDS_BASH: &str = "help::bash_completes_a_flag";

/// This program, for that one test, with only the sandbox on the PATH.
fn command(sandbox: &Sandbox) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", NEEDS_BASH]).env("PATH", sandbox.root()).env_remove("SUITECUT_REQUIRE_TOOLS");
    command
}

#[test]
fn a_test_without_its_tool_is_ignored_with_the_reason() {
    let run = Run::of(&mut command(&Sandbox::new())).expect_code(0);
    assert_has(&run.stdout, &["ignored (needs bash)", "0 passed; 0 failed; 1 ignored"]);
}

#[test]
fn a_test_without_its_tool_fails_if_it_has_to_run() {
    let sandbox = Sandbox::new();
    for command in [command(&sandbox).env("SUITECUT_REQUIRE_TOOLS", "1"), command(&sandbox).arg("--ignored")] {
        assert_has(&Run::of(command).expect_code(101).stdout, &["needs bash", "0 passed; 1 failed"]);
    }
}

#[test]
fn a_test_is_listed_as_ignored_until_its_tool_is_installed() {
    let sandbox = Sandbox::new();
    let ignored = || Run::of(command(&sandbox).args(["--list", "--ignored"])).expect_code(0).stdout;
    assert_has(&ignored(), &[NEEDS_BASH]);
    sandbox.write("bash", "").shell("chmod +x bash");
    assert_eq!(ignored(), "");
}
