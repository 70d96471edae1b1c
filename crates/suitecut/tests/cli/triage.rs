//! `suitecut triage`, with real runners.

use serde_json::{Value, json};

use crate::select::edit;
use crate::support::{Run, Sandbox, assert_has, names, repository};
use crate::tools::{header, npm_package, pytest, rust};

const SHOP: &str = "\
RATE = 20


def total(price):
    return price + price * RATE // 100


def label(name):
    return name.strip().title()


def is_adult(age):
    return age >= 18


def first(items):
    return items[1]
";

const TESTS: &str = "\
import os, pathlib, pytest, shop

@pytest.mark.parametrize('price', [100, 200, 300])
def test_total(price):
    assert shop.total(price) == price * 1.2

@pytest.mark.parametrize('name', ['ann', ' ann '])
def test_label(name):
    assert shop.label(name) == 'Ann'

def test_receipt():
    assert (shop.label('bo'), shop.total(10)) == ('Bo', 12)

def test_adult():
    assert shop.is_adult(18) and not shop.is_adult(17)

def test_data():
    assert pathlib.Path('limit.txt').read_text() == '5'
";

fn shop(more_tests: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("shop.py", SHOP).write("test_shop.py", format!("{TESTS}\n{more_tests}")).write("limit.txt", "5");
    sandbox.write("suitecut.toml", "[runner]\nkind = 'pytest'\n").write(".gitignore", "__pycache__\n");
    sandbox.shell("git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm first");
    sandbox.ok("collect");
    sandbox
}

/// Two faults, and two harmless edits.
fn break_shop(sandbox: &Sandbox) {
    edit(sandbox, "shop.py", "RATE = 20", "RATE = 10 + 10");
    edit(sandbox, "shop.py", "price + price", "price - price");
    edit(sandbox, "shop.py", ".title()", ".upper()");
    edit(sandbox, "shop.py", "age >= 18", "18 <= age");
}

/// For each group: its basis, its number of tests, and the places of its confirmed suspects.
fn outline(triage: &Value) -> Vec<String> {
    let group = |group: &Value| {
        let confirmed = group["suspects"].as_array().unwrap().iter().filter(|it| it["confirmed"] == true);
        let mut places =
            Vec::from_iter(confirmed.map(|it| format!(" {}:{}", it["file"].as_str().unwrap(), it["line"])));
        places.sort();
        format!("{} {}{}", group["basis"].as_str().unwrap(), names(&group["tests"]).len(), places.concat())
    };
    triage["groups"].as_array().unwrap().iter().map(group).collect()
}

fn run_and_triage(sandbox: &Sandbox) -> Value {
    sandbox.run("run").expect_code(1);
    sandbox.json("triage")
}

const TWO_CAUSES: [&str; 3] =
    ["taken_back 3 shop.py:5", "taken_back 2 shop.py:9", "taken_back_with_others 1 shop.py:5 shop.py:9"];

#[test(needs(pytest(), "git"))]
fn each_cause_is_confirmed_on_a_copy_and_shown_with_its_example() {
    let sandbox = shop("");
    sandbox.refuses("triage", &["suitecut run", "--junit"]);
    sandbox.ok("run");
    assert_eq!(sandbox.json("triage")["groups"], json!([]));

    break_shop(&sandbox);
    assert_has(&sandbox.run("run --changed").expect_code(1).stdout, &["Next: suitecut triage"]);
    let state = || sandbox.shell("git status --short; stat -c %y shop.py; cat shop.py");
    let before = state();
    let triage = sandbox.json("triage");
    assert_eq!((outline(&triage), state()), (TWO_CAUSES.map(String::from).into(), before));
    assert!(triage["runs"].as_u64() <= Some(6), "{triage}");

    let text = sandbox.ok("triage --markdown causes.md");
    let parts =
        ["Without this hunk, 3 tests pass", "+    return price - price", "AssertionError", "suitecut run --test"];
    [&text, &sandbox.read("causes.md")].into_iter().for_each(|text| assert_has(text, &parts));
    let rerun = text.lines().find_map(|line| line.trim().strip_prefix("Rerun it: suitecut ")).unwrap();
    assert_eq!(names(&sandbox.run(&format!("{rerun} --json")).expect_code(1).json()["ran"]).len(), 1);
    assert_eq!(outline(&sandbox.json("triage")), TWO_CAUSES);
    sandbox.refuses("run --test test_shop.py::test_adlut", &["Did you mean `test_shop.py::test_adult`?"]);
}

