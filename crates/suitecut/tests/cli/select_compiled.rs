//! `select` on a build of our own, where it compares what the compiler made.
//!
//! Each edit is also built plainly, and every test whose output it changes must be among those selected.

use std::collections::BTreeSet;

use serde_json::json;

use crate::collect::profiles;
use crate::select::edit;
use crate::support::{Sandbox, assert_has, names};

/// Stands for every test.
const ALL: &str = "*";

/// A file, a text in it, and what replaces that text.
type Edit<'a> = (&'a str, &'a str, &'a str);
/// The edits of one change, and the tests that it must select.
type Case<'a> = (&'a [Edit<'a>], &'a str);

fn measured(fixture: &str, compilers: &str) -> Sandbox {
    let sandbox = Sandbox::with_fixture(fixture);
    sandbox.write("Makefile", format!("{compilers}\n{}", sandbox.read("Makefile")));
    sandbox.ok("init");
    sandbox.ok("collect");
    sandbox
}

/// Each test's name and output, from a copy that is built without us.
fn outputs(sandbox: &Sandbox) -> BTreeSet<String> {
    let script = format!(
        "cp {}/* . && make -s 2>/dev/null && while read -r name command; do echo $name $($command); done <tests.tsv",
        sandbox.root().display()
    );
    Sandbox::new().shell(&script).lines().map(str::to_owned).collect()
}

