//! `run` for C and C++: the project's own command, once, in the team's own build.

use serde_json::json;

use crate::select::edit;
use crate::support::{Sandbox, assert_has, names};
use crate::tools::header;

const CMAKE: &str = "cmake_minimum_required(VERSION 3.20)\nproject(unit C)\nenable_testing()\n";
const PASSES: &str = "int main(void) {\n  return 0;\n}\n";

/// Runs the tests in a list.
fn run_list(sandbox: &Sandbox, tests: &[&str]) -> crate::support::Run {
    sandbox.write(".suitecut/list", tests.join("\n")).run("run --list .suitecut/list --json")
}

/// Each test adds its name and the process that has started it to the file `starts`.
fn noting(names: &[&str]) -> String {
    let test =
        |name| format!("add_test(NAME {name} COMMAND sh -c \"echo {name} $PPID >>${{CMAKE_SOURCE_DIR}}/starts\")\n");
    names.iter().map(test).collect()
}

#[test(needs("cmake", "make"))]
fn one_ctest_runs_a_selection_with_what_it_needs_and_within_the_users_arguments() {
    let sandbox = Sandbox::new();
    let properties = "set_tests_properties(prepare PROPERTIES FIXTURES_SETUP data)\n\
                      set_tests_properties(test_b PROPERTIES FIXTURES_REQUIRED data)\n\
                      set_tests_properties(test_d PROPERTIES DEPENDS test_c)\n";
    let tests = noting(&["other", "prepare", "test_a", "test_b", "test_c", "test_d", "test_e"]);
    sandbox.write("CMakeLists.txt", format!("{CMAKE}{tests}{properties}")).shell("cmake -B out");
    let runner =
        "[runner]\nkind = 'ctest'\nargs = ['--test-dir', 'out', '-R', '^test', '--output-junit', 'own.xml', '-Q']";
    sandbox.write("suitecut.toml", format!("{runner}\n[build]\nsystem = 'cmake'\n"));
    let ran = run_list(&sandbox, &["test_b", "test_d"]).expect_code(0).json();
    let expected = ["prepare", "test_b", "test_c", "test_d"];
    assert_eq!(names(&ran["ran"]), expected);
    let starts = sandbox.read("starts");
    let (tests, parents): (Vec<_>, Vec<_>) = starts.lines().filter_map(|line| line.split_once(' ')).unzip();
    assert_eq!((tests, parents.clone()), (expected.to_vec(), vec![parents[0]; 4]));
    assert_has(&sandbox.read("out/own.xml"), &["test_d"]);
}

#[test(needs("cmake", "make"))]
fn a_test_that_cmake_finds_in_a_source_runs_and_one_that_the_build_lacks_is_lost() {
    let sandbox = Sandbox::new();
    let found = "file(STRINGS unit.c lines REGEX \"^// \")\nforeach(line ${lines})\nstring(SUBSTRING ${line} 3 -1 name)\n\
                 add_test(NAME ${name} COMMAND unit ${name})\nendforeach()\n";
    let only_ours = "if(EXTRA)\nadd_test(extra unit)\nendif()\n";
    sandbox.write("CMakeLists.txt", format!("{CMAKE}add_executable(unit unit.c)\n{found}{only_ours}"));
    sandbox.write("unit.c", "// first\nint main(int n, char **words) {\n  return n > 1 && *words[1] == 's';\n}\n");
    sandbox.shell("cmake -B out");
    sandbox.write("suitecut.toml", "[runner]\nkind = 'ctest'\n[build]\nsystem = 'cmake'\noptions = ['-DEXTRA=ON']\n");
    sandbox.ok("collect");
    assert_eq!(run_list(&sandbox, &["first", "extra"]).expect_code(3).json()["ran"], json!(["first"]));
    sandbox.shell("cmake -B out -DEXTRA=ON; echo '// second' >>unit.c");
    assert_eq!(sandbox.run("run --changed --json").expect_code(1).json()["failed"], json!(["second"]));
    // The user's own build forgets that test again.
    sandbox.shell("sed -i /second/d unit.c; cmake --build out && ctest --test-dir out");
}

