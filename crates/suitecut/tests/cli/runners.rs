//! Each runner on a small real project, from `init` to `run --changed`. The projects have the same five tests.

use serde_json::json;

use crate::select::edit;
use crate::support::{Sandbox, names};
use crate::tools;

struct Project<'a> {
    runner: &'a str,
    /// It defines `sign`, which returns "positive", "negative" or "zero".
    source: &'a str,
    /// Two tests that run the same code. The second has as odd a name as the runner allows.
    twins: [&'a str; 2],
    minus: &'a str,
    /// It reaches "zero" only in another process.
    child: &'a str,
    skipped: &'a str,
}

impl Project<'_> {
    fn check(&self, sandbox: &Sandbox) {
        self.follow_init(sandbox);
        sandbox.ok("collect");
        self.check_profiles(sandbox);
        self.check_lists(sandbox);
        self.check_an_edit(sandbox);
    }

    fn follow_init(&self, sandbox: &Sandbox) {
        let advice = sandbox.json("init");
        assert_eq!(advice["runner"], self.runner);
        for problem in advice["problems"].as_array().unwrap() {
            sandbox.shell(problem["command"].as_str().unwrap());
        }
        assert_eq!(sandbox.json("init")["problems"], json!([]));
    }

    fn check_profiles(&self, sandbox: &Sandbox) {
        let (shown, found) = (sandbox.json("show"), sandbox.json("redundant"));
        for test in [self.twins[0], self.twins[1], self.minus, self.child] {
            assert_eq!(shown["tests"][test]["outcome"], "passed", "{test} in {shown}");
        }
        assert_eq!(found["not_judged"][self.skipped], "skipped");

        let [group] = found["groups"].as_array().unwrap().as_slice() else { panic!("not one group: {found}") };
        let twins = [group["keep"].as_str().unwrap(), names(&group["redundant"])[0]];
        assert!(self.twins.iter().all(|twin| twins.contains(twin)), "{group}");

        let zero = 1 + sandbox.read(self.source).lines().position(|line| line.contains("\"zero\"")).unwrap();
        let was_followed = shown["tests"][self.child]["lines"][self.source][zero.to_string()].is_number();
        // Go follows a subprocess only from version 1.20 on.
        assert!(was_followed || (self.runner == "go" && found["not_judged"][self.child].is_string()), "{shown}");
    }

    fn check_lists(&self, sandbox: &Sandbox) {
        let list = [self.twins[1], self.child];
        let ran = sandbox.write(".suitecut/list", list.join("\n")).json("run --list .suitecut/list --keep-order");
        let mut tests = names(&ran["ran"]);
        // Fixtures run with the test that needs them, and the cases of one program keep its order.
        tests.retain(|test| !["set-up", "clean-up"].contains(test));
        if self.runner == "googletest" {
            tests.reverse();
        }
        // nextest runs tests side by side, and reports each as it ends.
        if self.runner == "nextest" {
            tests.sort_by_key(|test| list.iter().position(|it| it == test));
        }
        assert_eq!((tests, names(&ran["failed"])), (list.to_vec(), vec![]));
        assert_eq!(sandbox.write(".suitecut/list", "").json("run --list .suitecut/list")["ran"], json!([]));
    }

    fn check_an_edit(&self, sandbox: &Sandbox) {
        edit(sandbox, self.source, "\"negative\"", "\"minus\"");
        let ran = sandbox.run("run --changed --json").expect_code(1).json();
        assert_eq!(names(&ran["failed"]), [self.minus]);
        // In Rust an edit selects all the tests of its function.
        let is_selected = |twin| names(&ran["selected"]).contains(twin);
        assert_eq!(self.twins.iter().any(is_selected), self.source.ends_with(".rs"), "{}", sandbox.ok("select"));
    }
}

#[test(needs("autoreconf", "automake", "make"))]
fn automake() {
    let (twins, skipped) = (["tests/one.sh", "tests/zwölf.sh"], "tests/skipped.sh");
    let (minus, child) = ("tests/minus.sh", "tests/child.sh");
    Project { runner: "automake", source: "sign.c", twins, minus, child, skipped }
        .check(&Sandbox::with_fixture("runners/automake"));
}

