//! `select` and `collect --changed`, on small projects that are really built and measured.

use serde_json::json;

use crate::collect::profiles;
use crate::support::{BINARY, Sandbox, assert_has, names};
use crate::tools::{gcc_as_cc, pytest};

pub(crate) const BUILD_C: &str = "cc -O0 --coverage -o calc *.c";
const ALL_C: &str = "high low mid one prime read_a read_b three two";

/// A file, a text in it, what replaces that text, and the tests that must then be selected.
type Case<'a> = (&'a str, &'a str, &'a str, &'a str);

pub(crate) fn measured_c() -> Sandbox {
    let sandbox = Sandbox::with_fixture("select/c");
    sandbox.shell(BUILD_C);
    sandbox.ok("collect --tests tests.tsv");
    sandbox
}

/// The same project, in a build of suitecut's own.
fn built_c() -> Sandbox {
    let sandbox = Sandbox::with_fixture("select/c");
    sandbox.write("Makefile", "calc: $(patsubst %.c,%.o,$(wildcard *.c))\n").ok("init");
    sandbox.ok("collect");
    sandbox
}

#[track_caller]
pub(crate) fn edit(sandbox: &Sandbox, path: &str, from: &str, to: &str) {
    let text = sandbox.read(path);
    assert!(text.contains(from), "{from:?} is not in {path}");
    sandbox.write(path, text.replacen(from, to, 1));
}

/// The selected tests, without the file that pytest puts before each.
fn selected(sandbox: &Sandbox, flags: &str) -> String {
    let result = sandbox.json(&format!("select {flags}"));
    let mut tests: Vec<&str> =
        names(&result["selected"]).into_iter().flat_map(|it| it.rsplit("::test_").next()).collect();
    tests.sort_unstable();
    tests.join(" ")
}

