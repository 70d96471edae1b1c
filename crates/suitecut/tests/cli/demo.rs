//! `suitecut demo`.

use serde_json::json;

use crate::support::{Sandbox, assert_has, names};

#[test]
fn finds_all_planted_cases_and_leaves_a_project_to_try() {
    let sandbox = Sandbox::new();
    let said = sandbox.ok("demo .");
    assert_has(
        &said,
        &["Found 20 of 20 planted cases", "The tests kill", "suitecut affected", "suitecut compare", "Next:"],
    );
    assert_has(&said, &["2 confirmed causes", "src/group.c:14 (confirmed)", "src/describe.c:61 (confirmed)"]);
    assert_eq!(sandbox.json("redundant")["not_judged"], json!({}));

    let kept = sandbox.read(".suitecut/smoke.txt").lines().count();
    let clusters = sandbox.json("cluster --ignore-common 90")["clusters"].as_array().unwrap().len();
    assert_has(&sandbox.read("report.html"), &[&format!("{kept} of 300 tests"), &format!("into {clusters} clusters")]);

    let selected = sandbox.json("select --diff faulty.patch");
    let revealing = sandbox.json("affected .suitecut/suite.db faulty.db")["revealing"].take();
    assert!(!names(&revealing).is_empty() && names(&selected["selected"]).len() < 300);
    assert!(names(&revealing).iter().all(|test| names(&selected["selected"]).contains(test)));
}

#[test]
fn leaves_a_folder_of_other_files_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/src/main.c", "mine").refuses("demo mine", &["mine"]);
    assert_eq!(sandbox.read("mine/src/main.c"), "mine");
}
