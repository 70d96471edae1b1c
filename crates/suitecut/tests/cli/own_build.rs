//! The build that suitecut makes itself: never stale, and apart from the user's files.

use serde_json::json;

use crate::select::edit;
use crate::support::{Sandbox, assert_has, names};

const LIST_FILES: &str = "find . -path ./.suitecut -prune -o -type f -exec cksum {} + | sort";

fn failed(sandbox: &Sandbox) -> Vec<String> {
    let ran = sandbox.run("run --json").json();
    names(&ran["failed"]).into_iter().map(String::from).collect()
}

#[test(needs("make", "git"))]
fn a_careless_makefile_never_leaves_a_stale_program() {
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
    assert_eq!(names(&tests["tests/clamp"]["functions"]), ["clamp", "main"]);
    assert!(tests["tests/clamp"]["lines"]["calc.c"]["6"].is_number(), "{shown}");

    edit(&sandbox, "calc.c", "? n :", "? -n :");
    assert_eq!(names(&sandbox.json("select")["selected"]), ["tests/clamp"]);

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

    edit(&sandbox, "calc.c", "return n", "return missing");
    for command in ["collect", "select", "run --changed"] {
        sandbox.refuses(command, &["the build failed", "calc.c:6", "missing"]);
    }
    edit(&sandbox, "calc.c", "return missing", "return n");
    assert!(failed(&sandbox).is_empty());
}

const WITH_GENERATOR: &str = r#"cmake_minimum_required(VERSION 3.14)
project(table C)
add_executable(generate generate.c)
add_custom_command(OUTPUT table.h COMMAND generate > table.h)
add_executable(check check.c table.h)
target_include_directories(check PRIVATE ${CMAKE_BINARY_DIR})
enable_testing()
add_test(NAME check COMMAND check)
"#;

#[test(needs("cmake", "make"))]
fn an_edit_to_a_generator_makes_its_output_again_without_configuring() {
    let sandbox = Sandbox::new();
    sandbox.write("CMakeLists.txt", WITH_GENERATOR);
    sandbox.write("generate.c", "#include <stdio.h>\nint main(void) {\n  puts(\"#define CODE 0\");\n}\n");
    sandbox.write("check.c", "#include \"table.h\"\nint main(void) {\n  return CODE;\n}\n");
    sandbox.ok("init");
    sandbox.ok("collect");
    let has_configured = || sandbox.read(".suitecut/build/log").contains("Configuring done");
    assert!(has_configured());

    edit(&sandbox, "generate.c", "CODE 0", "CODE 1");
    assert_eq!(failed(&sandbox), ["check"]);
    assert!(!has_configured());

    // What configuring read is still known.
    edit(&sandbox, "CMakeLists.txt", "COMMAND check", "COMMAND true");
    assert!(failed(&sandbox).is_empty());
    assert!(has_configured());
}

#[test(needs("cmake", "ninja", "clang"))]
fn it_has_the_options_of_the_users_build_and_run_uses_that_one() {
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

#[test(needs("make"))]
fn a_generated_file_that_was_up_to_date_follows_its_source() {
    let sandbox = Sandbox::new();
    sandbox
        .write("app.in", "int main(void) {\n    return 0;\n}\n")
        .shell("touch -t 200001010000 app.in; cp app.in app.c");
    sandbox.write("Makefile", "test: app\n\t./app\napp.c: app.in\n\tcp app.in app.c\n");
    sandbox.ok("init");
    assert!(failed(&sandbox).is_empty());
    edit(&sandbox, "app.in", "return 0", "return 1");
    assert_eq!(failed(&sandbox), ["app"]);
    assert_has(&sandbox.read("app.c"), &["return 0"]);
}

#[test(needs("cmake", "make", "gcc"))]
fn the_tests_are_turned_on_and_one_that_holds_the_suite_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "app.c",
        format!("int main(void) {{\n    int n = 0;\n{}    return n != 300;\n}}\n", "    n++;\n".repeat(300)),
    );
    let compiler = which::which("gcc").unwrap();
    sandbox.write(
        "CMakeLists.txt",
        format!(
            "cmake_minimum_required(VERSION 3.21)\nset(CMAKE_C_COMPILER {})\nproject(app C)\n\
             option(APP_BUILD_TESTS \"\" OFF)\nadd_executable(app app.c)\n\
             if(APP_BUILD_TESTS)\nenable_testing()\nadd_test(all app)\nendif()\n",
            compiler.display()
        ),
    );
    sandbox.ok("init");
    for command in ["collect", "init"] {
        assert_has(&sandbox.ok(command), &["One test, all, takes 100 % of the time and alone runs 100 % of the lines"]);
    }
}