#[test(needs(pytest(), "git"))]
fn a_report_an_updated_store_and_a_revision_give_the_same_causes() {
    let sandbox = shop("");
    break_shop(&sandbox);
    assert!(!sandbox.succeeds("python3 -m pytest --junitxml=report.xml"));
    assert_eq!(outline(&sandbox.json("triage --junit report.xml")), TWO_CAUSES);
    sandbox.refuses("triage --junit report.xml --markdown report.xml", &["also an input"]);

    sandbox.run("run --changed --update").expect_code(1);
    assert_eq!(outline(&sandbox.json("triage")), TWO_CAUSES);
    assert_eq!(outline(&run_and_triage(&sandbox)), TWO_CAUSES);

    sandbox.ok("collect");
    assert!(run_and_triage(&sandbox)["groups"].as_array().unwrap().iter().all(|group| group["kind"] == "before"));
    assert_eq!(outline(&sandbox.json("triage --since HEAD")), TWO_CAUSES);
}

#[test(needs(pytest(), "git"))]
fn a_test_is_flaky_only_once_it_has_passed_on_the_same_code() {
    let outside = Sandbox::new();
    let marks = outside.root().display();
    let sandbox = shop(&format!(
        "def test_once():\n    assert not os.path.exists('{marks}/once') or os.remove('{marks}/once')\n\n\
         def test_always():\n    assert not os.path.exists('{marks}/always')\n\n\
         def test_old():\n    assert shop.first([1, 2]) == 1\n"
    ));
    outside.write("once", "").write("always", "");
    let triage = run_and_triage(sandbox.write("limit.txt", "6"));
    let expected =
        ["taken_back 1 limit.txt:1", "fails_without_change 1", "passes_and_fails 1", "failed_when_measured 1"];
    assert_eq!(outline(&triage), expected);
    assert_eq!(triage["groups"][2]["example"], "test_shop.py::test_once");

    let triage = sandbox.write("limit.txt", "5").json("triage");
    assert!(names(&triage["mended"]).contains(&"test_shop.py::test_data"), "{triage}");
}

#[test(needs(pytest(), "git"))]
fn a_new_test_that_shows_an_old_fault_gets_the_line_that_a_mutant_mends() {
    let sandbox = shop("");
    let new = "import shop\n\ndef test_first():\n    assert (shop.total(0), shop.label(''), shop.first([7, 8])) == (0, '', 7)\n";
    edit(&sandbox, "shop.py", "age >= 18", "18 <= age");
    edit(&sandbox, "shop.py", "price + price * RATE // 100", "price * RATE // 100 + price");
    let triage = run_and_triage(sandbox.write("test_new.py", new));
    let suspect = &triage["groups"][0]["suspects"][0];
    assert_eq!([&suspect["line"], &suspect["confirmed"]], [&json!(17), &json!(false)], "{triage}");
    assert_eq!(suspect["repair"]["change"], "1 -> 0");
}

#[test(needs(pytest(), "git"))]
fn a_file_that_does_not_load_has_one_cause_and_a_fix_is_not_flakiness() {
    let sandbox = shop("");
    break_shop(&sandbox);
    assert!(!sandbox.succeeds("python3 -m pytest --junitxml=failed.xml"));
    edit(&sandbox, "shop.py", "items[1]", "items[1");
    assert!(!sandbox.succeeds("python3 -m pytest --junitxml=broken.xml"));
    assert_eq!(outline(&sandbox.json("triage --junit broken.xml")), ["taken_back 1 shop.py:17"]);
    assert_eq!(outline(&run_and_triage(&sandbox)), ["taken_back 1 shop.py:17"]);

    let triage = sandbox.write("shop.py", SHOP).json("triage --junit failed.xml");
    assert_eq!((&triage["groups"], names(&triage["mended"]).len()), (&json!([]), 6));
    sandbox.write("other.xml", "<testsuite><testcase classname='a' name='nope'><failure/></testcase></testsuite>");
    assert_eq!(outline(&sandbox.json("triage --junit other.xml")), ["no_such_test 1"]);
}

#[test(needs(pytest(), "git"))]
fn a_triage_that_is_stopped_says_that_its_suspects_are_not_confirmed() {
    let sandbox = shop("");
    edit(&sandbox, "shop.py", "age >= 18", "__import__('time').sleep(3)");
    sandbox.run("run").expect_code(1);
    let triage = sandbox.json("triage --time-limit 1");
    assert_eq!((outline(&triage), &triage["stopped"]), (vec!["guess 1".into()], &json!(true)));
    assert_eq!(triage["groups"][0]["suspects"][0]["line"], 13);
}

