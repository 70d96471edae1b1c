//! `suitecut collect` on a small C program, built for real.

mod calls;
mod interrupts;
mod toolchains;
mod watching;

use std::path::Path;

use serde_json::{Value, json};
use suitecut_core::model::Kind;
use suitecut_core::store::Store;

use crate::support::{Run, Sandbox, assert_has, names};

pub(crate) const COLLECT: &str = "collect --tests tests.tsv";
pub(crate) const STORE: &str = ".suitecut/suite.db";

pub(crate) fn build(sandbox: &Sandbox, flags: &str) {
    sandbox.shell(&format!(
        "cc {flags} -fPIC -c prog.c library.c && cc {flags} -shared library.o -o library.so
         cc {flags} -pthread prog.o \"$PWD/library.so\" -o prog"
    ));
}

/// The program built with these flags, and a file of these tests.
pub(crate) fn project(flags: &str, tests: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with_fixture("collect");
    build(&sandbox, flags);
    sandbox.write("tests.tsv", tests.iter().map(|(name, command)| format!("{name}\t{command}\n")).collect::<String>());
    sandbox
}

/// What `show` says of each test, without the times.
pub(crate) fn profiles(sandbox: &Sandbox, store: &str) -> Value {
    let mut tests = sandbox.json(&format!("show {store}"))["tests"].take();
    tests.as_object_mut().unwrap().values_mut().for_each(|test| test["seconds"] = Value::Null);
    tests
}

/// The paths of one kind that a test used, or `None` if that is unknown.
fn used(store: &Path, test: &str, kind: Kind) -> Option<Vec<String>> {
    let store = Store::open(store).unwrap();
    let set = store.set(store.find(test).unwrap(), kind).unwrap()?;
    let mut paths: Vec<String> = set.iter().map(|id| store.describe(kind, id).unwrap()).collect();
    paths.retain(|path| !["prog", "library.so", "."].contains(&path.as_str()));
    paths.sort();
    Some(paths)
}

#[test]
fn each_test_gets_its_own_coverage_with_that_of_its_child_processes() {
    let tests = [("one", "./prog a"), ("é [copy]", "./prog a"), ("two", "./prog b; (sleep 0.1; ./prog b library) &")];
    let sandbox = project("--coverage", &tests);
    assert_has(&sandbox.ok(&format!("{COLLECT} -j 3")), &["3 tests, 3 passed", "Next: suitecut redundant "]);
    let shown = profiles(&sandbox, STORE);
    assert_eq!(names(&shown["one"]["functions"]), ["a", "main"]);
    assert_eq!(names(&shown["two"]["functions"]), ["b", "in_library", "main"]);
    assert_eq!(shown["two"]["lines"]["prog.c"]["14"], 2);
    assert_eq!(sandbox.json("redundant")["groups"].as_array().unwrap().len(), 1);
    assert_eq!(sandbox.shell("find . -name '*.gcda'"), "");
}

#[test]
fn a_test_whose_coverage_may_be_incomplete_is_not_judged() {
    let tests = [
        ("sound", "./prog a fork"),
        ("fails", "./prog a fail"),
        ("skips", "./prog a; exit 77"),
        ("crashes", "./prog a abort"),
        ("runs nothing", "true"),
        ("hides a crash", "./prog a; ./prog b abort; true"),
        ("child ends abruptly", "./prog a fork_exit"),
        ("clears the environment", "./prog a; env -i ./prog b"),
        ("drops the prefix", "./prog a; unset GCOV_PREFIX; ./prog b"),
        ("drops the hook and crashes", "./prog a; LD_PRELOAD= ./prog b abort; true"),
        ("has its own prefix", "./prog a; GCOV_PREFIX=own ./prog b"),
    ];
    let sandbox = project("--coverage", &tests);
    let expected = json!({
        "fails": "failed",
        "skips": "skipped",
        "crashes": "crashed",
        "runs nothing": "no coverage recorded",
        "hides a crash": "a process ended without writing its coverage",
        "child ends abruptly": "a process ended without writing its coverage",
        "drops the hook and crashes": "a process ended without writing its coverage",
        "has its own prefix": "a process wrote its coverage into the build tree",
    });
    assert_eq!(sandbox.json(COLLECT)["not_judged"], expected);
    assert_eq!(sandbox.json("redundant")["not_judged"], expected);

    let shown = profiles(&sandbox, STORE);
    for test in ["clears the environment", "drops the prefix"] {
        assert_eq!(names(&shown[test]["functions"]), ["a", "b", "main"]);
    }
}

