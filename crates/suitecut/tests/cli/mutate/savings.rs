//! What makes `mutate` cheaper changes no verdict.

use serde_json::json;

use super::twin::{Twin, mutant, mutants};
use super::workflow::{TESTS, measured, statuses};
use crate::support::{Sandbox, assert_has, names};
use crate::tools::pytest;

/// It sums the numbers on its input into a file. Most mutants of `idle` change a value that is never used.
const SUM: &str = r#"#include <stdio.h>
#include <stdlib.h>
static int idle(int n) {
    int a = n + 3, b = n * 5, c = n - 7, d = n + 9;
    a = a + b * 2;
    c = c - d + 4;
    return a + c * 6 - 8;
}
static int is_large(const int *limit, int n) {
    if (limit && *limit + 1 < n)
        return 1;
    return n != 0 && 100 / n == (n & 4);
}
int main(int count, char **words) {
    int n = 0, sum = 0, limit = 6;
    FILE *out = fopen(words[1], "w");
    while (scanf("%d", &n) == 1)
        sum += n + is_large(count > 2 ? &limit : NULL, n);
    idle(sum);
    if (sum == 99)
        sum += system("exit 0") + 1;
    fprintf(out, "%d\n", sum * 2);
    if (fclose(out) != 0)
        return 3;
    return 0;
}
"#;

const SUM_TESTS: &str = r#"echo >>starts
case $1 in
file) echo 1 0 2 | ./sum a && test "$(cat a)" = 6 ;;
chain) echo 4 | ./sum b limit && ./sum c limit <b && test "$(cat c)" = 18 ;;
full) echo 1 | ./sum /dev/full; test $? = 3 ;;
child) echo 99 | ./sum d && test "$(cat d)" = 200 ;;
*) echo 2 | ./sum /dev/null ;;
esac
"#;

#[test]
fn one_run_of_a_test_clears_many_mutants() {
    let tests =
        ["file", "chain", "full", "child"].map(String::from).into_iter().chain((0..12).map(|it| format!("lax{it}")));
    let tests = Vec::from_iter(tests);
    let sandbox = Sandbox::new();
    sandbox
        .write("sum.c", SUM)
        .write("check", SUM_TESTS)
        .write("tests.tsv", String::from_iter(tests.iter().map(|name| format!("{name}\tsh check {name}\n"))))
        .write("suitecut.toml", "[runner]\ntests = 'tests.tsv'\nbuild = 'cc --coverage sum.c -o sum'\n")
        .ok("collect");
    let result = sandbox.json("mutate -j 1");
    assert_eq!(mutant(&result, "sum * 2", "sum / 2")["status"], "killed");
    assert_eq!(mutant(&result, "fclose(out) != 0", "0")["killed_by"], json!(["full"]));
    let test = "for name in ${TEST:-file chain full child lax}; do sh check $name || exit; done";
    Twin { build: "cc -w sum.c -o sum", test }.check(&sandbox, &result);

    // Each of these would need a run of every test.
    let is_idle = |it: &&serde_json::Value| it["status"] == "survived" && it["line"].as_u64() < Some(8);
    let runs_of_their_own = mutants(&result).iter().filter(is_idle).count() * tests.len();
    let starts = sandbox.read(".suitecut/mutants/source/starts").len();
    assert!(starts < runs_of_their_own || !cfg!(target_arch = "x86_64"), "{starts} of {runs_of_their_own}");
}

#[test]
fn workers_try_one_test_side_by_side_in_copies_of_their_own() {
    // Copies are built only where they pay, which the measured times decide.
    let slow = "[ -n \"$SUITECUT_BOARD\" ] || sleep 4";
    let sandbox =
        measured(&format!("file\t{slow}; ./fee 17 >out; sleep 0.05; cat out\nplace\t{slow}; pwd; ./fee 9 half\n"));
    let alone = sandbox.json("mutate --by-output -j 1 -o .suitecut/alone.db");
    sandbox.shell("rm -r .suitecut/mutants");
    let run = sandbox.run("mutate --by-output -j 3 --json").expect_code(0);
    assert_eq!(run.json(), alone);
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);
    assert!(sandbox.path(".suitecut/mutants/copy-1/source/fee").exists());
    assert_eq!(mutant(&alone, "n / 2", "n * 2")["killed_by"], json!(["place"]));
}

