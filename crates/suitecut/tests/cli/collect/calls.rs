//! Call sequences, through the hook and through gdb.

use serde_json::json;
use suitecut_core::store::Store;

use super::{COLLECT, STORE, project};
use crate::support::{Sandbox, assert_has};

const HOOKED: &str = "--coverage -finstrument-functions";
/// Each with the calls of its threads and processes.
const CASES: [(&str, &str, &[&str]); 6] = [
    ("library", "./prog a library b", &["main a in_library b"]),
    ("longjmp", "./prog leap a", &["main leap a"]),
    ("thread", "./prog thread a", &["main thread a", "in_thread"]),
    ("fork", "./prog fork a", &["main child a", "in_child"]),
    ("two programs", "./prog a && ./prog b", &["main a", "main b"]),
    ("exec", "./prog a exec b", &["main a", "main b"]),
];

fn strands(sandbox: &Sandbox, test: &str) -> Vec<String> {
    let store = Store::open(&sandbox.path(STORE)).unwrap();
    let calls = store.calls(store.find(test).unwrap()).unwrap().unwrap_or_else(|| panic!("{test} has no calls"));
    (0..calls.strands.len()).map(|strand| calls.names(strand).collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn the_hook_follows_threads_processes_libraries_and_longjmp() {
    let sandbox = project(HOOKED, &CASES.map(|(name, command, _)| (name, command)));
    assert_eq!(sandbox.run(&format!("{COLLECT} --calls --repeat 2")).expect_code(0).stderr, "");
    for (name, _, expected) in CASES {
        assert_eq!(strands(&sandbox, name), expected, "{name}");
    }
    assert_eq!(sandbox.json("redundant")["not_judged"], json!({}));
}

#[test(needs("gdb"))]
fn gdb_stands_in_for_a_build_without_the_flag() {
    let cases = &CASES[..5];
    let sandbox =
        project("-g --coverage", &cases.iter().map(|&(name, command, _)| (name, command)).collect::<Vec<_>>());
    assert_has(&sandbox.run(&format!("{COLLECT} --calls")).expect_code(0).stderr, &["gdb", "slower"]);
    for (name, _, expected) in cases {
        assert_eq!(strands(&sandbox, name), *expected, "{name}");
    }
}

#[test(needs("gdb"))]
fn gdb_follows_processes_that_end_while_others_start() {
    let crowd = "spawn() { for _ in 1 2 3 4; do /bin/true; done; }; spawn & spawn & spawn; wait; ./prog a";
    let names = ["first", "second", "third", "fourth", "fifth", "sixth"];
    let sandbox = project("-g --coverage", &names.map(|name| (name, crowd)));
    sandbox.run(&format!("{COLLECT} --calls --timeout 90")).expect_code(0);
    for name in names {
        assert_eq!(strands(&sandbox, name), ["main a"], "{name}");
    }
}

#[test]
fn the_order_of_calls_tells_tests_apart_even_past_the_cap() {
    let many = "$(yes library | head -n 66000)";
    let commands = ["a b", "b a", "a b"].map(|end| format!("./prog {many} {end}"));
    let sandbox = project(HOOKED, &[("ab", &commands[0]), ("ba", &commands[1]), ("copy", &commands[2])]);
    sandbox.ok(&format!("{COLLECT} --calls"));
    let dropped =
        |by: &str| sandbox.json(&format!("redundant {by}"))["groups"][0]["redundant"].as_array().unwrap().len();
    assert_eq!((dropped(""), dropped("--by line")), (1, 2));
}
