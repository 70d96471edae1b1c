//! Kills as a criterion, and the ways to spread `mutate` over time and machines.

use serde_json::{Value, json};

use super::twin::{mutant, mutants};
use crate::support::{BINARY, Sandbox, assert_has, names};

const PROGRAM: &str = r#"#include <stdio.h>
#include <stdlib.h>
static int fee(int age) {
    if (age < 18)
        return age * 2;
    return 50;
}
static int half(int n) {
    return n / 2;
}
int main(int count, char **words) {
    int value = atoi(words[1]);
    printf("%d\n", count > 2 ? half(value) : fee(value));
}
"#;

/// `adult`, `edge` and `old` run the same code, and only `edge` stands on the boundary.
pub(super) const TESTS: &str = "\
adult\ttest \"$(./fee 30)\" = 50
child\ttest \"$(./fee 5)\" = 10
edge\ttest \"$(./fee 18)\" = 50
half\t./fee 8 half
old\ttest \"$(./fee 70)\" = 50
";

fn project(program: &str, tests: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("fee.c", program)
        .write("tests.tsv", tests)
        .write("suitecut.toml", "[runner]\ntests = 'tests.tsv'\nbuild = 'cc --coverage fee.c -o fee'\n");
    sandbox
}

pub(super) fn measured(tests: &str) -> Sandbox {
    let sandbox = project(PROGRAM, tests);
    sandbox.ok("collect");
    sandbox
}

pub(super) fn statuses(result: &Value) -> Vec<&str> {
    mutants(result).iter().map(|mutant| mutant["status"].as_str().unwrap()).collect()
}

#[test]
fn the_only_killer_of_a_mutant_is_kept_and_explained() {
    let sandbox = measured(TESTS);
    let files = "find . -type f -not -path './.suitecut/*' -printf '%p %T@\\n' | sort";
    let before = sandbox.shell(files);
    let said = sandbox.ok("mutate");
    assert_eq!(sandbox.shell(files), before);
    assert_has(&said, &["Survivors", "fee.c:4", "18 -> 17"]);

    let kept = sandbox.json("minimize --cost count --list-out kept.txt")["kept"].take();
    assert!(names(&kept).contains(&"edge") && names(&kept).len() < 5, "{kept}");
    assert!(names(&sandbox.json("redundant")["kept"]).contains(&"edge"));
    sandbox.ok("verify --list kept.txt");
    sandbox.write("cover.txt", "adult\nchild\nhalf\n").run("verify --list cover.txt").expect_code(1);
    assert_has(&sandbox.ok("why edge --all"), &["fee.c:4", "- if (age < 18)", "+ if (age <= 18)"]);

    let report: Value = serde_json::from_str(&sandbox.read(".suitecut/mutation-report.json")).unwrap();
    let file = &report["files"]["fee.c"];
    assert_eq!(file["source"], PROGRAM);
    let boundary = mutants(file).iter().find(|mutant| mutant["replacement"] == "age <= 18").unwrap();
    assert_eq!(boundary["location"], json!({"start": {"line": 4, "column": 9}, "end": {"line": 4, "column": 17}}));
    assert_eq!(boundary["status"], "Killed");
}

#[test(needs("git"))]
fn a_tracked_object_file_is_in_the_copy() {
    let sandbox = Sandbox::new();
    sandbox.write("fee.c", PROGRAM).write("data/sample.o", "30").write(".gitignore", "*.o\n");
    sandbox.write("tests.tsv", "adult\ttest \"$(./fee $(cat data/sample.o))\" = 50\n");
    sandbox.write("suitecut.toml", "[runner]\ntests = 'tests.tsv'\nbuild = 'cc --coverage fee.c -o fee'\n");
    sandbox.shell("git init -q && git add -f .");
    sandbox.ok("collect");
    assert!(statuses(&sandbox.json("mutate")).contains(&"killed"));
}

