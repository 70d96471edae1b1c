//! `select` for C and C++, where it compiles single sources by the plan in the store.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use crate::select::{edit, selected_by};
use crate::support::{Run, Sandbox, assert_has, names};
use crate::tools::header;

const HEAD: &str = "cmake_minimum_required(VERSION 3.14)\nproject(shop C CXX)\nenable_testing()\n";
const MAIN: &str = "int add(int), negate(int);\nint main(int count, char **words) {\n  \
                    return words[1][0] == 'a' ? add(1) != 3 : negate(1) != -1;\n}\n";
const CALC: &str =
    "#include \"step.h\"\nint add(int n) {\n  return n + STEP;\n}\nint negate(int n) {\n  return -n;\n}\n";

/// A shared library behind links, with a generated header. `starter` goes before each test's command.
fn library(more: &str, starter: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let lists = format!(
        "{HEAD}configure_file(step.h.in step.h)\nadd_library(calc SHARED calc.c)\n\
         target_include_directories(calc PRIVATE ${{CMAKE_BINARY_DIR}})\n\
         set_target_properties(calc PROPERTIES VERSION 1.2 SOVERSION 1)\n\
         add_executable(app main.c)\ntarget_link_libraries(app calc)\n{more}\n\
         foreach(name add negate)\nadd_test(NAME ${{name}} COMMAND {starter} $<TARGET_FILE:app> ${{name}})\nendforeach()\n"
    );
    sandbox.write("CMakeLists.txt", lists).write("step.h.in", "#define STEP 2\n");
    sandbox.write("calc.c", CALC).write("main.c", MAIN).write("README", "").ok("init");
    sandbox
}

fn measured(sandbox: Sandbox) -> Sandbox {
    sandbox.ok("collect");
    sandbox
}

#[test(needs("cmake", "make"))]
fn a_checkout_at_another_path_needs_no_build_until_its_build_files_change() {
    let first = measured(library("add_test(NAME script COMMAND grep -q add ${CMAKE_SOURCE_DIR}/main.c)", ""));
    let clone = Sandbox::new();
    clone.shell(&format!("cp -R {}/. .; rm -r .suitecut/build", first.root().display()));
    assert_eq!(selected_by(&clone, "README", "", "News."), "");
    assert_eq!(selected_by(&clone, "calc.c", "-n", "n"), "negate");
    assert!(!clone.path(".suitecut/build").exists());
    assert_eq!(selected_by(&clone, "step.h.in", "2", "3"), "add");
}

#[test(needs("cmake", "make"))]
fn a_source_that_cmake_searches_takes_the_build_only_if_the_lines_that_it_finds_change() {
    let searches = "file(STRINGS calc.c found REGEX \"^// [0-9]\")\nstring(SUBSTRING \"${found}\" 3 1 digit)\n\
                    target_compile_definitions(calc PRIVATE BIAS=${digit})";
    let sandbox = library(searches, "");
    edit(&sandbox, "calc.c", "int add(int n) {\n  return n", "// 0\nint add(int n) {\n  return BIAS + n");
    let sandbox = measured(sandbox);
    sandbox.shell("rm -r .suitecut/build");
    assert_eq!(selected_by(&sandbox, "calc.c", "-n", "n"), "negate");
    assert!(!sandbox.path(".suitecut/build").exists());
    assert_eq!(selected_by(&sandbox, "calc.c", "// 0", "// 1"), "add");
}

#[test(needs("cmake", "make", "valgrind"))]
fn a_library_is_judged_by_its_objects_under_valgrind() {
    assert_eq!(selected_by(&measured(library("", "valgrind -q")), "calc.c", "-n", "n"), "negate");
}

