//! `suitecut import`, and the reading of coverage files that every command shares.

mod bad_input;
mod counters;
mod layouts;
mod reports;
mod tables;
mod tools;

use std::fs;

use serde_json::{Value, json};

use crate::support::{Run, Sandbox, assert_has, fixture, names};

fn case(name: &str) -> Sandbox {
    Sandbox::with_fixture(&format!("formats/cases/{name}"))
}

/// A tracefile in which these lines of `a.c` ran.
fn lcov(lines: &[u32]) -> String {
    format!("SF:a.c\n{}end_of_record\n", lines.iter().map(|line| format!("DA:{line},1\n")).collect::<String>())
}

fn tests(sandbox: &Sandbox, inputs: &str) -> Value {
    sandbox.json(&format!("show {inputs}"))["tests"].take()
}

/// Each test with the lines that it ran, as `name file:line file:line`.
fn ran(sandbox: &Sandbox, inputs: &str) -> Vec<String> {
    let tests = tests(sandbox, inputs);
    let describe = |name: &str| {
        let files = &tests[name]["lines"];
        let lines = |file| keys(&files[file]).into_iter().map(move |line| format!(" {file}:{line}"));
        name.to_owned() + &keys(files).into_iter().flat_map(lines).collect::<String>()
    };
    keys(&tests).into_iter().map(describe).collect()
}

fn keys(object: &Value) -> Vec<&str> {
    let mut keys: Vec<&str> = object.as_object().unwrap().keys().map(String::as_str).collect();
    keys.sort_unstable();
    keys
}