#[test]
fn the_loss_is_measured_on_other_mutants_and_shown_for_that_list_alone() {
    let sandbox = measured(TESTS);
    sandbox.ok("mutate");
    assert_has(&sandbox.ok("minimize --cost count --list-out kept.txt"), &["evaluate --list kept.txt --mutants"]);
    let loss = |list: &str| sandbox.json(&format!("evaluate --list {list} --mutants 100"))["fresh_mutants"].take();
    let kept = loss("kept.txt");
    assert_eq!(kept["killed_by_list"], kept["killed_by_suite"]);
    assert_eq!(sandbox.json("minimize --cost count")["fresh_mutants"], kept);
    sandbox.ok("report --cost count -o page.html");
    assert_has(&sandbox.read("page.html"), &[&format!("0 of {} fresh mutants", kept["killed_by_suite"]), "n * 2"]);
    assert_eq!(sandbox.json("minimize --cost count --keep '*'")["fresh_mutants"], Value::Null);

    // Without `edge`, `age - 3 < 18` and `age < 25` go unnoticed.
    sandbox.write("cover.txt", "adult\nchild\nhalf\n");
    let cover = loss("cover.txt");
    let count = |key: &str| cover[key].as_f64().unwrap();
    assert_eq!(cover["killed_by_suite"], kept["killed_by_suite"]);
    assert_eq!(count("killed_by_suite") - count("killed_by_list"), 2.0);
    assert!((count("low")..count("high")).contains(&(count("killed_by_list") / count("killed_by_suite"))));
}

#[test]
fn output_kills_only_when_asked_and_only_if_it_is_steady() {
    let sandbox = measured(&format!("{TESTS}noisy\t./fee 17; date +%N\n"));
    assert_eq!(mutant(&sandbox.json("mutate"), "n / 2", "n * 2")["status"], "survived");
    let result = sandbox.json("mutate --by-output");
    assert_eq!(mutant(&result, "n / 2", "n * 2")["killed_by"], json!(["half"]));
    assert_eq!(mutant(&result, "18", "17")["status"], "survived");
    sandbox.write("suitecut.toml", sandbox.read("suitecut.toml") + "[output]\nmask = ['\\d{9}']\n").ok("collect");
    assert_eq!(mutant(&sandbox.json("mutate --by-output"), "18", "17")["killed_by"], json!(["noisy"]));
}

#[test]
fn a_flaky_test_is_no_witness() {
    let fails_in_turns = "flaky\t./fee 17; echo >>runs; test $((($(wc -l <runs) - 1) % 4)) -le 1\n";
    let sandbox = measured(&format!("{TESTS}{fails_in_turns}"));
    let run = sandbox.run("mutate --json").expect_code(0);
    assert_has(&run.stderr, &["flaky"]);
    assert!(mutants(&run.json()).iter().all(|mutant| mutant["killed_by"] != json!(["flaky"])));
    assert_eq!(mutant(&run.json(), "18", "17")["status"], "undecided");
}

#[test]
fn a_test_that_clears_its_environment_still_kills() {
    let sandbox = measured(&TESTS.replace("./fee 18", "env -u SUITECUT_BOARD ./fee 18"));
    assert_eq!(mutant(&sandbox.json("mutate -j 2"), "age < 18", "age <= 18")["killed_by"], json!(["edge"]));
}

#[test]
fn parts_in_time_and_on_machines_add_up_to_the_whole() {
    let sandbox = measured(TESTS);
    let whole = sandbox.json("mutate --shard 1/1 -o whole.db");

    assert!(statuses(&sandbox.json("mutate --shard 1/2")).contains(&"undecided"));
    sandbox.ok("mutate --shard 2/2");
    sandbox.run("merge .suitecut/mutants-1-of-2.db -o joined.db").expect_code(3);
    let joined = sandbox.json("merge .suitecut/mutants-1-of-2.db .suitecut/mutants-2-of-2.db -o joined.db");
    assert_eq!(statuses(&joined), statuses(&whole));

    // This scheduler runs each task as it is submitted.
    sandbox.write("bin/squeue", "#!/bin/sh\n").write(
        "bin/sbatch",
        "#!/bin/sh\nfor script; do :; done; for task in 1 2; do SLURM_ARRAY_TASK_ID=$task sh $script >&2; done; echo 7\n",
    );
    let farmed = sandbox
        .shell(&format!("chmod +x bin/*; PATH=$PWD/bin:$PATH {BINARY} mutate --on slurm --shards 2 -o farm.db --json"));
    assert_eq!(serde_json::from_str::<Value>(&farmed).unwrap(), joined);

    assert!(statuses(&sandbox.json("mutate --time-limit 0")).iter().all(|&status| status == "undecided"));
    assert_eq!(sandbox.json("mutate -j 1"), whole);
}