#[test]
fn the_hook_gets_on_with_another_preloaded_library() {
    let sandbox = project("--coverage", &[("t", "LD_PRELOAD=\"$PWD/other.so $LD_PRELOAD\" env ./prog a")]);
    sandbox.write(
        "other.c",
        "#define _GNU_SOURCE\n#include <dlfcn.h>\ntypedef int Exec(const char *, char **);\n\
         int execvpe(const char *file, char **words, char **_) { return ((Exec *)dlsym(RTLD_NEXT, \"execvp\"))(file, words); }",
    );
    sandbox.shell("cc -shared -fPIC other.c -ldl -o other.so");
    assert_eq!(sandbox.json(&format!("{COLLECT} --timeout 60"))["outcomes"], json!({"passed": 1}));
}

#[test]
fn a_test_that_hangs_is_stopped_and_recorded() {
    let sandbox = project("--coverage", &[("hangs", "sleep 600")]);
    assert_eq!(sandbox.json(&format!("{COLLECT} --timeout 0.2"))["outcomes"], json!({"timeout": 1}));
}

#[test]
fn records_the_projects_files_that_each_test_reads_or_looks_for() {
    let tests = [
        ("reads", "./prog read data/a.txt read absent.txt read /dev/null; ./prog < b.txt"),
        ("own file", "echo x > own.txt; ./prog read own.txt; rm own.txt; ls data"),
        ("own environment", "./prog; env -i cat b.txt"),
    ];
    let sandbox = project("--coverage", &tests);
    sandbox.write("data/a.txt", "a").write("b.txt", "b").ok(COLLECT);
    let used = |test, kind| used(&sandbox.path(STORE), test, kind);
    assert_eq!(used("reads", Kind::Opened).unwrap(), ["b.txt", "data/a.txt"]);
    assert_eq!(used("reads", Kind::Asked).unwrap(), ["absent.txt"]);
    assert_eq!(used("own file", Kind::Opened).unwrap(), [""; 0]);
    assert_eq!(used("own file", Kind::Listed).unwrap(), ["data"]);
    assert_eq!(used("own environment", Kind::Opened).unwrap(), ["b.txt"]);
    sandbox.write("suitecut.toml", "[collect]\nopened = false").ok(COLLECT);
    assert_eq!([Kind::Opened, Kind::Asked].map(|kind| used("reads", kind)), [None, None]);
}

#[test]
fn repeating_masks_noise_and_marks_the_calls_as_unstable() {
    let tests = [("x", "./prog toggle x.mark"), ("y", "./prog toggle y.mark")];
    let sandbox = project("--coverage -finstrument-functions", &tests);
    let summary = sandbox.ok(&format!("{COLLECT} --repeat 2 --calls"));
    assert_has(&summary, &["unstable call sequence", "masked as noise: 1 function, 3 lines, 2 branches"]);
    assert_eq!(sandbox.json("redundant")["groups"], json!([]));
    assert_eq!(sandbox.json("redundant --by line")["groups"].as_array().unwrap().len(), 1);
}

#[test]
fn masked_points_that_only_dropped_tests_run_are_named() {
    let flaky = "if rm mark; then ./prog a b; else touch mark; ./prog a; fi";
    let sandbox = project("--coverage", &[("plain", "./prog a"), ("flaky", flaky), ("steady", "./prog a b")]);
    sandbox.ok(&format!("{COLLECT} --repeat 2"));
    // What is noise in one test still counts in another that runs it steadily.
    assert_has(&sandbox.write("list", "plain\n").run("verify --list list").expect_code(1).stdout, &["b (prog.c)"]);
    assert_eq!(sandbox.write("list", "steady\n").json("verify --list list")["lost_noise"], json!([]));

    sandbox.write("tests.tsv", format!("plain\t./prog a\nflaky\t{flaky}\n")).ok(&format!("{COLLECT} --repeat 2"));
    let said = sandbox.write("list", "plain\n").ok("verify --list list");
    assert_has(&said, &["but for points that are masked", "run by no kept test: "]);
}

