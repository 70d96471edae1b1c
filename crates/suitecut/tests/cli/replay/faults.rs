//! `suitecut replay --faults`.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use super::FILES;
use crate::javascript;
use crate::landlock::full_landlock;
use crate::support::{Run, Sandbox, assert_has, names};
use crate::tools::{npm_package, pytest, rust};

fn commit_all(sandbox: &Sandbox) {
    sandbox.shell("git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm all");
}

fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    let tests = "from shop import price\n\n\ndef test_price():\n    assert price() == 12\n";
    sandbox.write("shop.py", "def price():\n    return int(open('price.txt').read())\n");
    sandbox.write("price.txt", "12\n").write("test_shop.py", tests);
    commit_all(&sandbox);
    sandbox.write("suitecut.toml", "[runner]\nkind = 'pytest'\n");
    sandbox
}

#[test(needs("git", pytest(), full_landlock()))]
fn a_selection_that_is_blind_to_a_file_is_found_out() {
    let sandbox = shop();
    let before = sandbox.shell(FILES);
    let sound = sandbox.json("replay --faults 6 --seed 3");
    assert_eq!(sandbox.shell(FILES), before);
    assert_eq!(json!([sound["commits"], sound["faults"]["tried"], sound["faults"]["missed"]]), json!([[], 6, []]));

    sandbox.shell("printf '[collect]\\nopened = false\\n[select]\\nignore = [\"*.txt\"]\\n' >>suitecut.toml");
    let blind = &sandbox.run("replay --faults 6 --seed 3 --json").expect_code(1).json()["faults"];
    assert_eq!(blind["failing"], sound["faults"]["failing"]);
    // Each of them is missed, so the failure that one edit has left does not select the test for the next.
    let of_price = Vec::from_iter(blind["edits"].as_array().unwrap().iter().filter(|it| it["file"] == "price.txt"));
    assert!(!of_price.is_empty() && json!(of_price) == blind["missed"], "{blind}");
    let miss = &blind["missed"][0];
    assert_eq!((&miss["line"], names(&miss["tests"])), (&json!(1), vec!["test_shop.py::test_price"]));

    sandbox.ok("collect");
    sandbox.write(".suitecut/miss.diff", miss["diff"].as_str().unwrap()).shell("git apply .suitecut/miss.diff");
    sandbox.ok("run --changed");
    sandbox.run("run").expect_code(1);

    let text = sandbox.run("replay --faults 6 --seed 3").expect_code(1).stdout;
    assert_has(&text, &["Of 6 seeded edits", "Missed after an edit to price.txt:1", "test_price", "-12"]);
}

#[test(needs("git", pytest(), full_landlock()))]
fn an_interrupt_keeps_the_edits_that_were_tried() {
    let sandbox = shop();
    let mut command = sandbox.command("replay --faults 12 --json");
    let mut replay = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut notes = BufReader::new(replay.stderr.take().unwrap()).lines().map(Result::unwrap);
    let is_of_edit = |note: &String| note.ends_with("nothing fails") || note.ends_with("none missed");
    let first = notes.find(is_of_edit).unwrap();
    sandbox.shell(&format!("kill -s INT {}", replay.id()));
    let tried = 1 + notes.filter(is_of_edit).count();

    let ended = replay.wait_with_output().unwrap();
    let faults = &serde_json::from_slice::<Value>(&ended.stdout).unwrap()["faults"];
    assert_eq!((ended.status.code(), &faults["tried"]), (Some(130), &json!(tried)));
    assert!(first.starts_with(faults["edits"][0]["file"].as_str().unwrap()), "{first}: {faults}");
}

#[test(needs("git", "cc", full_landlock()))]
fn a_fault_can_neither_write_outside_the_copy_nor_run_for_ever() {
    let (sandbox, elsewhere) = (Sandbox::new(), Sandbox::new());
    sandbox.write("main.c", "int main(void) { return 0; }\n");
    commit_all(&sandbox);
    let harm = format!("echo >{}; sleep 600", elsewhere.write("data", "precious").path("data").display());
    sandbox.write("tests.tsv", format!("plain\t./main || {{ {harm}; }}\n"));
    sandbox.write("suitecut.toml", "[runner]\ntests = 'tests.tsv'\nbuild = 'cc --coverage main.c -o main'\n");
    let faults = &sandbox.json("replay --faults 1")["faults"];
    assert_has(faults["edits"][0]["diff"].as_str().unwrap(), &["return 1;"]);
    assert_eq!((&faults["failing"], &faults["missed"]), (&json!(1), &json!([])));
    assert_eq!(elsewhere.read("data"), "precious");
}