/// Tries each edit on its own.
fn check(sandbox: &Sandbox, cases: &[Case]) {
    let mut wrong = Vec::new();
    for &(path, from, to, expected) in cases {
        let before = sandbox.read(path);
        edit(sandbox, path, from, to);
        if selected(sandbox, "") != expected {
            wrong.push(format!("{from:?} to {to:?} should select {expected:?}:\n{}", sandbox.ok("select --all")));
        }
        sandbox.write(path, before);
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test(needs("make"))]
fn c_statements_select_the_tests_that_reach_them() {
    check(
        &built_c(),
        &[
            ("calc.c", "return 0;", "return 1;", "low"),
            ("calc.c", "value > LIMIT", "value >= LIMIT", "high mid"),
            ("calc.c", "   excess;", "   excess - 1;", "high"),
            ("calc.c", "int excess;", "char excess;", "high"),
            ("calc.c", "    if (value > LIMIT)", "    value++;\n    if (value > LIMIT)", "high mid"),
            ("calc.c", "        return 0;\n", "        return 0;\n    else value++;\n", "high low mid"),
            ("calc.c", "codes[0];\n        break;", "codes[0];", "one"),
            ("calc.c", "    return code;", "    code++;\n    return code;", "one three two"),
            ("calc.c", "{7, 8}", "{7, 9}", "one three two"),
            ("calc.c", "case 9:", "case 3:", "one three two"),
            ("calc.c", "    case 9:", "    default:\n    case 9:", "one three two"),
            ("calc.c", "code = -9;", "code = -8;", ""),
        ],
    );
}

#[test]
fn c_definitions_that_cannot_be_compiled_widen_to_the_files_that_include_them() {
    check(
        &measured_c(),
        &[
            ("calc.h", "LIMIT 10", "LIMIT 11", ALL_C),
            ("table.c", "3, 5", "4, 5", ALL_C),
            ("calc.c", "int prime(int place)", "int prime(unsigned place)", ALL_C),
        ],
    );
}

#[test]
fn comments_layout_and_renames_select_nothing() {
    let sandbox = measured_c();
    check(
        &sandbox,
        &[
            ("calc.c", "/* Keeps a value in range. */", "// Two\n// lines.", ""),
            ("calc.c", "value -\n               excess", "value/**/-excess", ""),
            ("calc.h", "/* inclusive */", "// exclusive", ""),
            ("calc.h", "((x) * SCALE", "( (x)  \\\n * SCALE", ""),
        ],
    );
    sandbox.write("calc.c", sandbox.read("calc.c").replace('\n', "\r\n")).shell("mv calc.c sums.c");
    assert_eq!(selected(&sandbox, ""), "");
    edit(&sandbox, "sums.c", "return 0;", "return 1;");
    assert_eq!(
        sandbox.json("select")["reasons"],
        json!({"low": ["sums.c:8 changed"], "mid": ["sums.c:8 changed"], "high": ["sums.c:8 changed"]})
    );
}

#[test]
fn other_files_select_their_readers_or_everything_unless_the_config_knows_them() {
    let sandbox = measured_c();
    check(
        &sandbox,
        &[
            ("a.txt", "a", "c", "read_a"),
            ("NOTES", "Notes", "News", ALL_C),
            ("tests.tsv", "kind 3", "kind 4", "three"),
            ("tests.tsv", "low\t", "lower\t", "lower"),
        ],
    );
    sandbox.write("Makefile", "all:\n");
    assert_has(&sandbox.ok("select"), &["all 9 tests", "Makefile is new, and it is a build file"]);
    sandbox.write(
        "suitecut.toml",
        "[select]\nignore = ['Makefile', '*.txt']\nalways = ['mid']\nmap = { NOTES = ['t*e*'] }",
    );
    check(&sandbox, &[("NOTES", "Notes", "News", "mid three"), ("a.txt", "a", "c", "mid read_a")]);
    edit(&sandbox, "suitecut.toml", "t*e*", "tree");
    sandbox.refuses("select", &["`tree`, which is no test"]);
}

#[test]
fn failed_crashed_and_unmeasured_tests_are_always_selected() {
    let sandbox = Sandbox::with_fixture("select/c");
    let tests = "good\t./calc kind 1\nbad\t./calc kind 1 && false\ncrash\texec ./calc\nblind\ttrue\n";
    sandbox.write("tests.tsv", tests).shell(BUILD_C);
    sandbox.ok("collect --tests tests.tsv");
    assert_eq!(selected(&sandbox, ""), "bad blind crash");
}

#[test(needs("make"))]
fn lists_the_changed_lines_that_no_test_runs() {
    let sandbox = built_c();
    edit(&sandbox, "calc.c", "/* Keeps", "int unused(void) {\n    return 1;\n}\n/* Keeps");
    edit(&sandbox, "calc.c", "code = -9;", "code = -8;");
    edit(&sandbox, "calc.c", "return 0;", "return 1;");
    assert_eq!(names(&sandbox.json("select")["untested"]), ["calc.c:5", "calc.c:6", "calc.c:7", "calc.c:32"]);
    assert_has(&sandbox.ok("select"), &["4 changed lines", "calc.c:5-7"]);
    edit(&sandbox, "calc.c", "int unused(void) {\n    return 1;\n}\n", "");
    assert_has(&sandbox.ok("select --list-out list"), &["1 of 9 tests"]);
    assert_eq!((sandbox.read("list").as_str(), selected(&sandbox, "--list-out list").as_str()), ("low\n", "low"));
}

#[test(needs("git"))]
fn a_revision_or_a_diff_counts_as_well_as_the_changes_since_the_store() {
    let sandbox = Sandbox::with_fixture("select/c");
    sandbox.shell("git init -q . && git add . && git -c user.name=a -c user.email=a@example.org commit -qm first");
    edit(&sandbox, "calc.c", "return 0;", "return 1;");
    sandbox.shell(&format!("git diff >.git/applied; git diff -R --no-prefix >.git/undo; {BUILD_C}"));
    sandbox.ok("collect --tests tests.tsv");
    assert_eq!(
        ["", "--since HEAD", "--diff .git/applied", "--diff .git/undo"].map(|it| selected(&sandbox, it)),
        ["", "high low mid", "high low mid", "high low mid"]
    );

    edit(&sandbox, "table.c", "3, 5", "4, 5");
    assert_eq!(["--since HEAD", "--diff .git/applied"].map(|it| selected(&sandbox, it)), [ALL_C; 2]);
    sandbox.write(
        "other.diff",
        sandbox.read(".git/applied").replace("return 0", "return 5").replace("return 1", "return 6"),
    );
    sandbox.refuses("select --diff other.diff", &["other.diff", "calc.c does not fit"]);
    sandbox.refuses("select --diff NOTES", &["NOTES", "not a unified diff"]);
    sandbox.refuses("select --since nowhere", &["`nowhere`", "shallow clone"]);
}

#[test]
fn a_store_of_another_project_or_without_sources_is_refused() {
    let (sandbox, other) = (measured_c(), Sandbox::with_fixture("select/cpp"));
    other.refuses(&format!("select --store {}", sandbox.path(".suitecut/suite.db").display()), &["another project"]);
    other.write("matrix/line.tsv", "a\t1 2\n").ok("import matrix");
    other.refuses("select", &["no lines of source files"]);
}

#[test(needs("c++"))]
fn cpp_overloads_overrides_and_constant_functions_reach_tests_that_ran_no_changed_line() {
    let sandbox = Sandbox::with_fixture("select/cpp");
    sandbox.shell("c++ -O0 --coverage -o shapes *.cpp");
    sandbox.ok("collect --tests tests.tsv");
    check(
        &sandbox,
        &[
            (
                "shapes.hpp",
                "int width = 2;",
                "int width = 2;\n    int sides() const override { return 4; }",
                "circle square",
            ),
            ("shapes.hpp", "width = 2", "width = 3", "circle square"),
            ("numbers.cpp", "\nint describe", "static int weight(int) { return 2; }\nint describe", "describe folded"),
            ("numbers.cpp", "2 * value", "3 * value", "describe folded"),
            (
                "numbers.cpp",
                "\nint describe",
                "static int start = describe(0);\nint describe",
                "circle describe folded square",
            ),
        ],
    );
}

#[test(needs(pytest()))]
fn python_follows_constants_imports_data_files_and_subprocesses() {
    let sandbox = Sandbox::with_fixture("select/python");
    sandbox.write(".pytest_cache/v/cache/lastfailed", "{}").write(".pytest_cache/CACHEDIR.TAG", "").ok("collect");
    sandbox.write(".pytest_cache/v/cache/lastfailed", "{ }");
    let (prices, importers) = ("shop/prices.py", "book gross largest negative steps tax");
    check(
        &sandbox,
        &[
            (prices, "net + TAX", "net - TAX", "gross"),
            (prices, "ValueError(net)", "KeyError(net)", "negative"),
            (prices, "return None", "return 0", ""),
            (prices, "TAX = 10", "TAX = 10  # per cent", ""),
            (prices, "TAX = 10", "TAX = 11", "gross tax"),
            (prices, "[1, 2]", "[1, 3]", importers),
            (prices, "pages = 1", "pages = 1\n\n    def label(self):\n        return 'book'", "book"),
            ("shop/stock.txt", "3", "4", "count"),
            ("shop/stock.py", "word.upper()", "word.lower()", "shout"),
            ("tests/test_prices.py", "== 2", "== 3", "largest"),
            ("tests/test_stock.py", "def test_count", "def test_new():\n    pass\n\n\ndef test_count", "new"),
        ],
    );
}

#[test(needs(pytest()))]
fn a_python_test_that_lists_a_folder_depends_on_the_files_in_it() {
    let sandbox = Sandbox::with_fixture("select/python");
    let test = "import pathlib\n\ndef test_listing():\n    assert list(pathlib.Path('shop').glob('*.txt'))\n";
    sandbox.write("tests/test_more.py", test).ok("collect");
    sandbox.shell("rm shop/stock.txt");
    assert_eq!(selected(&sandbox, ""), "count listing");
}

#[test(needs("go"))]
fn go_tells_embedded_files_from_others() {
    let sandbox = Sandbox::with_fixture("runners/go");
    sandbox.write("words.go", "package sign\n\nimport _ \"embed\"\n\n//go:embed w*.txt\nvar words string\n");
    edit(&sandbox, "sign_test.go", "{ expect(t, 1,", "{ t.Log(words); expect(t, 1,");
    edit(&sandbox, "sign_test.go", "{ expect(t, -1,", "{ os.ReadFile(\"data.txt\"); expect(t, -1,");
    sandbox.write("words.txt", "a").write("data.txt", "a").write("suitecut.toml", "runner.kind = 'go'").ok("collect");
    let selected = sandbox.write("data.txt", "b").ok("select --all");
    assert!(selected.contains("TestMinus") && !selected.contains("TestOne"), "{selected}");
    let selected = sandbox.write("data.txt", "a").write("words.txt", "b").ok("select --all");
    assert!(selected.contains("TestOne") && !selected.contains("TestMinus"), "{selected}");
}

#[test]
fn a_build_with_other_settings_selects_everything() {
    let sandbox = measured_c();
    sandbox.shell(BUILD_C);
    assert_eq!(selected(&sandbox, ""), "");
    sandbox.shell(&format!("{BUILD_C} -O2"));
    assert_has(&sandbox.ok("select"), &["all 9 tests", "is compiled otherwise"]);
}

#[test(needs("cmake", "make"))]
fn a_cmake_build_with_other_options_selects_everything() {
    let sandbox = Sandbox::with_fixture("runners/ctest");
    sandbox.shell("cmake -B build -DCMAKE_C_FLAGS=--coverage");
    sandbox.write("suitecut.toml", "[runner]\nkind = 'ctest'\nfolder = 'build'\n").ok("collect");
    sandbox.shell("cmake -B build -DWITH_LOGGING=on");
    assert_has(&sandbox.ok("select"), &["all 7 tests", "WITH_LOGGING=on"]);
}

#[test(needs(gcc_as_cc()))]
fn the_lines_of_an_optimised_build_are_not_trusted() {
    let sandbox = Sandbox::with_fixture("select/c");
    sandbox.shell("cc -O2 -g --coverage -o calc *.c");
    sandbox.ok("collect --tests tests.tsv");
    edit(&sandbox, "calc.c", "return 0;", "return 1;");
    assert!(selected(&sandbox, "").starts_with("high low mid"));
}

#[test]
fn collect_changed_runs_few_tests_and_gives_the_profiles_of_a_fresh_run() {
    let sandbox = measured_c();
    sandbox.write("tests.tsv", sandbox.read("tests.tsv").replace("\t./", "\techo >>.suitecut/ran; ./"));
    sandbox.ok("collect --tests tests.tsv");
    let edits = [
        ("/* Keeps", "\n\n/* Keeps", 0),
        ("        return 0;", "    {\n        value = 0;\n        return value;\n    }", 3),
        ("value -\n               excess", "value - excess", 1),
        ("        code = -9;", "        code = -9;\n        code++;", 3),
        ("int prime(", "int unused(void) {\n    return 1;\n}\n\nint prime(", 9),
        ("        code = codes[0];", "        if (code)\n            return 1;\n        code = codes[0];", 3),
        ("file ? fgetc(file) : -1", "file ? fgetc(file) : -2", 2),
    ];
    for (from, to, runs) in edits {
        edit(&sandbox, "calc.c", from, to);
        sandbox.write(".suitecut/ran", "").shell(BUILD_C);
        sandbox.ok("collect --tests tests.tsv --changed");
        assert_eq!((sandbox.read(".suitecut/ran").len(), selected(&sandbox, "").as_str()), (runs, ""), "{to}");
        sandbox.ok("collect --tests tests.tsv -o fresh.db");
        assert_eq!(profiles(&sandbox, ""), profiles(&sandbox, "fresh.db"), "{to}");
    }
}

/// The last part of the name of each test that an edit selects. The edit is then taken back.
pub(crate) fn selected_by(sandbox: &Sandbox, path: &str, old: &str, new: &str) -> String {
    let before = sandbox.read(path);
    edit(sandbox, path, old, new);
    let selection = sandbox.json("select");
    sandbox.write(path, before);
    let last_parts = names(&selection["selected"]).into_iter().filter_map(|name| name.rsplit("::").next());
    let mut last_parts = Vec::from_iter(last_parts.map(|name| name.trim_start_matches("test_")));
    last_parts.sort_unstable();
    last_parts.join(" ")
}

#[test]
fn thousands_of_edits_to_one_function_need_little_memory() {
    const CELLS: usize = 8000;
    let model = |value: u8| {
        let cells: String = (0..CELLS).map(|cell| format!("  int cell{cell} = {value};\n")).collect();
        format!("int run(void) {{\n{cells}  return cell1;\n}}\nint other(void) {{ return 0; }}\n")
    };
    let ran: String = (1..=CELLS + 2).map(|line| format!("DA:{line},1\n")).collect();
    let sandbox = Sandbox::new();
    sandbox.write("coverage/run.info", format!("SF:model.c\n{ran}end_of_record\n"));
    sandbox.write("coverage/other.info", format!("SF:model.c\nDA:{},1\nend_of_record\n", CELLS + 4));
    sandbox.write("model.c", model(0)).ok("import coverage");
    sandbox.write("model.c", model(1));
    let printed = sandbox.shell(&format!("ulimit -d 200000; RAYON_NUM_THREADS=2 '{BINARY}' select --json"));
    let result: serde_json::Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(names(&result["selected"]), ["run"]);
    assert_eq!(result["untested"], json!([]));
}
