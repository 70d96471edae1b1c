//! Several suites in one repository.

use serde_json::json;

use crate::select::edit;
use crate::support::{Sandbox, assert_has, names};
use crate::tools::pytest;

const MAKEFILE: &str = "all: twice unit\ntwice: main.o twice.o\n\t$(CC) $^ -o $@\nunit: unit.o twice.o\n\t$(CC) $^ -o $@\n\
                        check: all\n\t./unit\n";
const MAIN: &str = "#include <stdio.h>\nint twice(int);\nint main(void) {\n  printf(\"%d\", twice(2));\n}\n";
const TESTS: &str = "import subprocess\n\n\ndef test_program():\n    assert subprocess.check_output('./twice') == b'4'\n\n\n\
                     def test_plain():\n    assert 1 + 1 == 2\n";

fn c_and_python() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("Makefile", MAKEFILE).write("main.c", MAIN).write("test_twice.py", TESTS);
    sandbox.write("twice.c", "int twice(int n) {\n  return n * 2;\n}\n");
    sandbox.write("unit.c", "int twice(int);\nint main(void) {\n  return twice(3) != 6;\n}\n");
    let suites = "[[suite]]\nname = 'c'\nkind = 'make'\nown_build = true\n\n\
                  [[suite]]\nname = 'py'\nkind = 'pytest'\nbuild = 'make -B twice'\n\n[build]\nsystem = 'make'\n";
    sandbox.write("suitecut.toml", suites);
    sandbox
}

#[test(needs("make", "cc", pytest()))]
fn a_change_to_c_selects_its_own_tests_and_the_python_tests_that_drive_it() {
    let sandbox = c_and_python();
    sandbox.ok("collect");
    assert_eq!(sandbox.json("select")["selected"], json!([]));

    edit(&sandbox, "twice.c", "n * 2", "n * 3");
    let ran = sandbox.run("run --changed --json").expect_code(1).json();
    assert_eq!(names(&ran["failed"]).len(), 2, "{ran}");
    assert!(names(&ran["failed"]).contains(&"py:test_twice.py::test_program"));

    edit(&sandbox, "twice.c", "n * 3", "n + n");
    assert_eq!(sandbox.json("run --changed")["failed"], json!([]));
    sandbox.ok("collect --changed");
    assert_eq!(sandbox.json("select")["selected"], json!([]));

    let shards = ["1/2", "2/2"].map(|shard| sandbox.json(&format!("run --shard {shard}")));
    let mut ran: Vec<&str> = shards.iter().flat_map(|shard| names(&shard["ran"])).collect();
    ran.sort_unstable();
    assert_eq!(ran, ["c:unit", "py:test_twice.py::test_plain", "py:test_twice.py::test_program"]);
}

#[test(needs("make", "cc", pytest()))]
fn the_shards_of_several_suites_merge_into_a_store_that_selects_and_filters() {
    let sandbox = c_and_python();
    // A rebuild between the shards would make two builds of them.
    edit(&sandbox, "suitecut.toml", "make -B twice", "make twice");
    for shard in 1..=2 {
        sandbox.ok(&format!("collect --shard {shard}/2 -o shard-{shard}.db"));
    }
    sandbox.run("merge shard-1.db -o .suitecut/suite.db").expect_code(3);
    sandbox.ok("merge shard-1.db shard-2.db -o .suitecut/suite.db");
    assert_eq!(sandbox.json("select")["selected"], json!([]));

    edit(&sandbox, "test_twice.py", "1 + 1", "0 + 2");
    assert_eq!(sandbox.json("select")["selected"], json!(["py:test_twice.py::test_plain"]));
    assert_eq!(sandbox.ok("select --filter --suite py"), "test_twice.py::test_plain\n");
    assert_has(&sandbox.ok("select --filter"), &["py\ttest_twice.py::test_plain\n"]);
    sandbox.refuses("select --filter --suite pyy", &["pyy", "py"]);
}

#[test(needs("make", "cc", pytest()))]
fn each_suite_kills_the_mutants_of_its_own_code() {
    let sandbox = c_and_python();
    sandbox.write("half.py", "def half(n):\n    return n // 2\n");
    sandbox.write("test_half.py", "from half import half\n\n\ndef test_half():\n    assert half(9) == 4\n");
    sandbox.ok("collect");
    let mutated = sandbox.json("mutate");
    for (file, killer) in [("twice.c", "c:unit"), ("half.py", "py:test_half.py::test_half")] {
        let is_its_kill = |mutant: &serde_json::Value| mutant["file"] == file && mutant["killed_by"] == json!([killer]);
        assert!(mutated["mutants"].as_array().unwrap().iter().any(is_its_kill), "{file}: {mutated}");
    }
    assert_eq!(sandbox.json("select")["selected"], json!([]));
}

#[test(needs("cc", pytest()))]
fn a_library_that_python_loads_once_is_mutated_and_selected() {
    let sandbox = Sandbox::new();
    sandbox.write("sums.c", "int twice(int n) {\n  return n * 2;\n}\nint half(int n) {\n  return n / 2;\n}\n");
    sandbox
        .write("unit.c", "int half(int);\nint main(void) {\n  return half(8) != 4;\n}\n")
        .write("c.tsv", "half\t./unit\n");
    let test =
        "import ctypes\n\nSUMS = ctypes.CDLL('./sums.so')\n\n\ndef test_twice():\n    assert SUMS.twice(3) == 6\n";
    let suites = "[[suite]]\ntests = 'c.tsv'\nbuild = 'cc --coverage unit.c sums.c -o unit'\n\n\
                  [[suite]]\nkind = 'pytest'\nbuild = 'cc --coverage -shared -fPIC sums.c -o sums.so'\n";
    sandbox.write("test_sums.py", test).write("suitecut.toml", suites).ok("collect");
    let mutated = sandbox.json("mutate --include sums.c").to_string();
    assert_has(&mutated, &["pytest:test_sums.py::test_twice", "commands:half"]);

    edit(&sandbox, "sums.c", "n * 2", "n * 3");
    assert_eq!(sandbox.json("select")["untested"], json!([]));
}

#[test(needs(pytest(), "go"))]
fn init_finds_a_suite_beside_the_main_one() {
    let sandbox = Sandbox::new();
    sandbox.write("go.mod", "module example.com/m\n\ngo 1.19\n").write("tools/test_a.py", "def test_a():\n    pass\n");
    assert_has(&sandbox.ok("init"), &["runners `go` and `pytest`"]);
    assert_eq!(sandbox.read("suitecut.toml").matches("[[suite]]").count(), 2);

    sandbox.write("suitecut.toml", "[[suite]]\nkind = 'go'\n\n[[suite]]\nkind = 'go'\n");
    sandbox.refuses("init", &["suitecut.toml:5", "two suites are named `go`"]);
}
