//! `select` for Rust and Go, where it compares the programs of the project's own build.
//!
//! After each edit the project's own tests run too, and every one that fails must be among those selected.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::collect::profiles;
use crate::select::edit;
use crate::support::{Run, Sandbox, assert_has, names};
use crate::tools::rust;

/// The edits of one change, each as a file, a text in it and what replaces that, and the tests that it must select.
type Case<'a> = (&'a [(&'a str, &'a str, &'a str)], &'a str);

fn measured(fixture: &str) -> Sandbox {
    let sandbox = Sandbox::with_fixture(fixture);
    sandbox.ok("init");
    sandbox.ok("collect");
    sandbox
}

fn short_names(tests: &Value) -> BTreeSet<String> {
    names(tests).into_iter().filter_map(|name| name.rsplit([' ', '.']).next()).map(String::from).collect()
}

fn check(sandbox: &Sandbox, cases: &[Case]) {
    let mut wrong = Vec::new();
    for &(edits, expected) in cases {
        let texts: Vec<String> = edits.iter().map(|(path, ..)| sandbox.read(path)).collect();
        edits.iter().for_each(|(path, from, to)| edit(sandbox, path, from, to));
        let result = sandbox.json("select");
        let (selected, failed) =
            (short_names(&result["selected"]), short_names(&sandbox.run("run --json").json()["failed"]));
        if selected != expected.split_whitespace().map(String::from).collect() || !failed.is_subset(&selected) {
            wrong.push(format!("{edits:?} fails {failed:?}, and should select {expected:?}: {}", result["reasons"]));
        }
        edits.iter().zip(texts).rev().for_each(|((path, ..), text)| _ = sandbox.write(path, text));
        sandbox.shell("rm -f .suitecut/last-failed");
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test(needs("go"))]
fn go_selects_by_code_data_and_types() {
    let new_test = (
        "shop_test.go",
        "func TestName",
        "func TestNew(t *testing.T) { t.Log(strings.Repeat(\"a\", 2)) }\n\nfunc TestName",
    );
    let import = ("shop_test.go", "\t\"testing\"", "\t\"strings\"\n\t\"testing\"");
    let in_shop = "ExampleName TestFree TestLabel TestName TestPaid TestUnits";
    check(
        &measured("select/built_go"),
        &[
            (
                &[
                    ("go.mod", "module", "// The shop.\nmodule"),
                    ("shop.go", "func Name", "func unused() {}\n\nfunc Name"),
                ],
                "",
            ),
            (&[("shop.go", "return 0", "return 1"), new_test, import], "TestFree TestNew"),
            (&[("tax/tax.go", "= 20", "= 21")], "TestFree TestPaid TestRate"),
            (&[("shop.go", "\"km\"", "\"cm\"")], "TestUnits"),
            (&[("shop.go", "func Name", "func (Item) String() string { return \"item\" }\n\nfunc Name")], "TestLabel"),
            (&[("name.txt", "shop", "store")], "ExampleName TestName"),
            (&[("shop_test.go", "got != want", "got == want")], "TestFree TestPaid"),
            (&[("shop_test.go", "Output: shop", "Output: store")], "ExampleName"),
            (&[("shop.go", "func Name", "func init() { Units = nil }\n\nfunc Name")], in_shop),
            (&[("shop.go", "import (", "import (\n\t_ \"image/png\"")], in_shop),
        ],
    );
}

#[test(needs("go"))]
fn a_go_test_that_passes_only_after_another_runs_after_it() {
    let sandbox = Sandbox::with_fixture("select/built_go");
    let tests = "package tax\n\nimport \"testing\"\n\nvar isOpen bool\n\nfunc TestOpens(t *testing.T) { isOpen = true }\n\n\
        func TestSells(t *testing.T) {\n\tif !isOpen {\n\t\tt.Fatal(\"closed\")\n\t}\n\tt.Log(1)\n}\n";
    sandbox.write("tax/order_test.go", tests).ok("init");
    sandbox.ok("collect");
    assert!(short_names(&sandbox.json("select")["selected"]).is_empty());
    edit(&sandbox, "tax/order_test.go", "Log(1)", "Log(2)");
    assert_eq!(short_names(&sandbox.json("select")["selected"]), ["TestOpens", "TestSells"].map(String::from).into());
    sandbox.ok("run --changed");
}

#[test(needs("go"))]
fn a_selected_go_test_is_not_answered_from_the_cache() {
    let sandbox = Sandbox::with_fixture("select/built_go");
    let test = "package tax\n\nimport (\n\t\"os/exec\"\n\t\"testing\"\n)\n\nfunc TestScript(t *testing.T) {\n\
        \tif exec.Command(\"sh\", \"check.sh\").Run() != nil {\n\t\tt.Fail()\n\t}\n}\n";
    sandbox.write("tax/script_test.go", test).write("tax/check.sh", "exit 0\n").ok("init");
    sandbox.ok("collect");
    sandbox.write("tax/check.sh", "true\n").ok("run --changed");
    sandbox.write("tax/check.sh", "false\n").run("run --changed").expect_code(1);
}

#[test(needs("go", "cc"))]
fn go_is_measured_under_the_race_detector() {
    let sandbox = Sandbox::with_fixture("select/built_go");
    sandbox.write("suitecut.toml", "[runner]\nkind = 'go'\nargs = ['-race']\n").ok("collect");
    edit(&sandbox, "shop.go", "return 0", "return 1");
    assert_eq!(short_names(&sandbox.json("select")["selected"]), ["TestFree".to_owned()].into());
}

#[test(needs(rust()))]
fn rust_selects_by_code_data_and_instances() {
    let new_test = ("tests/all.rs", "#[test]\nfn adds", "#[test]\nfn anew() {}\n\n#[test]\nfn adds");
    let earlier_impl = (
        "src/lib.rs",
        "impl Cart",
        "struct Other;\nimpl Default for Other {\nfn default() -> Self { Self }\n}\nimpl Cart",
    );
    check(
        &measured("select/built_rust"),
        &[
            (&[new_test, earlier_impl], "anew"),
            (&[("Cargo.toml", "0.1.0", "0.2.0")], "asks reads"),
            (&[("src/lib.rs", "= 20", "= 21")], "adds"),
            (&[("README.md", "shop", "store"), ("tests/number.txt", "300", "many")], "parses"),
            (&[("src/lib.rs", "= u32;", "= u8;")], "parses"),
            (&[("src/lib.rs", "people > 0", "people < 9")], "refuses shares"),
            (&[("src/lib.rs", "items: 2", "items: 3")], "counts"),
            (&[("tests/all.rs", "#[should_panic]\n", "")], "refuses"),
        ],
    );
}

#[test(needs(rust()))]
fn functions_that_the_optimiser_has_merged_are_all_selected() {
    let sandbox = Sandbox::with_fixture("select/built_rust");
    sandbox.write("Cargo.toml", sandbox.read("Cargo.toml") + "\n[profile.dev]\nopt-level = 2\n").ok("init");
    sandbox.ok("collect");
    edit(&sandbox, "src/lib.rs", "SIDES: u32 = 4", "SIDES: u32 = 5");
    let selected = short_names(&sandbox.json("select")["selected"]);
    assert!(selected.contains("square") && selected.contains("kite") && !selected.contains("adds"), "{selected:?}");
}

#[test(needs(rust()))]
fn our_reading_of_rusts_profiles_equals_that_of_llvm() {
    let sandbox = measured("select/built_rust");
    let tool = sandbox.shell(
        r"version=$(rustc -vV | sed -n 's/^LLVM version: \([0-9]*\).*/\1/p')
          command -v $(rustc --print target-libdir)/../bin/llvm-cov || command -v llvm-cov-$version",
    );
    let mut collect = sandbox.command("collect -o .suitecut/llvm.db");
    Run::of(collect.env("LLVM_COV", tool.trim())).expect_code(0);
    assert_eq!(profiles(&sandbox, ""), profiles(&sandbox, ".suitecut/llvm.db"));
}

fn package(library: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n").write("src/lib.rs", library).ok("init");
    sandbox
}

#[test(needs(rust()))]
fn texts_that_share_a_pool_are_compared_one_by_one() {
    let test = |name| format!("#[test]\nfn {name}() {{\n    assert!(!c\"{name} the shop\".is_empty());\n}}\n");
    let sandbox = package(&["opens", "closes", "cleans"].map(test).concat());
    sandbox.ok("collect");
    check(&sandbox, &[(&[("src/lib.rs", "closes the shop", "closes all the shops")], "closes")]);
}

#[test(needs(rust()))]
fn the_wrapper_in_cargos_config_stays_in_force() {
    let sandbox = package("#[test]\nfn wrapped() {\n    assert_eq!(env!(\"WRAPPED\"), \"yes\");\n}\n");
    sandbox.write(".cargo/config.toml", "[build]\nrustc-wrapper = './wrap'\n");
    sandbox.write("wrap", "#!/bin/sh\nWRAPPED=yes exec \"$@\"\n").shell("chmod +x wrap");
    sandbox.ok("collect");
    check(&sandbox, &[(&[("src/lib.rs", "yes", "no")], "wrapped")]);
}

#[test(needs(rust()))]
fn counters_that_no_program_explains_cast_doubt() {
    let script = "for name in one two; do echo \"fn $name() {} fn main() { $name() }\" | \
                  rustc -C instrument-coverage -o target/tool - && target/tool; done";
    let run = format!("std::process::Command::new(\"sh\").args([\"-c\", {script:?}]).status().unwrap()");
    let sandbox = package(&format!("#[test]\nfn replaces_its_tool() {{\n    assert!({run}.success());\n}}\n"));
    sandbox.ok("collect");
    assert_has(&sandbox.ok("show"), &["not known which program"]);
}
