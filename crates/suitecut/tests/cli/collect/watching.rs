//! What the hook and the tracer see of a test's processes, and what they admit to not seeing.

use serde_json::{Value, json};
use suitecut_core::model::Kind;

use super::{COLLECT, STORE, profiles, used};
use crate::support::{Sandbox, names};
use crate::tools::static_libc;

const UNWRITTEN: &str = "a process ended without writing its coverage";

/// `uses.c`, built with these flags as `prog`.
fn project(flags: &str) -> Sandbox {
    let sandbox = Sandbox::with_fixture("watching");
    sandbox.write("data/a.txt", "a").write("data/deep/b.txt", "b");
    sandbox.shell(&format!("ln -s data/a.txt link; cc -w --coverage {flags} uses.c -o prog"));
    sandbox
}

/// Measures tests that are named by their commands, and gives the reason for each that is not judged.
fn collect(sandbox: &Sandbox, commands: &[&str]) -> Value {
    sandbox.write("tests.tsv", commands.iter().map(|command| format!("{command}\t{command}\n")).collect::<String>());
    sandbox.json(&format!("{COLLECT} -j 1"))["not_judged"].take()
}

fn sees_each_use(sandbox: &Sandbox) {
    let uses: [(&str, Kind, &[&str]); 17] = [
        ("./prog fopen data/a.txt", Kind::Opened, &["data/a.txt"]),
        ("./prog fopen link", Kind::Opened, &["data/a.txt", "link"]),
        ("./prog fopen absent", Kind::Asked, &["absent"]),
        ("./prog openat a.txt", Kind::Opened, &["data/a.txt"]),
        ("./prog syscall data/a.txt", Kind::Opened, &["data/a.txt"]),
        ("./prog stat data/deep", Kind::Asked, &["data/deep"]),
        ("./prog stat data/deep", Kind::Listed, &[]),
        ("./prog statx data/a.txt", Kind::Asked, &["data/a.txt"]),
        ("./prog access data/a.txt", Kind::Asked, &["data/a.txt"]),
        ("./prog access data/a.txt", Kind::Opened, &[]),
        ("./prog readlink link", Kind::Asked, &["data/a.txt", "link"]),
        ("./prog x; printf '' >>data/a.txt; cat data/a.txt", Kind::Asked, &["data", "data/a.txt"]),
        ("./prog x; echo a 1<>new; cat new", Kind::Opened, &[]),
        ("./prog opendir data", Kind::Listed, &["data"]),
        ("./prog scandir data", Kind::Listed, &["data"]),
        ("./prog ftw data", Kind::Listed, &["data", "data/deep"]),
        ("./prog glob 'data/*/*.txt'", Kind::Listed, &["data", "data/deep"]),
    ];
    let mut commands = uses.map(|(command, ..)| command).to_vec();
    commands.dedup();
    assert_eq!(collect(sandbox, &commands), json!({}));
    for (command, kind, paths) in uses {
        assert_eq!(used(&sandbox.path(STORE), command, kind).unwrap(), paths, "{command}: {kind:?}");
    }
}

#[test]
fn the_hook_sees_each_way_of_using_a_path() {
    sees_each_use(&project(""));
}

#[test]
fn the_hook_sees_the_same_of_a_constructor_that_runs_before_its_own() {
    // A library in the project would itself count as a file that each test opens.
    let (sandbox, outside) = (project(""), Sandbox::new());
    let library = outside.path("early.so");
    sandbox.write("empty.c", "int main(void) { return 0; }\n").shell(&format!(
        "cc -w -shared -fPIC -Dmain='__attribute__((constructor)) early' uses.c -o {library:?}
         cc --coverage empty.c -Wl,--no-as-needed {library:?} -o prog"
    ));
    sees_each_use(&sandbox);
}

#[test(needs(static_libc()))]
fn the_tracer_sees_the_same_of_a_static_program() {
    sees_each_use(&project("-static"));
}

#[test(needs(static_libc()))]
fn a_static_program_accounts_for_its_coverage_and_that_of_its_children() {
    let [crashes, child_crashes] = ["./prog x; ./prog abort; true", "./prog fork abort"];
    let doubts = collect(&project("-static"), &["./prog x", "./prog fork exit", crashes, child_crashes]);
    assert_eq!(doubts, json!({crashes: UNWRITTEN, child_crashes: UNWRITTEN}));
}

#[test]
fn a_child_with_an_environment_of_its_own_is_followed_and_does_not_notice() {
    let reads = ["./prog spawn data/a.txt", "./prog system '/bin/cat data/a.txt'"];
    let unchanged = r#"./prog x && test "$(env -i A=1 LD_PRELOAD= env | xargs)" = 'A=1 LD_PRELOAD='"#;
    let sandbox = project("");
    assert_eq!(collect(&sandbox, &[reads[0], reads[1], unchanged]), json!({}));
    for command in reads {
        assert_eq!(used(&sandbox.path(STORE), command, Kind::Opened).unwrap(), ["data/a.txt"], "{command}");
    }
}