#[test(needs("git", "cc", full_landlock()))]
fn the_temporary_folder_of_a_copy_is_as_open_as_the_usual_one() {
    let (sandbox, elsewhere) = (Sandbox::new(), Sandbox::new());
    elsewhere.shell("mkdir -m 1777 tmp");
    sandbox.write("main.c", "int main(void) { return 0; }\n");
    commit_all(&sandbox);
    sandbox.write("tests.tsv", "plain\t./main && test -k $TMPDIR\n");
    sandbox.write("suitecut.toml", "[runner]\ntests = 'tests.tsv'\nbuild = 'cc --coverage main.c -o main'\n");
    let replayed = Run::of(sandbox.command("replay --faults 1 --json").env("TMPDIR", elsewhere.path("tmp")));
    assert_eq!(replayed.expect_code(0).json()["faults"]["failing"], 1);
}

#[test(needs("git", "cc"))]
fn a_copy_is_closed_to_those_who_cannot_enter_the_project() {
    let (sandbox, elsewhere) = (Sandbox::new(), Sandbox::new());
    sandbox.write("shop/main.c", "int main(void) { return 0; }\n");
    let modes = elsewhere.path("modes");
    sandbox.write("shop/tests.tsv", format!("plain\t./main; stat -c %a ../.. >>{}\n", modes.display()));
    sandbox.write("shop/suitecut.toml", "[runner]\ntests = 'tests.tsv'\nbuild = 'cc --coverage main.c -o main'\n");
    sandbox.shell("chmod 700 . && cd shop && git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm all");
    Run::of(sandbox.command("replay --faults 1 --unconfined").current_dir(sandbox.path("shop"))).expect_code(0);
    assert_eq!(Vec::from_iter(elsewhere.read("modes").lines().collect::<BTreeSet<_>>()), ["700"]);
}

#[test(needs("git"))]
fn bad_use_is_refused() {
    let sandbox = shop();
    sandbox.refuses("replay --seed 2", &["--faults"]);
    sandbox.refuses("replay --faults 0", &["--faults"]);
    sandbox.refuses("replay --faults 1 --check", &["only one commit"]);
}

/// Some edit must build, fail tests, and get a selection.
fn edits_fail_tests_and_none_is_missed(sandbox: &Sandbox) {
    commit_all(sandbox);
    let faults = &sandbox.json("replay --faults 4")["faults"];
    let has_selection = |edit: &Value| edit["share"].as_f64().is_some_and(|share| share > 0.0);
    assert!(faults["edits"].as_array().unwrap().iter().any(has_selection), "{faults}");
}

fn initialised(sandbox: Sandbox) -> Sandbox {
    sandbox.ok("init");
    sandbox
}

#[test(needs("git", "cc", "cmake", full_landlock()))]
fn with_ctest() {
    edits_fail_tests_and_none_is_missed(&initialised(Sandbox::with_fixture("runners/ctest")));
}

#[test(needs("git", "go", full_landlock()))]
fn with_go() {
    edits_fail_tests_and_none_is_missed(&initialised(Sandbox::with_fixture("runners/go")));
}

#[test(needs("git", rust(), full_landlock()))]
fn with_cargo() {
    let sandbox = Sandbox::with_fixture("runners/cargo");
    sandbox.write(".gitignore", "/target\nCargo.lock\n").shell("mv Cargo.toml.in Cargo.toml");
    edits_fail_tests_and_none_is_missed(&initialised(sandbox));
}

#[test(needs("git", npm_package("vitest"), full_landlock()))]
fn with_vitest() {
    let sandbox = javascript::project("runners/javascript", "vitest");
    sandbox.write(".gitignore", "node_modules\n");
    edits_fail_tests_and_none_is_missed(&sandbox);
}