#[test(needs("make", "cc"))]
fn recipes_that_compile_and_run_are_tests_though_they_are_not_called_phony() {
    let sandbox = Sandbox::new();
    let rule = |name: &str, size| format!("{name}: t/t.c\n\t$(CC) -DSIZE={size} $< -o t/$@\n\t./t/$@\n");
    sandbox.write("Makefile", format!("test: test_a test_b\n{}{}", rule("test_a", 1), rule("test_b", 2)));
    sandbox.write("t/t.c", "int main(void) {\n  return SIZE > 2;\n}\n").ok("init");
    assert_eq!(sandbox.json("collect")["outcomes"], json!({"passed": 2}));
    sandbox.write("t/t.c", "int main(void) {\n  return SIZE > 1;\n}\n");
    assert_eq!(sandbox.run("run --changed --json").expect_code(1).json()["failed"], json!(["t/test_b"]));
}

#[test(needs("make", "cc"))]
fn a_default_target_that_runs_further_tests_is_the_suite() {
    let sandbox = Sandbox::new();
    let rule = |name: &str, size| format!("{name}: t.c\n\t$(CC) -DSIZE={size} $< -o $@\n\t./$@\n");
    let head = "all: test test_large\n.PHONY: test test_large\n";
    sandbox.write("Makefile", format!("{head}{}{}", rule("test", 1), rule("test_large", 2)));
    sandbox.write("t.c", "int main(void) {\n  return SIZE > 2;\n}\n").ok("init");
    assert_eq!(sandbox.json("collect")["outcomes"], json!({"passed": 2}));
    sandbox.write("t.c", "int main(void) {\n  return SIZE > 1;\n}\n");
    assert_eq!(sandbox.run("run --changed --json").expect_code(1).json()["failed"], json!(["test_large"]));
}

#[test(needs("make", "cc", "git"))]
fn of_the_files_that_tests_read_only_those_of_git_can_be_ignored() {
    let sandbox = Sandbox::new();
    sandbox.write("Makefile", "app: app.c\n").write("app.c", "int main(void) {}\n").write("words", "a\n");
    sandbox.write("tests.tsv", "lists\t./app && git ls-files\nreads\t./app && cat words\n");
    sandbox.shell("git init -q && git add app.c");
    sandbox.ok("init");
    sandbox.ok("collect");
    sandbox.write("words", "b\n").shell("git add words");
    assert_eq!(names(&sandbox.json("select")["selected"]), ["lists", "reads"]);
    edit(&sandbox, "suitecut.toml", "[select]", "[select]\nignore = [\".git\", \"words\"]");
    assert_eq!(names(&sandbox.json("select")["selected"]), ["reads"]);
}

#[test(needs("make", "cc"))]
fn the_build_runs_no_more_jobs_than_the_command_line_allows() {
    let sandbox = Sandbox::with_fixture("own_build");
    sandbox.ok("init");
    for jobs in [1, 7] {
        sandbox.shell("rm -rf .suitecut");
        sandbox.ok(&format!("collect -j {jobs}"));
        assert_has(&sandbox.read(".suitecut/build/log"), &[&format!("--jobs {jobs}")]);
    }
}
