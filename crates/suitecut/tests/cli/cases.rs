//! The cases inside one program: each framework, and each under one of the build systems.

use serde_json::json;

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

/// `head` includes a framework and defines `CASE(name)` and `OK(condition)` for it.
fn check_needs(head: &str, libraries: &str, prefix: &str) {
    let sandbox = Sandbox::new();
    let lists = format!(
        "cmake_minimum_required(VERSION 3.20)\nproject(shop CXX)\nenable_testing()\nadd_executable(shop shop_test.cpp till.cpp)\n\
         target_link_libraries(shop {libraries})\nadd_test(shop shop)\n"
    );
    let till = "static int cash;\nvoid fill() {\n  cash = 5;\n}\nint change() {\n  return 10 / (cash + 1);\n}\nint other() {\n  return 1;\n}\n";
    let cases = "void fill(); int change(), other();\n\
                 CASE(fills) { fill(); OK(true); }\nCASE(gives) { OK(change() == 1); }\nCASE(stands) { OK(other() > 0); }\n";
    sandbox.write("CMakeLists.txt", lists).write("till.cpp", till).write("shop_test.cpp", format!("{head}\n{cases}"));
    sandbox.shell("cmake -B out");
    sandbox.ok("init");
    assert_eq!(sandbox.json("collect")["outcomes"], json!({"passed": 3}));
    let ran = |from, to, code| {
        edit(&sandbox, "till.cpp", from, to);
        let ran = sandbox.run("run --changed --json").expect_code(code).json();
        sandbox.write("till.cpp", till).shell("rm -f .suitecut/last-failed");
        ["ran", "failed"].map(|key| names(&ran[key]).join(" ").replace(prefix, ""))
    };
    assert_eq!(ran("return 1;", "return 2;", 0), ["stands", ""]);
    assert_eq!(ran("10 /", "11 /", 0), ["fills gives", ""]);
    assert_eq!(ran("cash = 5", "cash = 1", 1), ["fills gives", "gives"]);
}

#[test(needs("cmake", "make", "c++", header("gtest/gtest.h")))]
fn a_case_of_googletest_that_needs_an_earlier_one_runs_after_it() {
    let head = "#include <gtest/gtest.h>\n#define CASE(name) TEST(Till, name)\n#define OK EXPECT_TRUE";
    check_needs(head, "gtest_main gtest", "Till.");
}

#[test(needs("cmake", "make", "c++", header("doctest/doctest.h")))]
fn a_case_of_doctest_that_needs_an_earlier_one_runs_after_it() {
    let head = "#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n#include <doctest/doctest.h>\n\
                #define CASE(name) TEST_CASE(\"till \" #name)\n#define OK CHECK";
    check_needs(head, "", "till ");
}

#[test(needs("cmake", "make", "c++", header("catch2/catch.hpp")))]
fn a_case_of_catch2_that_needs_an_earlier_one_runs_after_it() {
    let head = "#include <catch2/catch.hpp>\n#define CASE(name) TEST_CASE(\"till \" #name)\n#define OK CHECK";
    check_needs(head, "Catch2WithMain", "till ");
}

#[test(needs("cmake", "make", "c++", header("boost/test/unit_test.hpp")))]
fn a_case_of_boost_that_needs_an_earlier_one_runs_after_it() {
    let head = "#define BOOST_TEST_MODULE till\n#define BOOST_TEST_DYN_LINK\n#include <boost/test/unit_test.hpp>\n\
                #define CASE BOOST_AUTO_TEST_CASE\n#define OK BOOST_CHECK";
    check_needs(head, "boost_unit_test_framework", "");
}
