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
fn a_config_for_a_build_by_hand_keeps_working_and_is_told_of_our_own() {
    if require(&["cmake", "make"]) {
        let sandbox = Sandbox::with_fixture("runners/ctest");
        sandbox.write("suitecut.toml", "[runner]\nkind = 'ctest'\nfolder = 'out'\n").shell("cmake -B out");
        assert_has(&sandbox.ok("init"), &["lacks the flag --coverage", "system = \"cmake\""]);
        sandbox.refuses("collect", &["--coverage"]);

        sandbox.shell("cmake -B out -DCMAKE_C_FLAGS=--coverage");
        sandbox.ok("collect");
        assert_eq!(sandbox.json("show")["tests"]["one"]["outcome"], "passed");
        assert!(!sandbox.path(".suitecut/build").exists());
    }
}
