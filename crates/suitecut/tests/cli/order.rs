//! `suitecut order`.

use crate::minimize::trap;
use crate::support::{assert_has, names};

#[test]
fn the_cover_comes_first_but_for_recent_failures() {
    let sandbox = trap();
    assert_eq!(names(&sandbox.json("order m")["order"])[..3], ["left", "right", "wide"]);
    assert_has(&sandbox.ok("order m"), &["Ordered 5 tests", "after 2"]);
    sandbox.write("failed", "t6\n").ok("order m --failed failed --list-out order");
    assert!(sandbox.read("order").starts_with("t6\n") && sandbox.read("order").lines().count() == 5);
}

#[test]
fn known_faults_have_no_say() {
    let sandbox = trap();
    let before = sandbox.json("order m");
    assert_eq!(sandbox.write("m/faults.tsv", "t6\tf1 f2 f3\n").json("order m"), before);
}