#[test(needs("autoreconf", "automake", "make"))]
fn the_logs_of_automake_are_not_taken_for_products_of_the_build() {
    let sandbox = Sandbox::with_fixture("runners/automake");
    sandbox.ok("init");
    sandbox.ok("collect");
    let always_selected = sandbox.json("select")["selected"].clone();
    assert!(!names(&always_selected).contains(&"tests/minus.sh"));
    sandbox.shell("rm -r .suitecut/build");
    assert_eq!(sandbox.json("select")["selected"], always_selected);
}

#[test(needs("autoreconf", "automake", "make"))]
fn the_filter_for_automake_runs_the_selection_in_any_folder() {
    let sandbox = Sandbox::with_fixture("runners/automake");
    edit(&sandbox, "Makefile.am", "bin_PROGRAMS", "TESTS = top\nbin_PROGRAMS");
    sandbox
        .write("top", "#!/bin/sh\n./sign 1 positive\n")
        .shell("chmod +x top; autoreconf -i; mkdir out; cd out; ../configure");
    sandbox.ok("init");
    sandbox.ok("collect");
    let run_filtered = || {
        sandbox.write(".suitecut/filter", sandbox.ok("select --filter"));
        let printed = sandbox.shell("make -C out check TESTS=\"$(cat .suitecut/filter)\"");
        printed.lines().filter_map(|line| line.strip_prefix("PASS: ")).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(run_filtered(), "");
    edit(&sandbox, "top", "sign 1", "sign 2");
    sandbox.shell("echo true >> tests/minus.sh");
    assert_eq!(run_filtered(), "top minus.sh");
}

#[test(needs("cmake", "make"))]
fn ctest() {
    let (sandbox, twins) = (Sandbox::with_fixture("runners/ctest"), ["one", "zwölf [it's (12)]"]);
    Project { runner: "ctest", source: "sign.c", twins, minus: "minus", child: "child", skipped: "skipped" }
        .check(&sandbox);
    assert!(names(&sandbox.json("minimize")["kept"]).contains(&"set-up"));
}

#[test(needs("meson", "ninja"))]
fn meson() {
    let sandbox = Sandbox::with_fixture("runners/meson");
    let twins = ["one", "zwölf [it's (12)]"];
    Project { runner: "meson", source: "sign.c", twins, minus: "minus", child: "child", skipped: "skipped" }
        .check(&sandbox);
    assert_eq!(sandbox.json("show")["tests"]["tap"]["outcome"], "passed");
}

#[test(needs("cmake", "make", "c++", tools::header("gtest/gtest.h")))]
fn googletest() {
    let (twins, skipped) = (["Sign.One", "Odd.zwölf [it's \"12\"]"], "Sign.Skipped");
    Project { runner: "googletest", source: "sign.cpp", twins, minus: "Sign.Minus", child: "Sign.Child", skipped }
        .check(&Sandbox::with_fixture("runners/googletest"));
}

#[test(needs(tools::pytest()))]
fn pytest() {
    let [one, twelve, minus, child, skipped] = &["plus[one]", "plus[zwölf [it's \"12\"]]", "minus", "child", "skipped"]
        .map(|name| format!("tests/test_sign.py::test_{name}"));
    Project { runner: "pytest", source: "sign.py", twins: [one, twelve], minus, child, skipped }
        .check(&Sandbox::with_fixture("runners/pytest"));
}

fn check_rust(runner: &str, sandbox: &Sandbox) {
    // Under its own name, the manifest would keep the fixture out of the packaged crate.
    sandbox.shell("mv Cargo.toml.in Cargo.toml");
    assert_eq!(sandbox.json("init")["problems"], json!([]));
    let [minus, child, skipped] = &["minus", "child", "skipped"].map(|name| format!("sign::outside {name}"));
    Project { runner, source: "src/lib.rs", twins: ["sign one", "sign zwölf"], minus, child, skipped }.check(sandbox);
}

#[test(needs(tools::rust()))]
fn cargo() {
    check_rust("cargo", &Sandbox::with_fixture("runners/cargo"));
}

#[test(needs(tools::rust(), "cargo-nextest"))]
fn nextest() {
    check_rust("nextest", Sandbox::with_fixture("runners/cargo").write(".config/nextest.toml", ""));
}

#[test(needs("go"))]
fn go() {
    let [one, twelve, minus, child, skipped] =
        &["One", "Zwölf", "Minus", "Child", "Skipped"].map(|name| format!("example.org/sign.Test{name}"));
    Project { runner: "go", source: "sign.go", twins: [one, twelve], minus, child, skipped }
        .check(&Sandbox::with_fixture("runners/go"));
}
