//! The cases inside one program: each framework, and each under one of the build systems.

use crate::select::edit;
use crate::support::{Sandbox, names};
use crate::tools::header;

/// The suite has exactly these tests, which run only `twice` or only `thrice`, and an edit fails just the latter.
fn check(sandbox: &Sandbox, doubles: &[&str], triples: &[&str]) {
    sandbox.ok("collect");
    let shown = sandbox.json("show");
    assert_eq!(shown["tests"].as_object().unwrap().len(), doubles.len() + triples.len(), "{}", sandbox.ok("show"));
    for (tests, line) in [(doubles, "2"), (triples, "6")] {
        for test in tests {
            let test = &shown["tests"][test];
            assert_eq!(test["outcome"], "passed", "{test}");
            let lines = test["lines"]["calc.c"].as_object().unwrap();
            assert_eq!(lines.keys().filter(|line| ["2", "6"].contains(&line.as_str())).collect::<Vec<_>>(), [line]);
        }
    }
    // The first is a case of a framework. Its own file must not count as code that only it runs.
    let lines = shown["tests"][doubles[0]]["lines"].as_object().unwrap();
    assert!(lines.keys().any(|file| file.ends_with("_test.cpp")), "{lines:?}");
    let loss =
        sandbox.write(".suitecut/one", doubles[0]).run("verify --list .suitecut/one --all").expect_code(1).stdout;
    assert!(loss.contains("calc.c") && !loss.contains("_test.cpp"), "{loss}");

    edit(sandbox, "calc.c", "3 * n", "4 * n");
    let failed = |command| {
        let ran = sandbox.run(command).expect_code(1).json();
        assert!(command == "run --json" || doubles.iter().all(|test| !names(&ran["ran"]).contains(test)), "{ran}");
        let mut failed = Vec::from_iter(names(&ran["failed"]).into_iter().map(String::from));
        failed.sort_unstable();
        failed
    };
    assert_eq!(failed("run --changed --json"), triples);
    // A program of no known framework does not tell which of its cases has failed.
    assert_eq!(failed("run --json"), Vec::from_iter(triples.iter().map(|test| test.replace("own triples", "own"))));
}

#[test(needs("cmake", "make", header("catch2/catch.hpp")))]
fn catch2_and_the_commands_of_the_config_under_ctest() {
    let sandbox = Sandbox::with_fixture("cases");
    sandbox.ok("init --runner ctest");
    let commands = "[runner]\nlist_cases = '\"$@\" --list'\nrun_case = '\"$@\" \"$CASE\"'";
    edit(&sandbox, "suitecut.toml", "[runner]", commands);
    check(&sandbox, &["catch doubles", "own doubles"], &["-catch, \"triples\" ~too", "own triples"]);
}

#[test(needs("meson", "ninja", header("doctest/doctest.h")))]
fn doctest_under_meson() {
    let sandbox = Sandbox::with_fixture("cases");
    sandbox.ok("init --runner meson");
    check(&sandbox, &["doctest doubles"], &["doctest, triples"]);
}

#[test(needs("autoreconf", "automake", "make", header("boost/test/unit_test.hpp")))]
fn boost_autotest_and_check_local_under_automake() {
    let sandbox = Sandbox::with_fixture("cases");
    sandbox.ok("init --runner automake");
    let triples = ["check-local", "math/triples", "suite/testsuite: triples"];
    check(&sandbox, &["math/doubles", "suite/testsuite: doubles"], &triples);
}