#[test]
fn the_cost_is_foreseen_and_a_budget_bounds_it() {
    let sandbox = measured(TESTS);
    let whole = sandbox.run("mutate --json -o .suitecut/whole.db").expect_code(0);
    assert_has(&whole.stderr, &["roughly", "runs of the suite", "--budget"]);
    sandbox.refuses("mutate --budget 50", &["50x", "20min"]);
    for budget in ["0.00001x", "1ns"] {
        sandbox.shell("rm -r .suitecut/mutants");
        let run = sandbox.run(&format!("mutate --json --budget {budget} -o .suitecut/stopped.db")).expect_code(0);
        assert_has(&run.stderr, &["This run may take", "before any mutant was tried, after 0 of the 10 runs"]);
        let stopped = run.json();
        assert!(stopped["stopped"].is_object() && !statuses(&stopped).contains(&"survived"), "{stopped}");
    }
    let said = sandbox.ok("minimize .suitecut/stopped.db");
    assert!(said.contains("undecided") && !said.contains("kills every mutant"), "{said}");
    sandbox.ok("report .suitecut/stopped.db -o .suitecut/page.html");
    assert_has(&sandbox.read(".suitecut/page.html"), &["The time ran out"]);

    let ample = sandbox.json("mutate --budget 1000000X");
    assert_eq!(statuses(&ample), statuses(&whole.json()));
    assert!(names(&sandbox.json("minimize")["kept"]).contains(&"edge"));
}

#[test]
fn the_list_of_a_large_suite_is_filled_up_to_a_fiftieth() {
    let sandbox = measured(&String::from_iter((0..400).map(|age| format!("age{age}\t./fee {age}\n"))));
    let kept = |flags: &str| sandbox.json(&format!("minimize --cost count {flags}"))["kept"].take();
    assert_eq!(names(&kept("")).len(), 2);
    sandbox.ok("mutate --by-output --sample 6");
    assert!(names(&kept("--margin 1")).len() < 8);
    assert_eq!(names(&kept("--list-out kept.txt")).len(), 8);
    sandbox.ok("verify --list kept.txt");

    // Undecided mutants may need more tests.
    let few = measured(&String::from_iter((0..40).map(|age| format!("age{age}\t./fee {age}\n"))));
    few.ok("mutate --time-limit 0");
    assert_eq!(names(&few.json("minimize --cost count")["kept"]).len(), 5);
}

const TAGS: &str = "\
def tag(name, fallback):
    return name or (fallback)

def is_long(names, limit):
    return len(names) > 0 and names[0] is not None and len(names[0]) - 1 > limit
";

const TAG_TESTS: &str = "\
import os
from tags import *

def test_fallback():
    assert tag('', '') == ''

def test_long():
    assert is_long(['abcd'], 2) and not is_long([], 0) and not is_long([None], 0)

def test_flaky():
    tag('a', 'b')
    if 'SUITECUT_BOARD' in os.environ:
        with open('runs', 'a') as runs:
            runs.write('.')
        assert os.path.getsize('runs') % 4 in (1, 2)
";

#[test(needs(pytest()))]
fn python_compares_wide_conditions_and_confirms_kills_in_one_fork() {
    let sandbox = Sandbox::new();
    let steady = TAG_TESTS.split("def test_flaky").next().unwrap();
    sandbox.write("tags.py", TAGS).write("test_tags.py", steady).write("suitecut.toml", "[runner]\nkind = 'pytest'\n");
    sandbox.ok("collect");
    let result = sandbox.json("mutate -j 1");
    assert_eq!(mutant(&result, "fallback", "False")["status"], "killed");
    let test = r#"python3 -SB -c 'import sys, test_tags as t
[getattr(t, name)() for name in dir(t) if name.startswith(sys.argv[1] or "test_")]' "${TEST#*::}""#;
    Twin { build: "rm -rf __pycache__", test }.check(&sandbox, &result);

    sandbox.write("test_tags.py", TAG_TESTS).ok("collect");
    let result = sandbox.json("mutate -j 1");
    assert!(mutants(&result).iter().all(|mutant| mutant["killed_by"] != json!(["test_tags.py::test_flaky"])));
    assert_eq!(mutant(&result, "name", "False")["status"], "undecided");
}