#[test(needs("cmake", "make"))]
fn the_plan_holds_no_secret_and_serves_only_a_job_that_knows_them() {
    let sandbox = library("target_compile_definitions(calc PRIVATE KEY=$ENV{SHOP_KEY})", "");
    let with_key = |arguments: &str| Run::of(sandbox.command(arguments).env("SHOP_KEY", "k3y0f7he5hop")).expect_code(0);
    with_key("collect");
    let connection = rusqlite::Connection::open(sandbox.path(".suitecut/suite.db")).unwrap();
    let fact: Vec<u8> =
        connection.query_row("SELECT value FROM meta WHERE key = 'build plan'", [], |row| row.get(0)).unwrap();
    let packed = serde_json::from_slice::<serde_json::Value>(&zstd::decode_all(&*fact).unwrap()).unwrap()["concealed"]
        .as_str()
        .unwrap()
        .to_owned();
    let plan = String::from_utf8(zstd::decode_all(&*BASE64_STANDARD.decode(packed).unwrap()).unwrap()).unwrap();
    sandbox.shell("rm -r .suitecut/build");
    assert!(plan.contains("-DKEY=<$SHOP_KEY:") && !plan.contains("k3y0f7he5hop"), "{plan}");

    edit(&sandbox, "calc.c", "-n", "n");
    assert_eq!(with_key("select --json").json()["selected"], json!(["negate"]));
    assert!(!sandbox.path(".suitecut/build").exists());
}

#[test(needs("cmake", "make"))]
fn a_run_selects_all_where_comparing_costs_more_than_the_suite() {
    let sandbox = measured(library("execute_process(COMMAND sleep 1)", ""));
    edit(&sandbox, "step.h.in", "2", "1 + 1");
    assert_has(&sandbox.ok("run --changed"), &["would take about", "more than it can save"]);
    sandbox.shell("cmake -B out -DLEFT_OVER=1");
    assert_has(&sandbox.ok("run --changed"), &["the option", "is not as in the measured build"]);
}

/// What `replay --check` says of a commit that edits `negate`.
fn replayed_edit(sandbox: &Sandbox) -> serde_json::Value {
    let commit = "git add . && git -c user.name=t -c user.email=t@example.com commit -qm edit";
    sandbox.shell(&format!("git init -q && {commit}"));
    edit(sandbox, "calc.c", "-n", "-n * n");
    sandbox.shell(commit);
    sandbox.json("replay --commits 1 --check")["commits"][0].take()
}

#[test(needs("git", "cmake", "make"))]
fn an_edit_that_is_too_slow_to_compile_counts_as_code_in_a_replay() {
    let sandbox = library("", "");
    let ballast: String = (0..3000).map(|n| format!("int shift{n}(int n) {{ return n + {n}; }}\n")).collect();
    let replayed = replayed_edit(sandbox.write("calc.c", format!("{CALC}{ballast}")));
    assert_has(&replayed.to_string(), &["more than it can save"]);
    assert_eq!(replayed["cause"], "code");
}

#[test(needs("git", "cmake", "make"))]
fn a_confined_replay_compiles_by_the_plan() {
    // The whole build would cost too much here, and would make the cause a build file.
    let replayed = replayed_edit(&library("execute_process(COMMAND sleep 1)", ""));
    assert_eq!(replayed["cause"], "code", "{replayed}");
}

#[test(needs("cmake", "make"))]
fn code_that_only_the_teams_flags_turn_on_counts() {
    let sandbox = library("target_compile_options(calc PRIVATE -O2)", "");
    edit(&sandbox, "calc.c", "  return -n;", "#ifdef __OPTIMIZE__\n  n *= 1;\n#endif\n  return -n;");
    assert_eq!(selected_by(&measured(sandbox), "calc.c", "*= 1", "*= 2"), "add negate");
}

#[test(needs("cmake", "make"))]
fn a_program_that_may_open_no_file_is_measured() {
    let sandbox = library("", "");
    edit(&sandbox, "main.c", "  return", "  setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});\n  return");
    edit(&sandbox, "main.c", "int add", "#include <sys/resource.h>\nint add");
    assert_eq!(selected_by(&measured(sandbox), "calc.c", "-n", "n"), "negate");
}

