//! `suitecut init`. The module `runners` follows its advice for each runner.

use crate::support::{Sandbox, assert_has, require};

#[test]
fn a_folder_without_a_known_runner_is_told_how_to_list_commands() {
    let sandbox = Sandbox::new();
    sandbox.refuses("init", &["no sign of automake", "tests.tsv"]);
    assert_eq!(sandbox.write("tests.tsv", "a\ttrue\n").json("init")["runner"], "commands");
}

#[test]
fn a_config_is_kept_unless_forced_and_its_slips_are_named() {
    let sandbox = Sandbox::new();
    sandbox.write("tests.tsv", "a\ttrue\n").write("suitecut.toml", "[runner]\nkind = 'commands'\ntest = 'tests.tsv'\n");
    sandbox.refuses("init", &["suitecut.toml:3", "Did you mean `tests`?"]);
    assert_eq!(sandbox.json("init --force")["written"], true);
    assert_has(&sandbox.ok("init"), &["Kept suitecut.toml", "suitecut collect"]);
}

#[test]
fn a_build_without_coverage_gets_the_command_that_adds_it_to_its_own_flags() {
    if require(&["cmake", "make"]) {
        let sandbox = Sandbox::with_fixture("runners/ctest");
        sandbox.shell("cmake -B out -DCMAKE_C_FLAGS=-Wall");
        assert_has(&sandbox.ok("init"), &["lacks the flag --coverage", "-B out", "'-Wall -O0 -g --coverage'"]);
        sandbox.refuses("collect", &["--coverage"]);
    }
}
