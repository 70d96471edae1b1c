//! `run` through `cargo test` and `cargo nextest run`, whose order, verdict and messages are kept.

use serde_json::{Value, json};

use crate::select::edit;
use crate::support::{Sandbox, assert_has, names};
use crate::tools::rust;

const MANIFEST: &str = "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";

const SHOP: &str = r#"/// ```
/// assert_eq!(shop::share(6, 2), 3);
/// ```
pub fn share(total: u32, people: u32) -> u32 {
    total / people
}

pub fn name() -> &'static str {
    "shop"
}

#[test]
fn shares() {
    assert_eq!(share(4, 2), 2, "an unfair share");
}

#[test]
fn shares_a_name() {
    assert!(name().starts_with('s'));
}

#[test]
#[should_panic]
fn needs_people() {
    share(4, 0);
}

#[test]
#[ignore]
fn slow() {}
"#;

const OUTSIDE: &str = "#[test]\nfn splits() {\n    assert_eq!(shop::share(9, 3), 3);\n}\n";

fn project(kind: &str, args: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("Cargo.toml", MANIFEST).write("src/lib.rs", SHOP).write("tests/outside.rs", OUTSIDE);
    sandbox.write("suitecut.toml", format!("[runner]\nkind = \"{kind}\"\nargs = [{args}]\n"));
    sandbox
}

fn outcomes(ran: &Value) -> Value {
    let tests = ran["tests"].as_object().unwrap();
    tests.iter().map(|(name, test)| (name.clone(), test["outcome"].clone())).collect()
}

fn run_list(sandbox: &Sandbox, tests: &[&str]) -> Value {
    outcomes(&sandbox.write(".suitecut/list", tests.join("\n")).json("run --list .suitecut/list"))
}