#[test(needs(pytest(), "git"))]
fn no_secret_reaches_the_answer() {
    let sandbox =
        shop("def test_key():\n    assert shop.is_adult(20), os.environ.get('KEY', '') + open('key.txt').read()\n");
    sandbox.write(".gitignore", "__pycache__\nkey.txt\n").write("key.txt", "from-an-ignored-file");
    edit(&sandbox, "shop.py", "age >= 18", "age >= 18 and age != 20");
    let run = |arguments| Run::of(sandbox.command(arguments).env("KEY", "from-a-variable"));
    assert_has(&run("run").expect_code(1).stdout, &["from-a-variable", "from-an-ignored-file"]);
    let shown = run("triage --all --markdown causes.md").expect_code(0).stdout + &sandbox.read("causes.md");
    assert!(shown.contains("AssertionError") && !shown.contains("from-a"), "{shown}");
}

#[test(needs("cc", "make"))]
fn hunks_that_only_build_together_are_taken_back_together() {
    let sandbox = Sandbox::new();
    let main = "#include <stdlib.h>\n#include \"calc.h\"\nint main(int n, char **words) {\n  int x = atoi(words[1]);\n  \
                if (x < 0)\n    return LIMIT != 9;\n  return scale(x) != 2 * x;\n}\n";
    sandbox.write("main.c", main).write("calc.c", "#include \"calc.h\"\nint scale(int x) {\n  return 2 * x;\n}\n");
    sandbox.write("calc.h", "#define LIMIT 9\nextern int unused;\nint scale(int x);\n");
    sandbox.write("Makefile", "calc: main.o calc.o\n\tcc --coverage $^ -o $@\n%.o: %.c\n\tcc --coverage -c $<\n");
    sandbox.write("tests.tsv", "one\t./calc 1\ntwo\t./calc 2\nlimit\t./calc -1\nzero\t./calc 0\n");
    sandbox.write("suitecut.toml", "[runner]\ntests = 'tests.tsv'\nbuild = 'make'\n").ok("collect");
    edit(&sandbox, "calc.h", "LIMIT 9", "LIMIT 8");
    edit(&sandbox, "calc.h", "int x", "int x, int by");
    edit(&sandbox, "calc.c", "int x) {\n  return 2", "int x, int by) {\n  return by");
    edit(&sandbox, "main.c", "scale(x)", "scale(x, 3)");
    let expected = ["taken_back 2 calc.c:2 calc.h:3 main.c:7", "taken_back 1 calc.h:1"];
    assert_eq!(outline(&run_and_triage(&sandbox)), expected);
    // The second time, the copy of the first is taken up.
    assert_eq!(outline(&sandbox.json("triage")), expected);
}

#[test(needs("cc"))]
fn a_mutant_tells_apart_the_lines_of_a_test_that_failed_when_measured() {
    let sandbox = Sandbox::new();
    let main = "#include <stdio.h>\nint main(int n, char **words) {\n  int least = 3;\n  int most = 9;\n  \
                printf(\"%d\", n > least && n < most);\n}\n";
    let test = |(words, expected)| format!("t{words}\ttest \"$(./main {words} 2>&1)\" = {expected}\n");
    sandbox.write("main.c", main).write("tests.tsv", [("a", 0), ("a b", 1), ("a b c", 1)].map(test).concat());
    sandbox
        .write("suitecut.toml", "[runner]\ntests = 'tests.tsv'\nbuild = 'cc --coverage -o main main.c'\n")
        .ok("collect");
    let group = run_and_triage(&sandbox)["groups"][0].take();
    let lines = Vec::from_iter(group["suspects"].as_array().unwrap().iter().map(|it| it["line"].as_u64().unwrap()));
    assert_eq!((&group["kind"], &lines[..2]), (&json!("before"), &[3, 5][..]), "{group}");
}

