//! `suitecut evaluate`.

use serde_json::json;

use crate::minimize::trap;
use crate::support::assert_has;

#[test]
fn scores_a_list_beside_the_baselines() {
    let sandbox = trap();
    let scores = sandbox.write("list", "left\nright\n").json("evaluate m --list list");
    assert_eq!(
        json!([scores["list"]["faults_found"], scores["list"]["coverage"], scores["missed_faults"]]),
        json!([1.0, 1.0, ["f2"]])
    );
    assert!(scores["additional_greedy"]["coverage"].as_f64() < Some(1.0));
    assert_has(&sandbox.ok("evaluate m --list list"), &["finds 1 of 2 faults", "random", "additional greedy"]);
    sandbox.write("list", "\n").refuses("evaluate m --list list", &["names no test"]);
}

#[test]
fn apfd_follows_the_places_of_the_first_detections() {
    let sandbox = trap();
    let scores = sandbox.write("list", "t6\nleft\nright\nt3\nwide\n").json("evaluate m --list list");
    assert!((scores["list"]["apfd"].as_f64().unwrap() - (1.0 - (2.0 + 4.0) / 10.0 + 0.1)).abs() < 1e-9);
}
