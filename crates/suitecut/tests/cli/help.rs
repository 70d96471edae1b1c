//! `--help`, the completions and the man pages.

use crate::support::{BINARY, Sandbox, assert_has};

fn commands(sandbox: &Sandbox) -> Vec<String> {
    let help = sandbox.ok("--help");
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    listed.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help").map(String::from).collect()
}

#[test]
fn every_command_has_examples_and_a_man_page() {
    let sandbox = Sandbox::new();
    sandbox.ok("man -o pages");
    assert!(commands(&sandbox).contains(&"redundant".into()));
    for command in commands(&sandbox) {
        assert_has(&sandbox.ok(&format!("{command} --help")), &["Examples:", &format!("suitecut {command}")]);
        assert_has(&sandbox.read(&format!("pages/suitecut-{command}.1")), &[".TH", "Examples:"]);
    }
    assert_has(&sandbox.ok("man"), &[".TH suitecut 1", "Exit codes"]);
}

#[test(needs("bash"))]
fn bash_completes_a_flag() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "try.bash",
        "source <(\"$1\" completions bash); COMP_WORDS=(suitecut redundant --subs); COMP_CWORD=2\n\
         _suitecut suitecut --subs redundant; echo \"${COMPREPLY[@]}\"",
    );
    assert_eq!(sandbox.shell(&format!("bash try.bash '{BINARY}'")), "--subsumed\n");
}
