//! `suitecut verify`.

use serde_json::{Value, json};

use crate::minimize::trap;
use crate::support::{Sandbox, assert_has};

const VERIFY: &str = "verify m --list list --certificate proof.json";

fn proven() -> Sandbox {
    let sandbox = trap();
    sandbox.ok("minimize m --list-out list --certificate proof.json");
    sandbox
}

#[test]
fn accepts_the_solver_s_list_and_proof() {
    let sandbox = proven();
    let certificate = &sandbox.json(VERIFY)["certificate"];
    assert_eq!((&certificate["proven_bound"], &certificate["optimal"]), (&json!(2), &json!(true)));
    assert_has(&sandbox.write("list", "left\nright\nt3\n").ok(VERIFY), &["Passed", "The list takes 3 tests"]);
}

#[test]
fn rejects_a_tampered_list() {
    let sandbox = proven();
    assert_has(&sandbox.write("list", "left\nwide\n").run(VERIFY).expect_code(1).stdout, &["Failed", "1 point"]);
    sandbox.write("list", "left\nrihgt\n").refuses(VERIFY, &["list:2", "Did you mean `right`?"]);
}

#[test]
fn rejects_a_tampered_certificate_and_one_for_other_data() {
    let sandbox = proven();
    let honest = sandbox.read("proof.json");
    let mut raised: Value = serde_json::from_str(&honest).unwrap();
    (raised["lower_bound"], raised["solver_bound"]) = (json!(3), json!(3));
    sandbox.write("list", "wide\nt3\nt6\n").write("proof.json", raised.to_string());
    assert_has(&sandbox.run(VERIFY).expect_code(1).stdout, &["certificate is rejected"]);

    sandbox
        .write("proof.json", honest)
        .write("m/line.tsv", sandbox.read("m/line.tsv").replace("t6\t6", "t6\t1 2 3 4 5 6"));
    assert_has(&sandbox.run(VERIFY).expect_code(1).stdout, &["certificate is rejected"]);
    sandbox.write("proof.json", "{").refuses(VERIFY, &["proof.json"]);
}