#[test]
fn every_format_case_reads_as_its_own_tool_does() {
    let cases: Vec<_> = fs::read_dir(fixture("formats/cases")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(cases.len() >= 35);
    for case in cases {
        let read = |name| fs::read(case.join(name)).map(|bytes| serde_json::from_slice::<Value>(&bytes).unwrap());
        let (expected, extra) = (read("expected.json").unwrap(), read("extra.json").unwrap_or_default());
        let sandbox = Sandbox::new();
        let run = Run::of(sandbox.command("show --json").arg(case.join("input")));
        if let Some(word) = expected["error"].as_str() {
            assert_has(&run.expect_code(2).stderr, &[word]);
            continue;
        }
        let found = &run.expect_code(0).json()["tests"];
        assert_eq!(keys(found), keys(&expected["tests"]), "{case:?}");
        for name in keys(found) {
            for (key, value) in expected["tests"][name].as_object().unwrap() {
                assert_eq!(found[name][key], *value, "{case:?}: {key} of {name}");
            }
            assert_eq!(found[name]["calls"], extra["calls"][name], "{case:?}");
            assert_eq!(found[name]["seconds"].as_f64(), extra["results"][name]["seconds"].as_f64(), "{case:?}");
            let outcome = extra["results"][name]["outcome"].as_str().unwrap_or("unknown").replace("error", "failed");
            assert_eq!(found[name]["outcome"], outcome, "{case:?}");
        }
    }
}

#[test]
fn the_store_holds_what_the_files_do_gzipped_or_not() {
    for name in ["gcda-gcc12", "gcov-templates", "coveragepy-lines", "jacoco-real"] {
        let sandbox = case(name);
        let plain = tests(&sandbox, "input");
        sandbox.shell("gzip -r input");
        assert_has(&sandbox.ok("import input"), &["Written to .suitecut/suite.db.", "Next: suitecut redundant "]);
        assert_eq!(tests(&sandbox, ""), plain, "{name}");
    }
}

#[test]
fn a_test_whose_folder_is_empty_is_kept_and_not_judged() {
    let sandbox = case("gcov-plain");
    sandbox.shell("mkdir input/crashed input/src; touch input/src/calc.c");
    assert_eq!(keys(&sandbox.json("redundant input")["not_judged"]), ["crashed"]);
}

#[test]
fn two_reports_of_one_run_count_once() {
    let sandbox = case("gcov-plain");
    let before = tests(&sandbox, "input");
    sandbox.write("input/small/lcov.info", "SF:calc.c\nDA:1,5\nend_of_record\n");
    assert_eq!(tests(&sandbox, "input"), before);
}

#[test]
fn call_logs_join_the_coverage_of_the_same_name() {
    let sandbox = case("gcov-gcc7");
    let logs = fixture("formats/cases/gdb-rbreak/input");
    let joined = tests(&sandbox, &format!("input '{}'", logs.display()));
    assert_eq!(joined["negative"]["calls"], json!(["main", "sign"]));
    assert_eq!(joined["negative"]["functions"], tests(&sandbox, "input")["negative"]["functions"]);
}

#[test]
fn junit_cases_find_the_tests_of_pytest_and_of_java_classes() {
    let sandbox = case("coveragepy-lines");
    let report = fixture("formats/cases/junit-times/input/pytest.xml");
    let found = tests(&sandbox, &format!("input '{}'", report.display()));
    assert_eq!(keys(&found).len(), 3);
    assert_eq!(found["test_shop.py::TestTag::test_tag"]["seconds"], 0.037);

    sandbox.write("java/ATest.info", lcov(&[1])).write("java/BTest.info", lcov(&[1]));
    let cases = r#"<testcase classname="p.BTest" name="x" time="1"><failure/></testcase>
                   <testcase classname="p.BTest" name="y" time="2"/><testcase classname="p.CTest" name="z"/>"#;
    sandbox.write("java/TEST-all.xml", format!("<testsuite>{cases}</testsuite>"));
    assert_eq!(tests(&sandbox, "java")["BTest"]["seconds"], 3.0);
    assert_eq!(names(&sandbox.json("redundant java")["kept"]), ["ATest", "BTest", "p.CTest::z"]);
}

#[test]
fn paths_from_other_machines_are_mapped_and_filtered() {
    let sandbox = Sandbox::new();
    sandbox
        .write("in/a.info", "SF:/ci/job/src/a.c\nDA:1,1\nend_of_record\nSF:/ci/job/gen/b.c\nDA:1,1\nend_of_record\n");
    sandbox.write("in/b.info", "SF:C:\\work\\src\\a.c\r\nDA:1,1\r\nend_of_record\r\n");
    let found = tests(&sandbox, r"in --map /ci/job=. --map 'C:\work=.' --exclude gen");
    assert_eq!(found["a"]["lines"], json!({"src/a.c": {"1": 1}}));
    assert_eq!(found["a"], found["b"]);
    sandbox.refuses("show in --include nothing", &["every source file", "--include"]);
}

#[test]
fn a_format_can_be_named() {
    let sandbox = Sandbox::new();
    sandbox.write("rows.txt", "a\t1 2\nb\t1 2\n");
    assert_eq!(keys(&tests(&sandbox, "rows.txt --format matrix")), ["a", "b"]);
    sandbox.refuses("show rows.txt --format opencover", &["`opencover` is not a format", "lcov"]);
}

#[test]
fn branches_that_are_only_counted_never_prove_two_tests_equal() {
    let sandbox = case("jacoco-real");
    sandbox.shell("cp input/small.xml input/twin.xml");
    assert_eq!(sandbox.json("redundant input")["groups"], json!([]));
    assert_eq!(sandbox.json("redundant input --by line")["groups"][0]["redundant"], json!(["twin"]));
}

#[test]
fn a_pcv_file_goes_through_purecov() {
    let sandbox = case("purecov-export");
    let exported = tests(&sandbox, "input");
    // A stand-in for the vendor's tool, whose "counts" are a packed export.
    sandbox.shell("mkdir bin pcv; for t in add both; do base64 input/$t.export > pcv/$t.pcv; done");
    sandbox.refuses("show pcv", &["add.pcv", "purecov -export"]);
    sandbox.write("bin/purecov", "#!/bin/sh\nbase64 -d \"$2\" > \"${1#-export=}\"\n").shell("chmod +x bin/purecov");
    let path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    assert_eq!(Run::of(sandbox.command("show pcv --json").env("PATH", path)).expect_code(0).json()["tests"], exported);
}

#[test]
fn a_source_saved_after_the_coverage_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("a.c", "int a;\n").write("in/x.info", lcov(&[1])).write("in/y.info", lcov(&[2]));
    assert_eq!(sandbox.run("import in").expect_code(0).stderr, "");
    sandbox.shell("touch -t 202001010000 in/x.info");
    assert_has(&sandbox.run("import in").expect_code(0).stderr, &["saved after the coverage: 1, such as a.c"]);
}