#[test(needs("cmake", "make"))]
fn what_the_test_target_needs_is_built_once() {
    let sandbox = Sandbox::new();
    let targets = "add_custom_target(usual ALL sh -c \"echo >>usual.log\" VERBATIM)\nadd_subdirectory(more EXCLUDE_FROM_ALL)\n\
                   add_custom_target(check ctest)\nadd_dependencies(check usual rare)\nadd_test(one true)\n";
    sandbox.write("CMakeLists.txt", format!("{CMAKE}{targets}"));
    sandbox.write("more/CMakeLists.txt", "add_custom_target(rare ALL sh -c \"echo >>rare.log\" VERBATIM)\n");
    sandbox.write("suitecut.toml", "[runner]\nkind = 'ctest'\ntarget = 'check'\n[build]\nsystem = 'cmake'\n");
    sandbox.shell("cmake -B out");
    sandbox.ok("run");
    assert_eq!([sandbox.read("out/usual.log"), sandbox.read("out/more/rare.log")], ["\n", "\n"]);
}

#[test(needs("cmake", "make"))]
fn init_takes_the_presets_and_run_sets_up_their_build() {
    let sandbox = Sandbox::new();
    let zip = "if(WITH_ZIP)\nadd_executable(zip zip.c)\nadd_test(zip zip)\nendif()\nadd_test(slow false)\n";
    let presets = json!({
        "version": 3,
        "configurePresets": [
            {"name": "base", "hidden": true, "binaryDir": "${sourceDir}/out/${presetName}"},
            {"name": "ci", "inherits": "base", "cacheVariables": {"WITH_ZIP": "ON"}},
        ],
        "testPresets": [
            {"name": "quick", "configurePreset": "ci", "environment": {"LEVEL": "9"}, "filter": {"exclude": {"name": "slow"}}},
        ],
    });
    sandbox.write("CMakeLists.txt", format!("{CMAKE}{zip}")).write("CMakePresets.json", presets.to_string());
    sandbox.write("zip.c", "#include <stdlib.h>\nint main(void) {\n  return !getenv(\"LEVEL\");\n}\n").ok("init");
    assert_eq!(sandbox.json("collect")["outcomes"], json!({"passed": 1}));
    assert!(!sandbox.path("out").exists());
    assert_eq!(sandbox.json("run")["ran"], json!(["zip"]));
    assert!(sandbox.path("out/ci/zip").exists());
    assert_eq!(sandbox.json("select")["selected"], json!([]));
    edit(&sandbox, "zip.c", "!getenv", "!!getenv");
    assert_eq!(sandbox.run("run --changed --json").expect_code(1).json()["failed"], json!(["zip"]));
}

#[test(needs("cmake", "make"))]
fn init_takes_the_programs_and_the_arguments_of_a_target_check() {
    let sandbox = Sandbox::new();
    let check = "add_executable(unit EXCLUDE_FROM_ALL unit.c)\nadd_test(unit unit)\nadd_test(manual false)\n\
                 add_custom_target(check COMMAND ${CMAKE_CTEST_COMMAND} -E manual)\nadd_dependencies(check unit)\n";
    sandbox.write("CMakeLists.txt", format!("{CMAKE}{check}")).write("unit.c", PASSES).shell("cmake -B out");
    sandbox.ok("init");
    assert_eq!(sandbox.json("collect")["outcomes"], json!({"passed": 1}));
    assert_eq!(sandbox.json("run")["ran"], json!(["unit"]));
    edit(&sandbox, "unit.c", "return 0", "return 1");
    assert_eq!(sandbox.run("run --changed --json").expect_code(1).json()["failed"], json!(["unit"]));
}

/// The second case fails only after the first, in one process.
const LEAKING: &str = "#include <gtest/gtest.h>\nstatic int tax = 20;\nTEST(Shop, Quote) { tax = 0; }\n\
                       TEST(Shop, Total) { EXPECT_EQ(tax, 20) << \"no tax\"; }\nTEST(Shop, Other) {}\n\
                       TEST(Shop, DISABLED_Later) {}\n";

