//! Input that must be refused with its file and a cure, leaving the store as it was.

use std::fs;

use super::{case, lcov};
use crate::support::{Sandbox, assert_has};

#[track_caller]
fn refuses(sandbox: &Sandbox, inputs: &str, parts: &[&str]) {
    sandbox.write("earlier/line.tsv", "a\t1\n").ok("import earlier -o suite.db");
    let before = fs::read(sandbox.path("suite.db")).unwrap();
    sandbox.refuses(&format!("import {inputs} -o suite.db"), parts);
    assert_eq!(fs::read(sandbox.path("suite.db")).unwrap(), before);
    assert!(!sandbox.path("suite.db.partial").exists());
}

#[test]
fn a_truncated_or_empty_file() {
    for (name, file) in [
        ("gcda-gcc12", "both/box.gcda"),
        ("gcda-gcc12", "box.gcno"),
        ("gcov-templates", "both/box.cpp.gcov"),
        ("gcovjson-v1-templates", "both/box.gcov.json.gz"),
        ("lcov-25", "both.info"),
        ("llvmjson-regions", "nine.json"),
        ("istanbul-nyc", "big/coverage-final.json"),
        ("cobertura-nyc", "big.xml"),
        ("purecov-export", "add.export"),
        ("uftrace-dump", "small.txt"),
        ("go-coverpkg", "TestPos.out"),
    ] {
        let (sandbox, file) = (case(name), format!("input/{file}"));
        let bytes = fs::read(sandbox.path(&file)).unwrap();
        for length in [bytes.len() * 2 / 3, 0] {
            sandbox.write(&file, &bytes[..length]).refuses("show input", &[&file, "truncated"]);
        }
    }
}

#[test]
fn two_builds() {
    let sandbox = case("gcov-plain");
    sandbox.shell("sed -i 's/int main/long main/' input/small/calc.c.gcov");
    refuses(&sandbox, "input", &["two builds are mixed", "small/calc.c.gcov"]);
    for (test, start) in [("a", 1), ("b", 5)] {
        sandbox.write(&format!("in/{test}.info"), format!("SF:a.c\nFN:{start},f\nDA:{start},1\nend_of_record\n"));
    }
    refuses(&sandbox, "in", &["two builds are mixed", "a.info", "b.info"]);
}

#[test]
fn duplicate_test_names() {
    let sandbox = Sandbox::new();
    sandbox
        .write("x/parse.info", lcov(&[1]))
        .write("y/parse.info", lcov(&[2]))
        .write("m/line.tsv", "a\t1\nb\t2\na\t3\n");
    refuses(&sandbox, "x y", &["duplicate test name `parse`", "parse.info"]);
    refuses(&sandbox, "x x", &["x/parse.info", "given twice"]);
    refuses(&sandbox, "m", &["line.tsv:3: duplicate test name `a`"]);
}

#[test]
fn nothing_to_read() {
    let sandbox = case("gcda-gcc12");
    sandbox.shell("mkdir empty plain; touch plain/a.c plain/a.o; echo hello > notes.txt; rm input/*/*.gcda");
    refuses(&sandbox, "empty", &["empty: the folder is empty", "suitecut collect"]);
    refuses(&sandbox, "plain", &["none of its 2 files", "--coverage"]);
    refuses(&sandbox, "notes.txt", &["notes.txt: this is in no known format", "per test"]);
    refuses(&sandbox, "input", &["no .gcda"]);
    refuses(&sandbox, "missing", &["missing: no such file"]);
}

#[test]
fn merged_coverage() {
    let sandbox = Sandbox::new();
    sandbox.write("coverage.info", lcov(&[1])).write("parse.info", lcov(&[1]));
    refuses(&sandbox, "coverage.info", &["merged coverage", "--test-name NAME"]);
    assert_has(&sandbox.run("show parse.info").expect_code(0).stderr, &["one test, `parse`", "per test"]);
}

#[test]
fn input_past_a_limit() {
    let sandbox = Sandbox::new();
    sandbox.write("deep.json", format!("{{\"statementMap\": {}", "[".repeat(100_000)));
    refuses(&sandbox, "deep.json", &["limit of 128 levels"]);
    sandbox.write("deep.xml", "<testsuite>".repeat(100_000));
    refuses(&sandbox, "deep.xml", &["limit of 128 levels"]);
    sandbox.write("wide.out", "mode: set\na.go:1.1,4000000000.1 1 1\n");
    refuses(&sandbox, "wide.out", &["limit of a million points"]);
}

#[test]
fn declared_entities_are_not_expanded() {
    let sandbox = Sandbox::new();
    let doctype = r#"<!DOCTYPE testsuite [<!ENTITY name "expanded">]>"#;
    sandbox.write("junit.xml", format!(r#"{doctype}<testsuite><testcase name="&name;"/></testsuite>"#));
    refuses(&sandbox, "junit.xml", &["junit.xml:1:", "ill-formed"]);
}

#[test]
fn a_matrix_without_tabs_or_with_quotes() {
    let sandbox = Sandbox::new();
    sandbox.write("m/line.tsv", "a\t1 2\nb 1 2\n");
    refuses(&sandbox, "m", &["line.tsv:2: there is no tab"]);
    sandbox.write("m/line.tsv", "\"a\"\t\"1 2\"\n");
    refuses(&sandbox, "m", &["line.tsv:1: the ids are in quotes"]);
}

#[test]
fn a_line_may_have_65_536_branches_and_no_more() {
    let sandbox = Sandbox::new();
    let trace = |count| (0..count).map(|branch| format!("BRDA:7,0,{branch},1\n")).collect::<String>();
    sandbox.write("wide.info", format!("SF:a.c\n{}end_of_record\n", trace(65_536))).ok("import wide.info");
    sandbox.write("wide.info", format!("SF:a.c\n{}end_of_record\n", trace(65_537)));
    refuses(&sandbox, "wide.info", &["wide.info", "line 7 of a.c", "limit of 65,536"]);
}

#[test]
fn a_file_past_its_size_is_refused_unread() {
    let sandbox = Sandbox::new();
    for (name, start, gibibytes) in [
        ("plan.csv", "test,requirement\na,R1\n", 1),
        ("a.xml", "<coverage>", 2),
        ("a.json", "{\"statementMap\"", 2),
        ("a.db", "SQLite format 3\0 coverage_schema", 2),
    ] {
        let file = fs::File::options().write(true).open(sandbox.write(name, start).path(name)).unwrap();
        file.set_len((gibibytes << 30) + 1).unwrap();
        refuses(&sandbox, name, &[name, &format!("limit of {gibibytes} GiB")]);
    }
}
