//! `suitecut init`. The module `runners` follows its advice for each runner.

use serde_json::json;

use crate::select::edit;
use crate::support::{Sandbox, assert_has};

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

#[test(needs("cmake", "make"))]
fn a_config_for_a_build_by_hand_keeps_working_and_is_told_of_our_own() {
    let sandbox = Sandbox::with_fixture("runners/ctest");
    sandbox.write("suitecut.toml", "[runner]\nkind = 'ctest'\nfolder = 'out'\n").shell("cmake -B out");
    assert_has(&sandbox.ok("init"), &["lacks the flag --coverage", "system = \"cmake\""]);
    sandbox.refuses("collect", &["--coverage"]);

    sandbox.shell("cmake -B out -DCMAKE_C_FLAGS=--coverage");
    sandbox.ok("collect");
    assert_eq!(sandbox.json("show")["tests"]["one"]["outcome"], "passed");
    assert!(!sandbox.path(".suitecut/build").exists());
}

const LIBRARY: &str = "cmake_minimum_required(VERSION 3.14)\nproject(half C)\nadd_library(half half.c)\n";

/// A library at the top, whose test is `test/check.c`.
fn library() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("half.c", "int half(int n) {\n  return n / 2;\n}\n");
    sandbox.write("test/check.c", "int half(int);\nint main(void) {\n  return half(4) != 2;\n}\n");
    sandbox
}

/// `init` takes this runner, and an edit to the library then fails its only test.
fn check_library(sandbox: &Sandbox, runner: &str, test: &str) {
    assert_eq!(sandbox.json("init")["runner"], runner);
    sandbox.ok("collect");
    assert!(sandbox.json("show")["tests"][test]["lines"]["half.c"]["2"].is_number(), "{}", sandbox.ok("show"));
    assert_eq!(sandbox.json("select")["selected"], json!([]));
    edit(sandbox, "half.c", "n / 2", "n / 4");
    assert_eq!(sandbox.run("run --changed --json").expect_code(1).json()["failed"], json!([test]));
}

#[test(needs("make", "cc"))]
fn a_build_system_without_tests_yields_to_one_that_has_them() {
    let sandbox = library();
    sandbox.write("CMakeLists.txt", LIBRARY);
    sandbox.write("meson.build", "project('half', 'c')\nlibrary('half', 'half.c')\n");
    sandbox.write("Makefile", "check:\n\t$(CC) half.c test/check.c -o unit\n\t./unit\n");
    check_library(&sandbox, "make", "unit");
}

#[test(needs("cmake", "make"))]
fn only_the_word_gtest_names_googletest() {
    for (linked, runner) in [("regtest", "ctest"), ("GTest::gtest", "googletest"), ("-lgtest", "googletest")] {
        let sandbox = library();
        sandbox.write("CMakeLists.txt", format!("{LIBRARY}enable_testing()\ntarget_link_libraries(half {linked})\n"));
        assert_eq!(sandbox.json("init")["runner"], runner);
    }
}

#[test(needs("cmake", "make"))]
fn a_cmake_project_in_a_folder_reaches_the_sources_above_it() {
    let sandbox = library();
    let lists = "cmake_minimum_required(VERSION 3.14)\nproject(unit C)\nadd_subdirectory(.. half)\n\
                 add_executable(unit check.c)\ntarget_link_libraries(unit half)\n\
                 enable_testing()\nadd_test(unit unit)\n";
    sandbox.write("CMakeLists.txt", LIBRARY).write("test/CMakeLists.txt", lists).shell("cmake -S test -B out");
    check_library(&sandbox, "ctest", "unit");
    assert!(sandbox.path("out/unit").exists(), "`run` uses the user's build");

    edit(&sandbox, "suitecut.toml", "source = \"test\"", "source = \"../test\"");
    sandbox.refuses("collect", &["`source` under [build]", "no folder inside the project"]);
}

fn check_in_a_folder(runner: &str, files: &[(&str, &str)]) {
    let sandbox = library();
    for (name, text) in files {
        sandbox.write(&format!("test/{name}"), text);
    }
    check_library(&sandbox, runner, "unit");
}

#[test(needs("meson", "ninja", "cc"))]
fn a_meson_project_can_lie_in_a_folder_too() {
    let meson = "project('unit', 'c')\ntest('unit', executable('unit', 'check.c', '../half.c'))\n";
    check_in_a_folder("meson", &[("meson.build", meson)]);
}

#[test(needs("make", "cc"))]
fn a_makefile_can_lie_in_a_folder_too() {
    check_in_a_folder("make", &[("Makefile", "check:\n\t$(CC) ../half.c check.c -o unit\n\t./unit\n")]);
}

#[test(needs("autoreconf", "automake", "make", "cc"))]
fn an_automake_project_can_lie_in_a_folder_too() {
    let automake = "check_PROGRAMS = unit\nunit_SOURCES = check.c ../half.c\nTESTS = unit\n";
    let configure = "AC_INIT([unit], [1])\nAM_INIT_AUTOMAKE([foreign subdir-objects no-dependencies])\nAC_PROG_CC\n\
                     AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n";
    check_in_a_folder("automake", &[("Makefile.am", automake), ("configure.ac", configure)]);
}

#[test(needs("cmake", "make"))]
fn programs_that_are_named_for_tests_are_the_suite_of_a_build_that_lists_none() {
    let sandbox = library();
    let lists = "cmake_minimum_required(VERSION 3.14)\nproject(unit C)\n\
                 add_executable(half_test check.c ../half.c)\nadd_executable(latest check.c ../half.c)\n";
    sandbox.write("test/CMakeLists.txt", lists);
    check_library(&sandbox, "ctest", "half_test");
}