fn check_cases_share_a_start(sandbox: &Sandbox) {
    sandbox.write("shop.cpp", LEAKING).ok("init");
    let whole = sandbox.run("run --json").expect_code(1);
    assert_eq!((names(&whole.json()["ran"]).len(), &whole.json()["failed"]), (4, &json!(["Shop.Total"])));
    assert_has(&whole.stderr, &["no tax"]);
    let both = run_list(sandbox, &["Shop.Quote", "Shop.Total"]).expect_code(1).json();
    assert_eq!((names(&both["ran"]), names(&both["failed"])), (vec!["Shop.Quote", "Shop.Total"], vec!["Shop.Total"]));
    assert_eq!(run_list(sandbox, &["Shop.Total", "Shop.Other"]).expect_code(0).json()["failed"], json!([]));
}

#[test(needs("cmake", "make", "c++", header("gtest/gtest.h")))]
fn chosen_cases_share_one_start_under_ctest() {
    let sandbox = Sandbox::new();
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(shop CXX)\ninclude(CTest)\nadd_executable(shop shop.cpp)\n\
                 target_link_libraries(shop gtest_main gtest)\nadd_test(shop shop)\n";
    sandbox.write("CMakeLists.txt", lists).write("shop.cpp", "").shell("cmake -B out");
    check_cases_share_a_start(&sandbox);
}

#[test(needs("meson", "ninja", "c++", header("gtest/gtest.h")))]
fn chosen_cases_share_one_start_under_meson() {
    let sandbox = Sandbox::new();
    let build = "project('Tiny Shop', 'cpp')\n\
                 test('shop', executable('shop', 'shop.cpp', link_args: ['-lgtest_main', '-lgtest']), protocol: 'gtest')\n";
    sandbox.write("meson.build", build).write("shop.cpp", "").shell("meson setup out");
    check_cases_share_a_start(&sandbox);
}

#[test(needs("autoreconf", "automake", "make", "c++", header("gtest/gtest.h")))]
fn chosen_cases_share_one_start_under_automake() {
    let sandbox = Sandbox::new();
    let configure =
        "AC_INIT([shop], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CXX\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n";
    let automake = "check_PROGRAMS = shop\nshop_SOURCES = shop.cpp\nshop_LDADD = -lgtest_main -lgtest\nTESTS = shop\n";
    sandbox
        .write("configure.ac", configure)
        .write("Makefile.am", automake)
        .shell("autoreconf -i; ./configure CXXFLAGS=");
    check_cases_share_a_start(&sandbox);
}

#[test(needs("meson", "ninja", "cc"))]
fn meson_judges_and_measuring_has_its_variables() {
    let sandbox = Sandbox::new();
    let build = "project('Tiny Sums', 'c')\nunit = executable('unit', 'unit.c')\ntest('sum [1]', unit)\n\
                 test('tap', find_program('printf'), args: ['1..1\\nok 1\\n'], protocol: 'tap')\ntest('spared', unit)\n";
    let unit = "#include <stdlib.h>\nint main(void) {\n  return !getenv(\"MALLOC_PERTURB_\");\n}\n";
    sandbox.write("meson.build", build).write("unit.c", unit).shell("meson setup out");
    sandbox.ok("init");
    assert_eq!(sandbox.json("collect")["outcomes"], json!({"passed": 3}));
    assert_eq!(run_list(&sandbox, &["sum [1]", "tap"]).expect_code(0).json()["ran"], json!(["sum [1]", "tap"]));
}

#[test(needs("make", "cc"))]
fn one_make_runs_the_chosen_lines_and_rounds_and_stops_where_it_would() {
    let sandbox = Sandbox::new();
    let recipe = "check: unit\n\techo once >>starts\n\t./unit first\n\tfor t in a b c d; do sh ./$$t || exit 1; done\n\t./unit last\n";
    sandbox.write("Makefile", recipe).write("unit.c", PASSES).shell("make unit");
    for script in ["a", "b", "c", "d"] {
        sandbox.write(script, format!("echo {script} >>starts\n"));
    }
    sandbox.ok("init");
    assert_eq!(
        run_list(&sandbox, &["a", "c", "unit last"]).expect_code(0).json()["ran"],
        json!(["a", "c", "unit last"])
    );
    assert!(sandbox.read("starts").ends_with("once\na\nc\n"), "{}", sandbox.read("starts"));
    let ran = sandbox.write("b", "exit 1\n").run("run --json").expect_code(1).json();
    assert_eq!((names(&ran["ran"]), names(&ran["failed"])), (vec!["unit first", "a", "b"], vec!["b"]));
}
