//! `suitecut affected`.

use serde_json::json;

use crate::select::{BUILD_C, edit};
use crate::support::{Sandbox, assert_has, names};

/// old.db and new.db: only `low` runs the changed line, and prints something else. The test `clock` never repeats.
pub(crate) fn two_versions(flags: &str) -> Sandbox {
    let sandbox = Sandbox::with_fixture("select/c");
    sandbox.write("tests.tsv", sandbox.read("tests.tsv") + "clock\t./calc kind 1; echo pid $$\n").shell(BUILD_C);
    sandbox.ok(&format!("collect --tests tests.tsv -o old.db {flags}"));
    edit(&sandbox, "calc.c", "return 0;", "return 1;");
    edit(&sandbox, "calc.c", "/* Keeps", "\n\n/* Keeps");
    edit(&sandbox, "tests.tsv", "prime\t", "renamed\t");
    sandbox.shell(BUILD_C);
    sandbox.ok(&format!("collect --tests tests.tsv -o new.db {flags}"));
    sandbox
}

#[test]
fn finds_the_tests_that_run_a_changed_line_or_print_something_else() {
    let sandbox = two_versions("");
    assert_eq!(names(&sandbox.json("affected old.db new.db")["affected"]), ["clock", "low"]);
    let found = sandbox.json(r"affected old.db new.db --mask 'pid \d+'");
    let lists = ["affected", "revealing", "only_old", "only_new"].map(|key| names(&found[key]));
    assert_eq!(lists, [["low"], ["low"], ["prime"], ["renamed"]]);
    assert_eq!(found["traversing"].as_object().unwrap().keys().collect::<Vec<_>>(), ["low"]);
}

#[test]
fn repeats_mask_what_varies_and_the_thresholds_decide_on_a_set() {
    let sandbox = two_versions("--repeat 2");
    for rule in ["traversal", "profile"] {
        let none = sandbox.json(&format!("affected old.db new.db --rule {rule} --alpha 0.9"));
        assert_eq!((&none["affected"], &none["revealing"]), (&json!(null), &json!(["low"])));
        let set = sandbox.json(&format!("affected old.db new.db --rule {rule} --alpha {}", none["largest_alpha"]));
        assert_eq!(set["affected"], json!(["low"]));
    }
    assert_has(&sandbox.ok("affected old.db new.db --rule profile --alpha 0.9"), &["the largest --alpha"]);
}

#[test]
fn imported_coverage_takes_a_diff_and_folders_of_outputs() {
    let sandbox = Sandbox::new();
    for version in ["old", "new"] {
        for (test, line) in [("a", 1), ("b", 2), ("c", 2)] {
            sandbox.write(&format!("{version}/{test}.info"), format!("SF:x.c\nDA:{line},1\nend_of_record\n"));
            sandbox.write(&format!("{version}-out/{test}.txt"), if test == "c" { version } else { "same" });
        }
    }
    sandbox.write("fix.diff", "--- a/x.c\n+++ b/x.c\n@@ -1,2 +1,2 @@\n-one();\n+uno();\n two();\n");
    sandbox.refuses("affected old new --ignore-output", &["source", "--diff"]);
    sandbox.refuses("affected old new --diff fix.diff", &["--old-output"]);
    let found = sandbox.json("affected old new --diff fix.diff --old-output old-out --new-output new-out");
    assert_eq!((names(&found["affected"]), names(&found["revealing"])), (vec!["a", "c"], vec!["c"]));
    sandbox
        .write("other/z.info", "SF:x.c\nDA:1,1\nend_of_record\n")
        .write("other/y.info", sandbox.read("other/z.info"));
    sandbox.refuses("affected old other --diff fix.diff --ignore-output", &["no test"]);
}
