//! .gcda files from the compilers at hand, against gcov's own reading of them.

use std::fs;

use super::{keys, tests};
use crate::support::{Run, Sandbox, assert_has, fixture};

const RUNS: [(&str, &str); 4] = [("none", ""), ("fees", "40 13"), ("overdrawn", "5 -30 7 99"), ("exits", "20 103")];

/// Builds the ledger, and leaves each run's counters in `gcda/` and the report of `gcov` in `gcov/`.
fn record(compile: &str, gcov: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("ledger.cpp", fs::read(fixture("formats/ledger.cpp")).unwrap());
    sandbox.shell(&format!("{compile} --coverage -c ledger.cpp; {compile} --coverage ledger.o -o ledger"));
    for (name, arguments) in RUNS {
        sandbox.shell(&format!(
            "GCOV_PREFIX=gcda/{name} ./ledger {arguments}; cp gcda/{name}$(pwd -P)/ledger.gcda .
             mkdir -p gcov/{name}; LC_ALL=C {gcov} -b -c -t ledger.gcda > gcov/{name}/ledger.gcov; rm ledger.gcda"
        ));
    }
    sandbox
}

fn counts_equal(compile: &str, gcov: &str) {
    let sandbox = record(compile, gcov);
    let direct = tests(&sandbox, "gcda");
    assert_eq!(keys(&direct), ["exits", "fees", "none", "overdrawn"]);
    assert!(direct["fees"]["branches_taken"].as_u64() > Some(10));
    assert_eq!(direct, tests(&sandbox, "gcov"), "{compile}");
}

#[test(needs("g++", "gcov"))]
fn counts_equal_those_of_gcov_on_templates_and_exceptions() {
    // gcov's text, unlike its JSON, leaves out a lambda inside a template.
    counts_equal("g++ -O0", "gcov --json-format");
    counts_equal("g++ -O2", "gcov --json-format");
}

#[test(needs("clang++", "llvm-cov"))]
fn counts_equal_those_of_llvm_cov_on_templates_and_exceptions() {
    counts_equal("clang++ -O0", "llvm-cov gcov");
}

/// A C program, built and run once for each test under `in/`.
fn small_build(sandbox: &Sandbox, source: &str, tests: &str) {
    sandbox.write("a.c", source).shell(&format!(
        "gcc --coverage -c a.c; gcc --coverage a.o -o a
         for t in {tests}; do GCOV_PREFIX=in/$t GCOV_PREFIX_STRIP=99 ./a $t; cp a.gcno in/$t; done"
    ));
}

const SOURCE: &str = "int main(int n, char **v) {\n  if (v[1][0] == 'x')\n    n++;\n  return 0;\n}\n";

#[test(needs("gcc"))]
fn counters_of_two_builds_are_refused() {
    let sandbox = Sandbox::new();
    small_build(&sandbox, SOURCE, "x");
    small_build(&sandbox, &format!("\n{SOURCE}"), "y");
    sandbox.refuses("import in", &["two builds are mixed", "a.c"]);
    sandbox.shell("rm in/*/a.gcno");
    sandbox.refuses("import in", &["in/x/a.gcda", "stale"]);
}

#[test(needs("gcc"))]
fn the_counters_that_a_whole_suite_left_in_its_build_are_refused() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.c", SOURCE)
        .shell("mkdir -p app/src; cd app/src; gcc --coverage -c ../../a.c; gcc --coverage a.o; ./a.out x; ./a.out y");
    sandbox.refuses("import app", &["merged coverage", "GCOV_PREFIX"]);
}

#[test(needs("gcc", "gcov"))]
fn an_unknown_version_is_read_by_running_gcov() {
    let sandbox = Sandbox::new();
    small_build(&sandbox, SOURCE, "x y");
    let direct = tests(&sandbox, "in");
    // The real gcov stands in for that of the future, behind a script that puts its own version back.
    sandbox.shell("dd if=a.gcno of=version bs=4 skip=1 count=1");
    let restore = format!("dd if={} of=$file bs=4 seek=1 conv=notrunc status=none", sandbox.path("version").display());
    sandbox.write("future-gcov", format!("for file in object.gc??; do {restore}; done; exec gcov \"$@\""));
    for file in ["x/a.gcda", "x/a.gcno", "y/a.gcda", "y/a.gcno"].map(|file| format!("in/{file}")) {
        let mut bytes = fs::read(sandbox.path(&file)).unwrap();
        bytes[4..8].copy_from_slice(b"*19Z");
        sandbox.write(&file, bytes);
    }
    let future = format!("sh {}", sandbox.path("future-gcov").display());
    let run = Run::of(sandbox.command("show in --json").env("GCOV", future)).expect_code(0);
    assert_has(&run.stderr, &["gcov is run on each file"]);
    assert_eq!(run.json()["tests"], direct);
    assert_has(&Run::of(sandbox.command("show in").env("GCOV", "false")).expect_code(2).stderr, &["Z91*", "GCOV"]);
}