#[test(needs("cmake", "make", "g++"))]
fn an_edit_that_changes_other_statements_selects_their_tests() {
    let sandbox = Sandbox::new();
    let tests = "add_test(NAME usual COMMAND app)\nadd_test(NAME rare COMMAND app rare)\n";
    sandbox.write("CMakeLists.txt", format!("{HEAD}add_executable(app main.cpp)\n{tests}"));
    sandbox.write(
        "main.cpp",
        "#define FAIL(n) n = 0; copies++\nint copies;\nstruct Cart {\n  Cart() {}\n  Cart(const Cart &) { copies++; }\n};\n\
         Cart fill(int n) {\n  Cart cart;\n  if (n > 1) {\n    n = 1;\n  }\n  if (n > 1)\n    n = 2;\n  return cart;\n}\n\
         int main(int count, char **) {\n  fill(count);\n  return copies;\n}\n",
    );
    sandbox.ok("init");
    let sandbox = measured(sandbox);
    assert_eq!(selected_by(&sandbox, "main.cpp", "n = 1;", "n = 0;"), "rare");
    assert_eq!(selected_by(&sandbox, "main.cpp", "n = 1;", "return Cart();"), "rare usual");
    assert_eq!(selected_by(&sandbox, "main.cpp", "n = 2;", "FAIL(n);"), "rare usual");
}

#[test(needs("cmake", "make", header("gtest/gtest.h")))]
fn a_new_case_selects_itself_and_the_tests_that_run_every_case() {
    let sandbox = Sandbox::new();
    let tests = "add_test(NAME unit COMMAND unit)\nadd_test(NAME group COMMAND unit --gtest_filter=Add.*)\n";
    let program = "find_package(GTest)\nadd_executable(unit unit.cpp)\ntarget_link_libraries(unit GTest::gtest_main)\n";
    sandbox.write("CMakeLists.txt", format!("{HEAD}{program}{tests}"));
    let cases = "TEST(Add, One) {\n  EXPECT_TRUE(1);\n}\n\nTEST(Add, Two) {\n  EXPECT_TRUE(2);\n}\n";
    sandbox.write("unit.cpp", format!("#include <gtest/gtest.h>\n\n{cases}")).ok("init");
    let sandbox = measured(sandbox);
    edit(&sandbox, "unit.cpp", "TEST(Add, Two)", "TEST(Add, New) {\n  EXPECT_TRUE(\"}\" == 0);\n}\n\nTEST(Add, Two)");
    assert_eq!(names(&sandbox.json("select")["selected"]), ["Add.New", "group"]);
    assert_eq!(names(&sandbox.run("run --changed --json").expect_code(1).json()["failed"]), ["Add.New", "group"]);
}

#[test(needs("cmake", "make"))]
fn a_new_row_in_a_table_of_tests_selects_itself_and_the_test_that_runs_every_row() {
    let sandbox = Sandbox::new();
    let tests = "foreach(name first second)\nadd_test(NAME ${name} COMMAND unit ${name})\nendforeach()\n";
    sandbox.write(
        "CMakeLists.txt",
        format!("{HEAD}add_executable(unit test/unit.c)\n{tests}add_test(NAME all COMMAND unit)\n"),
    );
    sandbox.write(
        "test/unit.c",
        "#include <string.h>\nint one(void) { return 0; }\nint two(void) { return 0; }\n\
         struct { char *name; int (*run)(void); } rows[] = {\n  {\"first\", one},\n  {\"second\", two},\n};\n\
         int main(int count, char **words) {\n  int failed = 0;\n  for (int at = 0; at < sizeof rows / sizeof *rows; at++)\n    \
         if (count < 2 || !strcmp(words[1], rows[at].name)) failed |= rows[at].run();\n  return failed;\n}\n",
    );
    sandbox.ok("init");
    let sandbox = measured(sandbox);
    edit(&sandbox, "test/unit.c", "struct {", "int three(void) { return 1; }\nstruct {");
    edit(&sandbox, "test/unit.c", "  {\"second", "  {\"third\", three},\n  {\"second");
    assert_eq!(selected_by(&sandbox, "CMakeLists.txt", "first second", "first second third"), "all third");
}