#[test]
fn kills_are_carried_through_unchanged_code() {
    let sandbox = measured(TESTS);
    sandbox.ok("mutate");
    sandbox.write("fee.c", format!("/* Fees. */\n{}", PROGRAM.replace("n / 2", "n / 4")));
    sandbox.refuses("mutate", &["fee.c", "collect --changed"]);
    sandbox.ok("collect --changed");
    assert_has(&sandbox.run("redundant").stderr, &["the kills of 1 test are unknown", "mutate --changed"]);
    // With no time to run a test, only a verdict that was carried can be there.
    assert_eq!(mutant(&sandbox.json("mutate --changed --time-limit 0"), "age < 18", "age <= 18")["status"], "killed");
    let result = sandbox.json("mutate --changed");
    let boundary = mutant(&result, "age < 18", "age <= 18");
    assert_eq!((&boundary["line"], &boundary["killed_by"]), (&json!(5), &json!(["edge"])));
    assert_eq!(mutant(&result, "n / 4", "n * 4")["status"], "survived");
    assert!(!statuses(&result).contains(&"undecided"));
    assert!(!sandbox.run("minimize").stderr.contains("unknown"));
}

/// A passing test runs neither the line that notices a wrong fee, nor the functions that report it.
#[test]
fn an_edit_that_only_a_failing_test_runs_changes_its_kills() {
    let checks = "#include <stdlib.h>\nint fee(int);\nvoid fail(void);\n\
                  static void give_up(void) {\n    fail();\n}\n\
                  int main(void) {\n    if (fee(5) != 10)\n        give_up();\n    return 0;\n}\n";
    let fail = "#include <stdlib.h>\nvoid fail(void) {\n    exit(1);\n}\n";
    let sandbox = Sandbox::new();
    let build = "cc --coverage fee.c tests/check.c tests/fail.c -o check";
    sandbox
        .write("fee.c", "int fee(int age) {\n    return age * 2;\n}\n")
        .write("tests/check.c", checks)
        .write("tests/fail.c", fail)
        .write("tests.tsv", "child\t./check\n")
        .write("suitecut.toml", format!("[runner]\ntests = 'tests.tsv'\nbuild = '{build}'\n"))
        .ok("collect");
    sandbox.ok("mutate");

    let edits = [
        ("tests/check.c", checks.replace("give_up();", "exit(0);")),
        ("tests/check.c", checks.replace("    fail();", "    exit(0);")),
        ("tests/fail.c", fail.replace("exit(1)", "exit(0)")),
    ];
    for (path, toothless) in edits {
        let strict = sandbox.read(path);
        for (text, status) in [(&toothless, "survived"), (&strict, "killed")] {
            sandbox.write(path, text).ok("collect --changed");
            assert_eq!(mutant(&sandbox.json("mutate --changed"), "2", "3")["status"], status, "{text}");
        }
    }
}

#[test]
fn without_changed_no_verdict_outlives_an_edit() {
    let program = "#include <stdlib.h>\nvoid refuse(void) {\n    exit(1);\n}\n\
                   int main(int count, char **words) {\n    if (count > 1)\n        refuse();\n}\n";
    let sandbox = measured(TESTS);
    sandbox.write("fee.c", program).write("tests.tsv", "alone\t./fee\n").ok("collect");
    assert_eq!(mutant(&sandbox.json("mutate"), "count > 1", "count >= 1")["status"], "killed");
    sandbox.write("fee.c", program.replace("exit(1)", "exit(0)")).ok("collect --changed");
    assert_eq!(mutant(&sandbox.json("mutate"), "count > 1", "count >= 1")["status"], "survived");
}

#[test]
fn no_verdict_is_stored_for_tests_that_are_not_as_measured() {
    let sandbox = measured(TESTS);
    let tests = format!("{TESTS}golden\t./fee 17 | cmp - golden.out\n");
    sandbox.write("golden.out", "34\n").write("helper.py", "").write("tests.tsv", &tests).ok("collect");
    sandbox.write("notes.md", "No test reads this.\n").write("list.txt", "adult\n").ok("mutate --sample 2");

    let edits = [("golden.out", "35\n"), ("helper.py", "pass\n"), ("tests.tsv", &tests.replace("= 50", "!= 0"))];
    for (path, text) in edits {
        let before = sandbox.read(path);
        sandbox.write(path, text);
        sandbox.refuses("mutate --sample 2", &[path, "collect --changed"]);
        sandbox.refuses("evaluate --list list.txt --mutants 2", &[path]);
        sandbox.write(path, before);
    }
    sandbox.write("test_new.py", "").refuses("mutate --sample 2", &["test_new.py"]);
    sandbox.ok("collect --changed");
    sandbox.ok("mutate --changed --sample 2");
    sandbox.refuses("mutate --include fees.c", &["matches --include fees.c"]);
}