/// Forty tests, of which the 13th sets a flag once the code has changed, and the 31st fails if it is set.
fn assert_names_the_polluter(
    sandbox: &Sandbox,
    file: &str,
    head: &str,
    test: impl Fn(usize, &str) -> String,
    code: [&str; 3],
) {
    let [idle, set, check] = code;
    let write = |polluter| {
        let body = |number| {
            if number == 12 {
                polluter
            } else if number == 30 {
                check
            } else {
                idle
            }
        };
        sandbox.write(file, format!("{head}\n{}", String::from_iter((0..40).map(|it| test(it, body(it)) + "\n"))));
    };
    write(idle);
    sandbox.ok("init");
    sandbox.ok("collect");
    write(set);
    let triage = run_and_triage(sandbox);
    let group = &triage["groups"][0];
    assert_eq!(outline(&triage), ["fails_after_others 1"]);
    assert!(group["example"].as_str().unwrap().ends_with("30"), "{triage}");
    assert!(matches!(names(&group["after"])[..], [polluter] if polluter.ends_with("12")), "{triage}");
    // Alone, after all the earlier tests, five halvings, and two runs that show the result.
    assert!(triage["runs"].as_u64() <= Some(9), "{triage}");
}

#[test(needs(pytest()))]
fn names_the_polluter_under_pytest() {
    let sandbox = Sandbox::new();
    sandbox.write("pytest.ini", "[pytest]\n").write("state.py", "flag = False\n");
    let test = |number, body: &str| format!("def test_{number:02}():\n    {body}");
    let code = ["pass", "state.flag = True", "assert not state.flag"];
    assert_names_the_polluter(&sandbox, "test_state.py", "import state", test, code);
    // The victim now fails when it is measured too.
    sandbox.ok("collect");
    assert_eq!(run_and_triage(&sandbox)["groups"][0]["after"], json!(["test_state.py::test_12"]));
}

#[test(needs("go"))]
fn names_the_polluter_under_go() {
    let sandbox = Sandbox::new();
    sandbox.write("go.mod", "module state\n\ngo 1.19\n");
    sandbox.write("state.go", "package state\n\nvar flag bool\n\nfunc isSet() bool {\n\treturn flag\n}\n");
    let test = |number, body: &str| format!("func Test{number:02}(t *testing.T) {{\n\t{body}\n}}");
    let code = ["isSet()", "flag = true", "if isSet() { t.Fail() }"];
    assert_names_the_polluter(&sandbox, "state_test.go", "package state\nimport \"testing\"", test, code);
}

#[test(needs("node", npm_package("jest")))]
fn names_the_polluter_under_jest() {
    let sandbox = Sandbox::new();
    let packages = repository().join("node_modules").canonicalize().unwrap();
    std::os::unix::fs::symlink(packages, sandbox.path("node_modules")).unwrap();
    sandbox.write("package.json", r#"{"scripts": {"test": "jest"}}"#).write("state.js", "exports.flag = false;\n");
    let test = |number, body: &str| format!("test('case {number:02}', () => {{\n  {body};\n}});");
    let code = ["", "state.flag = true", "expect(state.flag).toBe(false)"];
    assert_names_the_polluter(&sandbox, "state.test.js", "const state = require('./state.js');", test, code);
}

#[test(needs("cmake", "make", "c++", header("gtest/gtest.h")))]
fn names_the_polluter_under_googletest() {
    let sandbox = Sandbox::new();
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(state CXX)\ninclude(CTest)\nadd_executable(unit unit.cpp)\n\
                 target_link_libraries(unit gtest_main gtest)\nadd_test(unit unit)\n";
    sandbox.write("CMakeLists.txt", lists);
    let test = |number, body: &str| format!("TEST(State, Case{number:02}) {{\n  {body};\n}}");
    let code = ["", "flag = true", "EXPECT_FALSE(flag)"];
    assert_names_the_polluter(&sandbox, "unit.cpp", "#include <gtest/gtest.h>\nbool flag;", test, code);
}

#[test(needs(rust()))]
fn confirms_a_cause_under_cargo() {
    let sandbox = Sandbox::new();
    let code = "pub fn twice(x: u32) -> u32 {\n    2 * x\n}\n\npub fn next(x: u32) -> u32 {\n    x + 1\n}\n\n\
                #[test]\nfn doubles() {\n    assert_eq!(twice(next(2)), 6);\n}\n";
    sandbox
        .write("Cargo.toml", "[package]\nname = 'sums'\nversion = '0.1.0'\nedition = '2021'\n")
        .write("src/lib.rs", code);
    sandbox.ok("init");
    sandbox.ok("collect");
    edit(&sandbox, "src/lib.rs", "2 * x", "x + x");
    edit(&sandbox, "src/lib.rs", "x + 1", "x + 2");
    assert_eq!(outline(&run_and_triage(&sandbox)), ["taken_back 1 src/lib.rs:6"]);
    assert_eq!(outline(&sandbox.json("triage")), ["taken_back 1 src/lib.rs:6"]);
}
