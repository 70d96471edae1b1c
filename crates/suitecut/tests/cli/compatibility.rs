//! A store of each released format version opens whole. Never write these fixtures anew.

use serde_json::{Value, json};

use crate::select::edit;
use crate::support::{Sandbox, fixture};

#[test]
fn format_version_1() {
    let sandbox = Sandbox::with_fixture("stores/v1");
    let expected: Value = serde_json::from_slice(&std::fs::read(fixture("stores/v1.json")).unwrap()).unwrap();
    assert_eq!(sandbox.json("show suite.db")["tests"], expected["tests"]);

    let found = sandbox.json("redundant suite.db");
    assert_eq!(found["criteria"], json!(["function", "calls", "line", "branch", "requirement"]));
    assert_eq!(found["groups"][0]["redundant"], json!(["twelve"]));
    assert_eq!(found["not_judged"], json!({"wrong": "failed"}));
    assert_eq!(sandbox.json("affected suite.db suite.db")["affected"], json!([]));

    edit(&sandbox, "sign.c", "\"negative\"", "\"minus\"");
    edit(&sandbox, "number.txt", "0", "1");
    assert_eq!(sandbox.json("select --store suite.db")["selected"], json!(["minus", "wrong", "zero"]));
}
