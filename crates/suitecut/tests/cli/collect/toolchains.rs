//! The ways in which compilers and their flags change where coverage goes, and what it can be trusted for.

use serde_json::json;
use suitecut_core::model::Kind;

use super::{COLLECT, STORE, profiles, used};
use crate::select::edit;
use crate::support::{Sandbox, names};
use crate::tools::rust;

const LEFT_EARLY: &str = "a throw, panic, longjmp or exit left counts that clang and rustc get wrong";

const MAIN: &str = "extern \"C\" void exit(int);
int twice(int n);
int main(int argc, char **argv) {
    if (argv[1][0] == 'e') exit(0);
    try { if (argv[1][0] == 't') throw 1; } catch (int) {}
    return twice(0);
}
";

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("main.cpp", MAIN).write("sub/main.cpp", "int twice(int n) {\n    return 2 * n;\n}\n");
    sandbox.write("tests.tsv", "returns\tout/app r\nexits\tout/app e\nthrows\tout/app t\n").shell("mkdir out");
    sandbox
}

#[track_caller]
fn assert_both_sources_are_measured(sandbox: &Sandbox) {
    let lines = profiles(sandbox, STORE)["returns"]["lines"].take();
    assert_eq!(Vec::from_iter(lines.as_object().unwrap().keys()), ["main.cpp", "sub/main.cpp"]);
    assert_eq!(lines["sub/main.cpp"]["2"], 1);
}

#[test(needs("g++"))]
fn gcc_is_measured_wherever_its_flags_send_counters_and_whatever_they_call_the_sources() {
    for flags in [
        "-fprofile-dir=counts -ffile-prefix-map=$OLDPWD=.",
        "-fprofile-dir=$PWD/counts -ffile-prefix-map=$OLDPWD=/src/app",
    ] {
        let sandbox = project();
        sandbox.shell(&format!(
            "cd out; g++ --coverage {flags} -c $OLDPWD/main.cpp; g++ --coverage {flags} -c $OLDPWD/sub/main.cpp -o sub.o
             g++ --coverage main.o sub.o -o app"
        ));
        assert_eq!(sandbox.json(COLLECT)["not_judged"], json!({}));
        assert_both_sources_are_measured(&sandbox);
        sandbox.ok("run");
    }
}

#[test(needs("clang++", "llvm-cov"))]
fn clangs_counts_are_trusted_only_where_every_call_returned() {
    for flags in ["--coverage", "-fprofile-instr-generate -fcoverage-mapping"] {
        let sandbox = project();
        sandbox.shell(&format!(
            "for folder in . sub; do (cd $folder; clang++ {flags} -c main.cpp); done
             clang++ {flags} main.o sub/main.o -o out/app"
        ));
        assert_eq!(sandbox.json(COLLECT)["not_judged"], json!({"exits": LEFT_EARLY, "throws": LEFT_EARLY}));
        assert_both_sources_are_measured(&sandbox);
    }
}

#[test(needs("clang"))]
fn two_objects_that_share_a_file_of_counters_are_noticed() {
    let sandbox = Sandbox::new();
    sandbox.write("a/util.c", "void a(void) {}\n").write("b/util.c", "void b(void) {}\n");
    sandbox.write("main.c", "int main(void) {}\n").write("tests.tsv", "t\t./app\n");
    sandbox.shell("clang --coverage a/util.c b/util.c main.c -o app");
    let reason = "two sources of one name share a .gcda file; compile each on its own";
    assert_eq!(sandbox.json(COLLECT)["not_judged"]["t"], reason);
}

#[test(needs(rust()))]
fn cargo_takes_the_users_arguments_and_measures_a_shared_library() {
    let sandbox = Sandbox::with_fixture("watching/cargo");
    sandbox.shell("mv Cargo.toml.in Cargo.toml; mv calc/Cargo.toml.in calc/Cargo.toml");
    assert_eq!(sandbox.json("init")["problems"], json!([]));
    let args = r#"["--features", "extra", "--", "--include-ignored", "--skip", "unwanted"]"#;
    sandbox.write("suitecut.toml", format!("[runner]\nkind = \"cargo\"\nargs = {args}\n"));
    assert_eq!(sandbox.json("collect")["not_judged"], json!({"shop panics": LEFT_EARLY}));
    let shown = profiles(&sandbox, STORE);
    assert_eq!(Vec::from_iter(shown.as_object().unwrap().keys()), ["shop doubles", "shop panics"]);
    assert_eq!(shown["shop doubles"]["lines"]["calc/src/lib.rs"]["2"], 1);
}

#[test(needs("go"))]
fn go_is_measured_across_modules_with_what_it_reads_before_the_first_test() {
    let sandbox = Sandbox::with_fixture("watching/go");
    sandbox.ok("init");
    let config =
        sandbox.read("suitecut.toml").replace("\"./tax/...\"", "\"./tax/...\", \"-short\", \"-tags\", \"cheap\"");
    assert_eq!(sandbox.write("suitecut.toml", config).json("collect")["not_judged"], json!({}));
    let [total, colour, on] = ["example.org/shop.TestTotal", "example.org/shop.TestColour", "example.org/tax.TestOn"];
    let selected_after = |path: &str, old: &str, new: &str| {
        edit(&sandbox, path, old, new);
        let selected = sandbox.json("select")["selected"].take();
        edit(&sandbox, path, new, old);
        selected
    };
    assert_eq!(names(&selected_after("tax/tax.go", "/ 5", "/ 4")), [total, on]);
    assert_eq!(names(&selected_after("testdata/colour.txt", "blue", "red")), [colour, total]);
    let opened = used(&sandbox.path(STORE), total, Kind::Opened).unwrap();
    assert_eq!(opened, ["shop_test.go", "testdata/colour.txt"]);
}