#[test(needs("cmake", "make"))]
fn a_cmake_project_needs_no_more_than_init_and_collect() {
    let sandbox = Sandbox::new();
    let project = "cmake_minimum_required(VERSION 3.13)\nproject(span C)\nenable_testing()\n\
                   add_executable(span span.c)\ntarget_compile_options(span PRIVATE -Wall -Werror)\n\
                   add_test(NAME short COMMAND span)\n";
    let program = "int main(int count, char **words) {\n    return (words + count) - words > 1;\n}\n";
    sandbox.write("CMakeLists.txt", project).write("span.c", program).ok("init");
    sandbox.ok("collect");
    let result = sandbox.json("mutate");
    assert_eq!(mutant(&result, "1", "0")["killed_by"], json!(["short"]));
    assert_eq!(mutant(&result, "1", "2")["status"], "survived");
    assert_eq!(mutant(&result, "(words + count) - words", "(words + count) + words")["status"], "invalid");
    assert_eq!(sandbox.read("span.c"), program);
}

#[test]
fn a_stopped_run_gives_a_fair_sample_and_the_next_one_goes_on() {
    // Each kill takes three runs or more, so the time cannot suffice on any machine.
    let sandbox = measured(&TESTS.replace('\t', "\tsleep 0.1; "));
    let stopped = sandbox.json("mutate -j 1 --time-limit 3");
    let count = |key: &str| stopped["stopped"][key].as_f64().unwrap();
    assert!(count("tried") < count("planned") && count("low") < count("high"), "{stopped}");
    let spared = statuses(&stopped).into_iter().filter(|&status| status == "survived").count();
    assert!(spared as f64 <= count("tried") - count("killed"), "{stopped}");
    assert_has(&sandbox.ok("mutate --time-limit 0"), &["The time ran out"]);

    let whole = sandbox.json("mutate");
    assert_eq!(whole["stopped"], Value::Null);
    assert_eq!(statuses(&whole).into_iter().filter(|&status| status != "invalid").count() as f64, count("planned"));
}

#[test]
fn a_test_that_fails_in_the_copy_leaves_undecided_a_mutant_on_a_line_that_is_not_counted() {
    let program = PROGRAM.replace("return 50;", "return age + atoi(\"30\") - abs(\n        10\n    );");
    let sandbox = project(&program, "lax\t./fee 30\nstrict\ttest -f .git/mark && test \"$(./fee 30)\" = 50\n");
    sandbox.write(".git/mark", "").ok("collect");
    let result = sandbox.json("mutate");
    assert_eq!(mutant(&result, "10", "11")["status"], "undecided");
    assert_eq!(mutant(&result, "age * 2", "age / 2")["status"], "not_covered");
}

#[test(needs("cmake", "make"))]
fn a_mutant_in_code_that_only_a_fixture_runs_is_killed_by_the_test_that_needs_it() {
    let lists = "cmake_minimum_required(VERSION 3.16)\nproject(fee C)\nenable_testing()\nadd_executable(fee fee.c)\n\
                 add_test(NAME prepare COMMAND sh -c \"./fee 5 >fee.txt\")\n\
                 add_test(NAME check COMMAND grep -x 10 fee.txt)\n\
                 set_tests_properties(prepare PROPERTIES FIXTURES_SETUP fee)\n\
                 set_tests_properties(check PROPERTIES FIXTURES_REQUIRED fee)\n";
    let sandbox = Sandbox::new();
    sandbox.write("fee.c", PROGRAM).write("CMakeLists.txt", lists).ok("init");
    sandbox.ok("collect");
    assert_eq!(mutant(&sandbox.json("mutate"), "age * 2", "age / 2")["killed_by"], json!(["check"]));
}

#[test(needs("cc"))]
fn a_test_that_checks_stderr_kills_in_a_build_with_coverage() {
    let sandbox = Sandbox::new();
    sandbox.write("main.c", "#include <stdio.h>\nint main(int n, char **words) {\n  printf(\"%d\", n + 2);\n}\n");
    sandbox.write("tests.tsv", "three\ttest \"$(./main 2>&1)\" = 3\n");
    sandbox.write("suitecut.toml", "[runner]\ntests = 'tests.tsv'\nbuild = 'cc --coverage -o main main.c'\n");
    for flags in ["", "--unconfined"] {
        sandbox.ok("collect");
        let mutants = sandbox.json(&format!("mutate {flags}"))["mutants"].take();
        let mutants = mutants.as_array().unwrap();
        assert!(!mutants.is_empty() && mutants.iter().all(|it| it["status"] == "killed"), "{mutants:?}");
    }
}
