//! The build that suitecut makes itself: never stale, and apart from the user's files.

use crate::select::edit;
use crate::support::{Sandbox, assert_has, names, require};

const LIST_FILES: &str = "find . -path ./.suitecut -prune -o -type f -exec cksum {} + | sort";

fn failed(sandbox: &Sandbox) -> Vec<String> {
    let ran = sandbox.run("run --json").json();
    names(&ran["failed"]).into_iter().map(String::from).collect()
}

#[test]
fn a_careless_makefile_never_leaves_a_stale_program() {
    if !require(&["make", "git"]) {
        return;
    }
    let sandbox = Sandbox::with_fixture("own_build");
    assert_eq!(sandbox.json("init")["runner"], "make");
    sandbox.shell("git init -q && git add -A");
    let before = sandbox.shell(LIST_FILES);
    sandbox.ok("collect");
    assert_eq!(sandbox.shell(LIST_FILES), before);
    assert_eq!(sandbox.shell("git ls-files --others --exclude-standard"), "");

    let shown = sandbox.json("show");
    let tests = shown["tests"].as_object().unwrap();
    assert_eq!(tests.keys().collect::<Vec<_>>(), ["tests/clamp", "tests/square", "tests/variable"]);
    assert!(tests.values().all(|test| test["outcome"] == "passed"), "{shown}");
    assert_eq!(sandbox.json("redundant")["not_judged"], serde_json::json!({}));
    assert_eq!(names(&tests["tests/clamp"]["functions"]), ["clamp", "main"]);
    assert!(tests["tests/clamp"]["lines"]["calc.c"]["6"].is_number(), "{shown}");

    let edits = [
        ("calc.h", "LIMIT 100", "LIMIT 200", "tests/clamp"),
        ("Makefile", "OFFSET=0", "OFFSET=1", "tests/square"),
        ("generate.c", "n * n", "n + n", "tests/square"),
    ];
    for (file, old, new, broken) in edits {
        edit(&sandbox, file, old, new);
        sandbox.shell(&format!("touch -t 200001010000 {file}"));
        assert_eq!(failed(&sandbox), [broken], "after the edit of {file}");
        edit(&sandbox, file, new, old);
    }

    edit(&sandbox, "calc.c", "return n <", "return missing <");
    for command in ["collect", "run --changed"] {
        sandbox.refuses(command, &["the build failed", "calc.c:6", "missing"]);
    }
    edit(&sandbox, "calc.c", "return missing <", "return n <");
    assert!(failed(&sandbox).is_empty());
}

#[test]
fn it_has_the_options_of_the_users_build_and_run_uses_that_one() {
    if !require(&["cmake", "ninja", "clang"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("my project/app.c", "#include WORDS\n\nint main(void) {\n    return ANSWER != 42;\n}\n");
    sandbox.write("my project/include/words.h", "#define ANSWER 42\n");
    sandbox.write(
        "my project/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.17)\nproject(app C)\nenable_testing()\nadd_executable(app app.c)\n\
         target_compile_definitions(app PRIVATE WORDS=\"${WORDS}\")\nadd_test(NAME app COMMAND app)\n",
    );
    let in_project = |script: &str| {
        sandbox.shell(&format!("cd 'my project'; suitecut() {{ '{}' \"$@\"; }}; {script}", crate::support::BINARY))
    };
    in_project(
        "cmake -B out -G 'Ninja Multi-Config' -DCMAKE_CONFIGURATION_TYPES=Release -DCMAKE_C_COMPILER=clang \
         -DWORDS=\"$(pwd -P)/include/words.h\" -DCMAKE_RUNTIME_OUTPUT_DIRECTORY=\"$(pwd -P)/out/bin\"; suitecut init",
    );
    let before = in_project(LIST_FILES);
    assert_has(&in_project("suitecut collect >&2; suitecut show --json"), &["\"app.c\"", "passed"]);
    assert_eq!(in_project(LIST_FILES), before);

    in_project("suitecut run; out/bin/Release/app");
    edit(&sandbox, "my project/include/words.h", "42", "43");
    assert_eq!(in_project("suitecut run --changed >&2 || echo $?; out/bin/Release/app || echo $?"), "1\n1\n");
}