#[test(needs(rust()))]
fn cargo_reports_each_test_however_it_is_told_to_print() {
    for args in
        ["", r#""-q", "--message-format=short""#, r#""-v", "--color=always", "--", "--nocapture", "--test-threads=1""#]
    {
        let sandbox = project("cargo", args);
        edit(&sandbox, "src/lib.rs", "share(4, 2), 2", "share(4, 2), 1");
        edit(&sandbox, "src/lib.rs", "assert!(name()", "print!(\"FAILED\"); assert!(name()");
        let ran = sandbox.run("run --json").expect_code(1);
        assert_has(&ran.stderr, &["an unfair share"]);
        let expected = json!({
            "shop shares": "failed", "shop shares_a_name": "passed", "shop needs_people": "passed",
            "shop slow": "skipped", "shop::outside splits": "passed", "doctests": "passed",
        });
        assert_eq!(outcomes(&ran.json()), expected, "{args}");
    }
}

#[test(needs(rust()))]
fn cargo_runs_a_selection_beside_the_users_filter_and_a_harness_of_the_projects_own() {
    let sandbox = project("cargo", r#""--", "--skip", "people""#);
    assert_eq!(run_list(&sandbox, &["shop shares"]), json!({"shop shares": "passed"}));
    assert_eq!(run_list(&sandbox, &["shop shares_a_name"])["shop shares_a_name"], "passed");
    assert_eq!(run_list(&sandbox, &["doctests"]), json!({"doctests": "passed"}));
    assert_has(&sandbox.ok("run --list .suitecut/list"), &[": 1 passed\n"]);

    sandbox.write("suitecut.toml", "[runner]\nkind = \"cargo\"\n");
    sandbox.write("Cargo.toml", format!("{MANIFEST}[[test]]\nname = \"own\"\nharness = false\n"));
    sandbox.write("tests/own.rs", "fn main() {\n    assert_eq!(std::env::args().count(), 1);\n}\n");
    assert_eq!(
        run_list(&sandbox, &["shop shares", "shop::own"]),
        json!({"shop shares": "passed", "shop::own": "passed"})
    );
}

#[test(needs(rust()))]
fn a_test_that_ends_its_program_leaves_the_others_lost() {
    let sandbox = project("cargo", r#""--", "--test-threads=1""#);
    edit(&sandbox, "src/lib.rs", "fn shares() {", "fn shares() {\n    std::process::exit(0);");
    sandbox.write(".suitecut/list", "shop shares\nshop shares_a_name\n");
    let ran = sandbox.run("run --list .suitecut/list --json").expect_code(3).json();
    assert_eq!(names(&ran["not_run"]), ["shop shares", "shop shares_a_name"]);

    edit(&sandbox, "src/lib.rs", "exit(0)", "abort()");
    assert_eq!(outcomes(&sandbox.run("run --json").expect_code(1).json())["shop shares"], "crashed");
}

#[test(needs(rust()))]
fn tests_without_measured_lines_are_spared_until_what_they_can_reach_or_read_changes() {
    let sandbox = project("cargo", "");
    let reads = r#"assert_eq!(std::fs::read_to_string("answer.txt").unwrap(), "true");"#;
    sandbox
        .write("src/lib.rs", format!("{SHOP}\n/// ```\n/// {reads}\n/// ```\npub struct Reader;\n"))
        .write("answer.txt", "true")
        .write("CHANGELOG.md", "")
        .write("examples/use.rs", "fn main() {}\n");
    sandbox.ok("collect");
    sandbox.write("CHANGELOG.md", "A first release.\n").shell("rm -r target");
    assert_eq!(sandbox.json("run --changed")["ran"], json!([]));
    assert!(!sandbox.path("target").exists());

    edit(&sandbox, "answer.txt", "true", "false");
    assert_eq!(outcomes(&sandbox.run("run --changed --json").expect_code(1).json()), json!({"doctests": "failed"}));
    edit(&sandbox, "answer.txt", "false", "true");

    edit(&sandbox, "src/lib.rs", "\"shop\"", "\"store\"");
    let expected = json!({"shop shares_a_name": "passed", "doctests": "passed"});
    assert_eq!(outcomes(&sandbox.json("run --changed")), expected);

    let ran =
        sandbox.write("examples/use.rs", "fn main() {\n    shop::absent();\n}\n").run("run --changed").expect_code(1);
    assert_has(&ran.stderr, &["cannot find function `absent`"]);
}

#[test(needs(rust(), "cargo-nextest"))]
fn nextest_keeps_the_users_filterset_and_report() {
    let sandbox = project(
        "nextest",
        r#""-Pci", "-E", "test(shares) | test(slow) | test(splits)", "--cargo-quiet", "--flaky-result", "fail""#,
    );
    sandbox.write(".config/nextest.toml", "[profile.ci.junit]\npath = \"own.xml\"\n");
    let all = json!({
        "shop shares": "passed", "shop shares_a_name": "passed", "shop slow": "skipped", "shop::outside splits": "passed",
    });
    assert_eq!(outcomes(&sandbox.json("run")), all);
    assert_has(&sandbox.read("target/nextest/ci/own.xml"), &["shares_a_name"]);

    sandbox.ok("collect");
    assert_eq!(run_list(&sandbox, &["shop slow"]), json!({"shop slow": "skipped"}));
    edit(&sandbox, "src/lib.rs", "total / people", "total / people + 1");
    edit(&sandbox, "tests/outside.rs", "splits", "shares_anew");
    let ran = sandbox.run("run --changed --json").expect_code(1);
    assert_has(&ran.stderr, &["an unfair share"]);
    let expected = json!({"shop shares": "failed", "shop::outside shares_anew": "failed"});
    assert_eq!(outcomes(&ran.json()), expected);

    sandbox.write("src/lib.rs", SHOP.replace("fn shares()", "fn divides()")).write("tests/outside.rs", OUTSIDE);
    let ran = sandbox.write(".suitecut/list", "shop shares").run("run --list .suitecut/list --json").expect_code(3);
    assert_eq!(names(&ran.json()["not_run"]), ["shop shares"]);
    assert_eq!(sandbox.json("run --changed")["not_run"], json!([]));
}
