//! What `select` learns from the project's own tools: Python's compiler and packages, pytest's list, and cargo's build.

use crate::select::{edit, measured_c};
use crate::support::{Run, Sandbox, assert_has, names};
use crate::tools::{pytest, rust};

/// Notes each file that pytest collects.
const CONFTEST: &str =
    "def pytest_itemcollected(item):\n    with open(LOG, 'a') as file:\n        print(item.path.name, file=file)\n";

/// What `select` gives after one edit, which is then taken back.
fn selected_after(sandbox: &Sandbox, path: &str, from: &str, to: &str) -> Vec<String> {
    let before = sandbox.read(path);
    edit(sandbox, path, from, to);
    let result = sandbox.json("select");
    sandbox.write(path, before);
    names(&result["selected"]).into_iter().map(str::to_owned).collect()
}

#[test(needs(pytest()))]
fn python_is_judged_by_its_compiler_its_imports_and_its_packages() {
    let sandbox = Sandbox::with_fixture("select/python");
    let log = sandbox.path(".suitecut/collected");
    sandbox.write("conftest.py", CONFTEST.replace("LOG", &format!("{log:?}")));
    sandbox.write("CHANGES.md", "1.0").ok("collect");
    let prices = "shop/prices.py";

    sandbox.write(".suitecut/collected", "");
    assert_eq!(selected_after(&sandbox, "CHANGES.md", "1.0", "1.1"), [""; 0]);
    assert_eq!(selected_after(&sandbox, prices, "net + TAX", "(net) + (TAX)"), [""; 0]);
    assert_eq!(selected_after(&sandbox, prices, "net + TAX", "net - TAX"), ["tests/test_prices.py::test_gross"]);
    assert_eq!(sandbox.read(".suitecut/collected"), "");

    let added =
        selected_after(&sandbox, "tests/test_stock.py", "def test_count", "def test_new(): pass\ndef test_count");
    assert_eq!(added, ["tests/test_stock.py::test_new"]);
    assert!(!sandbox.read(".suitecut/collected").contains("test_prices.py"));

    // No test runs the first line, and the parser accepts it. The second compiles, and fails when it is run.
    for (from, to) in [("return None", "await None"), ("TAX = 10", "TAX = 10\nNEW = int('x')")] {
        assert!(selected_after(&sandbox, prices, from, to).iter().any(|test| test == "tests/test_prices.py"), "{to}");
    }
}

#[test(needs(pytest()))]
fn another_installed_package_selects_the_tests_that_were_not_watched() {
    let sandbox = Sandbox::with_fixture("select/python");
    sandbox.write("suitecut.toml", "[runner]\nkind = 'pytest'\n[collect]\nopened = false");
    sandbox.write(".suitecut/site/tax-1.0.dist-info/METADATA", "Name: tax");
    let ok = |command| Run::of(sandbox.command(command).env("PYTHONPATH", ".suitecut/site")).expect_code(0).stdout;
    ok("collect");
    assert!(!ok("select").contains("is installed now"));
    sandbox.shell("mv .suitecut/site/tax-1.0.dist-info .suitecut/site/tax-2.0.dist-info");
    assert_has(&ok("select"), &["8 of 8 tests", "tax-2.0 is installed now"]);
}

#[test(needs(rust()))]
fn what_cargo_compiles_in_or_runs_selects_every_test_and_other_files_none() {
    let sandbox = Sandbox::new();
    let script = "#[path = \"src/sizes.rs\"] mod sizes;\n\
                  fn main() { println!(\"cargo:rerun-if-changed=schema\\ncargo:rustc-env=PAGE={}\", sizes::page()); }";
    let library = "pub mod sizes;\n#[test]\nfn page() { assert_eq!(env!(\"PAGE\"), include_str!(\"../page.txt\")); }";
    sandbox
        .write("Cargo.toml", "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n[lib]\ndoctest = false")
        .write("build.rs", script)
        .write("src/lib.rs", library)
        .write("src/sizes.rs", "pub fn page() -> u32 {\n    10\n}")
        .write("page.txt", "10")
        .write("schema/a.sql", "10")
        .write("README.md", "10")
        .write("suitecut.toml", "runner.kind = 'cargo'")
        .ok("collect");
    assert_eq!(selected_after(&sandbox, "README.md", "10", "11"), [""; 0]);
    for path in ["src/sizes.rs", "page.txt", "schema/a.sql"] {
        assert_eq!(selected_after(&sandbox, path, "10", "11"), ["shop page"], "{path}");
    }
}

#[test]
fn a_mode_or_a_diff_without_new_text_selects_the_tests_that_it_can_break() {
    let sandbox = measured_c();
    sandbox.write(
        ".suitecut/rename.diff",
        "diff --git a/calc.c b/sums.c\nsimilarity index 100%\nrename from calc.c\nrename to sums.c\n",
    );
    assert_has(&sandbox.ok("select --diff .suitecut/rename.diff"), &["all 9 tests", "the build may still name it"]);
    sandbox.write(".suitecut/ends.diff", "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-a\n+a\r\n");
    assert_eq!(names(&sandbox.json("select --diff .suitecut/ends.diff")["selected"]), ["read_a"]);
    sandbox.shell("truncate -s 1100M .suitecut/large.diff; chmod +x a.txt");
    sandbox.refuses("select --diff .suitecut/large.diff", &["large.diff", "1 GiB"]);
    assert_eq!(names(&sandbox.json("select")["selected"]), ["read_a"]);
}

#[test(needs(pytest()))]
fn code_that_begins_to_run_at_import_is_known_after_collect_changed() {
    let sandbox = Sandbox::new();
    let module = |flag, value| format!("FLAG = {flag}\nif FLAG:\n    UNUSED = {value}\n\n\ndef one():\n    return 1\n");
    sandbox.write("test_a.py", "from lib import one\n\n\ndef test_one():\n    assert one() == 1\n");
    sandbox.write("suitecut.toml", "runner.kind = 'pytest'").write("lib.py", module("False", "1")).ok("collect");
    sandbox.write("lib.py", module("True", "1")).ok("collect --changed");
    sandbox.write("lib.py", module("True", "1 / 0")).run("run --changed").expect_code(1);
}