/// The loader also passes the hook over for a process whose user is not its real one, which only root could arrange here.
#[test]
fn a_shell_that_does_not_get_the_hook_casts_doubt_on_all_that_it_may_start() {
    let sandbox = project("");
    sandbox.write(
        "hide.c",
        r#"int main(int argc, char **argv) {
            char away[4096];
            if (argc < 3) return 0;
            sprintf(away, "%s.away", argv[2]);
            system("true");
            if (rename(argv[2], away)) return 1;
            if (*argv[1] == 's') system("./prog abort");
            else if (*argv[1] == 'p') pclose(popen("./prog abort", "r"));
            else if (*argv[1] == 'e' && !fork()) execl("/bin/sh", "sh", "-c", "./prog abort", NULL);
            wait(NULL);
            return rename(away, argv[2]);
        }"#,
    );
    sandbox.shell(
        "cc -w --coverage -include stdio.h -include stdlib.h -include unistd.h -include sys/wait.h hide.c -o hide",
    );
    let [system, popen, exec, none] =
        ["system", "popen", "exec", "none"].map(|way| format!("./hide {way} $LD_PRELOAD 2>/dev/null"));
    // The loader's complaint makes this one run again, with no hook at all.
    let loud = "./hide system $LD_PRELOAD";
    let unwatched = "it started a process that could not be watched";
    // The first test to rename the hook may count as having written it, and later ones as reading what it left.
    let doubts = collect(&sandbox, &[&none, &system, &popen, &exec, loud]);
    assert_eq!(doubts, json!({&system: unwatched, popen: unwatched, exec: unwatched, loud: unwatched}));
    assert_eq!(used(&sandbox.path(STORE), &system, Kind::Asked), None);
}

#[test]
fn a_library_is_found_through_its_callers_search_path_and_owes_its_coverage() {
    let sandbox = project("");
    sandbox.write("lib/plugin.c", "void work(void) {}\n").write(
        "host.c",
        "#include <dlfcn.h>\n#include <stdlib.h>\n\
         int main(int argc, char **argv) { if (!dlopen(argv[1], RTLD_NOW)) return 1; if (argc > 2) abort(); }",
    );
    sandbox
        .shell("cc --coverage -shared -fPIC lib/plugin.c -o lib/plugin.so; cc host.c -ldl -Wl,-rpath,$PWD/lib -o host");
    let crashes = "./prog x; ./host lib/plugin.so abort; true";
    assert_eq!(collect(&sandbox, &["./host plugin.so", crashes]), json!({crashes: UNWRITTEN}));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_program_that_makes_its_own_system_calls_has_unknown_files() {
    let sandbox = project("");
    sandbox.write(
        "raw.c",
        r#"int main(void) { long file; __asm__("syscall" : "=a"(file) : "a"(2), "D"("data/a.txt"), "S"(0) : "rcx", "r11"); }"#,
    );
    sandbox.shell("cc --coverage raw.c -o raw");
    assert_eq!(collect(&sandbox, &["./raw", "./prog x"]), json!({}));
    assert_eq!(
        ["./raw", "./prog x"].map(|test| used(&sandbox.path(STORE), test, Kind::Asked).is_some()),
        [false, true]
    );
}

#[test]
fn a_detached_job_counts_for_its_test_and_a_server_casts_doubt_on_those_it_serves() {
    let detached = "./prog x; setsid sh -c 'sleep 0.3; ./prog cached own' >/dev/null 2>&1 &";
    let starts =
        "mkfifo questions answers; setsid ./prog serve questions >/dev/null 2>&1 & echo >questions; head -1 answers";
    let asks = "./prog x; echo >questions; head -1 answers";
    let stops = "./prog x; echo q >questions; sleep 1";
    let sandbox = project("");
    let doubts = collect(&sandbox, &[detached, starts, "./prog beside", asks, stops]);
    assert_eq!(doubts[asks], "a server that it did not start may have run code for it");
    assert!(doubts[starts].is_string() && doubts[detached].is_null() && doubts["./prog beside"].is_null(), "{doubts}");
    assert_eq!(names(&profiles(&sandbox, STORE)[detached]["functions"]), ["cached", "compute", "main"]);
}

#[test]
fn a_cache_on_disk_casts_doubt_on_those_that_did_not_fill_it() {
    let leftover = "it read a file that another test or an earlier run wrote";
    let [fills, reads] = ["./prog cached cache first", "./prog cached cache second"];
    let tests = [fills, reads, "echo a >own; ./prog fopen own", "echo b >own; ./prog fopen own"];
    let sandbox = project("");
    assert_eq!(collect(&sandbox, &tests), json!({reads: leftover}));
    assert_eq!(collect(&sandbox, &tests), json!({fills: leftover, reads: leftover}));
}
