//! `suitecut compare`.

use serde_json::json;

use crate::affected::two_versions;
use crate::support::assert_has;

#[test]
fn gives_the_efforts_a_verdict_and_a_chart_for_each_version() {
    let sandbox = two_versions("--repeat 2");
    let found = sandbox.json("compare old.db new.db old.db --svg chart.svg");
    let [changed, same] = found["versions"].as_array().unwrap().as_slice() else { panic!("{found}") };
    assert_eq!(
        json!([changed["affected"], changed["old"]["effort"], changed["new"]["effort"]]),
        json!([["low"], 1, 1])
    );
    // One test lies in one cluster, however the tests are dealt.
    assert!((changed["old"]["random_effort"].as_f64().unwrap() - 1.0).abs() < 1e-9);
    assert_eq!(json!([changed["verdict"], same["affected"], same["old"]["effort"]]), json!(["old", [], 0]));
    assert_has(&sandbox.read("chart.svg"), &["<svg", ">new<", ">old<"]);
    assert_has(&sandbox.ok("compare old.db new.db"), &["recall", "Keep the old clustering: the effort is the same"]);
    sandbox.refuses("compare old.db new.db --svg old.db", &["store"]);
}