/// `in_doubt` are the tests that are selected whatever the change.
fn check(sandbox: &Sandbox, in_doubt: &[&str], cases: &[Case]) {
    let before = outputs(sandbox);
    let name = |output: &String| output.split(' ').next().unwrap().to_owned();
    let mut wrong = Vec::new();
    for &(edits, expected) in cases {
        let texts: Vec<String> = edits.iter().map(|(path, ..)| sandbox.read(path)).collect();
        edits.iter().for_each(|(path, from, to)| edit(sandbox, path, from, to));
        let result = sandbox.json("select");
        let selected: BTreeSet<String> = names(&result["selected"]).into_iter().map(str::to_owned).collect();
        let expected: BTreeSet<String> = match expected {
            ALL => before.iter().map(name).collect(),
            tests => tests.split_whitespace().chain(in_doubt.iter().copied()).map(str::to_owned).collect(),
        };
        let differing: BTreeSet<String> = outputs(sandbox).difference(&before).map(name).collect();
        if selected != expected || !differing.is_subset(&selected) {
            wrong.push(format!(
                "{edits:?} changes {differing:?}, and should select {expected:?}: {}",
                result["reasons"]
            ));
        }
        edits.iter().zip(texts).for_each(|((path, ..), text)| _ = sandbox.write(path, text));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test(needs("make", "gcc"))]
fn c_selects_by_code_data_and_links() {
    let sandbox = measured("select/built_c", "CC = gcc");
    let limit = ("calc.h", "LIMIT 10", "LIMIT 11");
    let low = ("calc.c", "        return 0;", "        n++;\n        return 7;");
    let starts = "#include <stdio.h>\n__attribute__((constructor)) void start(void) { puts(\"!\"); }\nint spare";
    let in_app = "early greet half high hook length line low mid one other part row size";
    check(
        &sandbox,
        &[],
        &[
            (&[("NOTES", "this", "that"), ("Makefile", "-O1", "-O1 -Wall -DIDLE"), ("tables.c", "= 1", "= 2")], ""),
            // Lines move under an assert, and a function and an include are added.
            (&[("calc.c", "int clamp(", "#include <math.h>\nint added(void) { return 1; }\nint clamp(")], ""),
            (&[limit], "high low mid"),
            (&[low, ("calc.h", "extern const", "int added(void);\nextern const")], "low"),
            // The statement does not explain what the macro does to another line.
            (&[low, limit], "high low mid"),
            (&[("calc.c", "        return 1;", "        n++;\n        return n;")], "early line"),
            (&[("calc.c", "    trace(n);", "    n += 2;\n    trace(n);")], "half small"),
            (&[("calc.h", "trace(value)\n", "trace(value) value++\n")], "small"),
            (&[("calc.c", "    case 2:", "    ARM(3);\n    case 2:")], "one other"),
            (&[("calc.h", "int high", "short high"), ("tables.c", "{2,", "{5,")], "row size"),
            (&[("parts.c", "return 3", "return 4"), ("greeting.in", "hello", "welcome")], "greet part"),
            (&[("parts.c", "int part", "int hook(int n) { return -n; }\nint part")], "hook"),
            (&[("parts.c", "int part", "int atoi(const char *text) { return *text; }\nint part")], ALL),
            (&[("spare.c", "int spare", starts)], ""),
            (
                &[
                    ("spare.c", "int spare", starts),
                    ("tables.c", "const int unused = 1", "int spare(), (*p)() = spare"),
                ],
                ALL,
            ),
            (&[("Makefile", "-DSMALL", "-DSMALL -ffast-math")], "small"),
            (&[("Makefile", "CFLAGS =", "LDFLAGS = -Wl,-z,now\nCFLAGS =")], in_app),
        ],
    );

    edit(&sandbox, "calc.h", "LIMIT 10", "LIMIT 11");
    edit(&sandbox, "tables.c", "{2,", "{5,");
    let reasons = &sandbox.json("select")["reasons"];
    assert_eq!(reasons["mid"], json!(["calc.h changed clamp, which this test ran"]));
    assert_eq!(reasons["row"], json!(["tables.c changed first, and this test ran row, which depends on it"]));
    edit(&sandbox, "spare.c", "return 1", "return missing");
    sandbox.refuses("select", &["the build failed", "spare.c"]);
}

fn cpp_selects_by_what_the_compiler_resolved(compiler: &str) {
    let default = ("shapes.hpp", "tax = 20", "tax = 25");
    let overriding = ("shapes.hpp", "int width = 2;", "int width = 2; int sides() const override { return 4; }");
    let overload = ("shapes.cpp", "static int sides", "int choose(Point, int) { return 5; }\nstatic int sides");
    check(
        &measured("select/built_cpp", &format!("CXX = {compiler}")),
        // clang's counts cannot be trusted after a throw.
        if compiler == "clang++" { &["caught"] } else { &[] },
        &[
            (&[default, overriding, overload], "adl box usual"),
            (&[("shapes.hpp", "n * n", "n * n + 1"), ("shapes.cpp", "(wanted);", "(2);")], "folded not_folded"),
            (&[("shapes.cpp", "catch (int)", "catch (long)"), ("shapes.hpp", "+= 1", "+= 2")], "caught scoped"),
            (&[("shapes.hpp", "return b;", "return b + 1;"), ("shapes.cpp", "2 * n", "3 * n")], "last total"),
            (&[("shapes.cpp", "    auto twice", "    if (count == 0) return -1;\n    auto twice")], "empty total"),
            (&[("shapes.cpp", "int run(", "static int start = gross(1);\nint run(")], ALL),
        ],
    );
}

#[test(needs("make", "g++"))]
fn cpp_selects_by_what_gcc_resolved() {
    cpp_selects_by_what_the_compiler_resolved("g++");
}

#[test(needs("make", "clang++"))]
fn cpp_selects_by_what_clang_resolved() {
    cpp_selects_by_what_the_compiler_resolved("clang++");
}

#[test(needs("make", "clang"))]
fn collect_changed_carries_over_where_lines_moved_and_a_diff_is_built_too() {
    let sandbox = measured("select/built_c", "CC = clang");
    edit(&sandbox, "calc.c", "int clamp(", "/* Two\n   lines. */\nint clamp(");
    edit(&sandbox, "calc.c", "        return 0;", "        n = 0;\n        return n;");
    assert_eq!(names(&sandbox.json("select")["selected"]), ["low"]);
    assert_has(&sandbox.ok("collect --changed"), &["Ran 1 test;"]);
    sandbox.ok("collect -o .suitecut/fresh.db");
    assert_eq!(profiles(&sandbox, ""), profiles(&sandbox, ".suitecut/fresh.db"));

    let diff =
        "--- a/calc.h\n+++ b/calc.h\n@@ -1,2 +1,2 @@\n-#define LIMIT 10\n+#define LIMIT 11\n #define HERE __LINE__\n";
    sandbox.write("limit.diff", diff);
    assert_eq!(names(&sandbox.json("select --diff limit.diff")["selected"]), ["high", "low", "mid"]);
    edit(&sandbox, "calc.c", "return 10;", "return 11;");
    assert_has(&sandbox.ok("select --all"), &["1 of 15 tests", "calc.c:48 changed kind"]);
}