#[test]
fn globs_choose_the_sources() {
    let sandbox = project("--coverage", &[("t", "./prog library")]);
    for (flag, functions) in [("--exclude 'lib*'", "main"), ("--include library.c", "in_library")] {
        sandbox.ok(&format!("{COLLECT} {flag}"));
        assert_eq!(names(&profiles(&sandbox, STORE)["t"]["functions"]), [functions]);
    }
}

#[test]
fn bad_input_is_refused_with_its_cure_and_leaves_the_store_alone() {
    let sandbox = project("--coverage", &[("t", "./prog a")]);
    sandbox.ok(COLLECT);
    let before = std::fs::read(sandbox.path(STORE)).unwrap();
    sandbox.refuses("collect", &["suitecut init", "--tests FILE"]);
    sandbox
        .write("twice.tsv", "t\t./prog\nt\t./prog a\n")
        .refuses("collect --tests twice.tsv", &["twice.tsv:2: duplicate"]);
    sandbox.write("typo.tsv", "t\t./porg\n").refuses("collect --tests typo.tsv", &["`t` failed with exit code 127"]);
    sandbox.write("cut.tsv", "t\t./prog; find \"$GCOV_PREFIX\" -name prog.gcda -exec truncate -s 70 {} +\n");
    sandbox.refuses("collect --tests cut.tsv", &["prog.gcda"]);
    sandbox.write("rebuilds.tsv", "a\t./prog\nb\techo >> library.gcno\n");
    sandbox.refuses("collect --tests rebuilds.tsv -j 1", &["library.gcno: two builds are mixed"]);

    build(&sandbox, "--coverage");
    sandbox.shell("echo 'void more(void) {}' >> prog.c && cc --coverage -frandom-seed=1 -c prog.c");
    sandbox.refuses(COLLECT, &["prog.gcno is stale"]);
    sandbox.shell("rm prog.gcno");
    sandbox.refuses(COLLECT, &["prog.gcno", "Rebuild"]);
    build(&sandbox, "");
    sandbox.refuses(COLLECT, &["tests.tsv: no test wrote any coverage", "--coverage"]);
    assert_eq!(std::fs::read(sandbox.path(STORE)).unwrap(), before);
    assert_eq!(sandbox.shell("ls .suitecut"), "leftovers.json\nsuite.db\n");
}

#[test]
fn warns_of_a_source_that_is_newer_than_its_object() {
    let sandbox = project("--coverage", &[("t", "./prog a")]);
    sandbox.shell("touch -t 200001010000 prog.gcno");
    assert_has(&Run::of(&mut sandbox.command(COLLECT)).expect_code(0).stderr, &["prog.c is newer than its object"]);
    assert_has(&sandbox.ok("select"), &["all 1 test", "prog.c was newer than its object"]);
    sandbox.ok(&format!("{COLLECT} --shard 1/1 -o shard.db"));
    sandbox.ok("merge shard.db -o merged.db");
    assert_has(&sandbox.ok("select --store merged.db"), &["all 1 test", "prog.c was newer than its object"]);
}

#[test]
fn jobs_that_go_to_another_cluster_are_looked_for_there() {
    let sandbox = project("--coverage", &[("t", "./prog a")]);
    // The one task ends only when the right cluster has been asked for the fourth time.
    sandbox.write("bin/sbatch", "#!/bin/sh\nfor script; do :; done; echo $script >>$STATE/jobs; echo '7;far'\n").write(
        "bin/squeue",
        r#"#!/bin/sh
case "$*" in *--clusters=far*) echo 'CLUSTER: far' ;; *) exit 0 ;; esac
test -e $STATE/jobs || exit 0
echo >>$STATE/looks
if [ $(wc -l <$STATE/looks) -lt 4 ]; then echo '1 R'; else cd $STATE/..; SLURM_ARRAY_TASK_ID=1 sh $(cat $STATE/jobs) >&2; fi
"#,
    );
    let collect = format!("{} {COLLECT} --on slurm -- -M far", crate::support::BINARY);
    sandbox.shell(&format!("chmod +x bin/*; STATE=$PWD/bin PATH=$PWD/bin:$PATH {collect}"));
    assert_eq!(sandbox.read("bin/jobs").lines().count(), 1);
    assert_eq!(names(&profiles(&sandbox, STORE)["t"]["functions"]), ["a", "main"]);
}
