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

#[test(needs("make", "cc", pytest()))]
fn a_change_to_c_selects_its_own_tests_and_the_python_tests_that_drive_it() {
    let sandbox = Sandbox::new();
    sandbox.write("Makefile", MAKEFILE).write("main.c", MAIN).write("test_twice.py", TESTS);
    sandbox.write("twice.c", "int twice(int n) {\n  return n * 2;\n}\n");
    sandbox.write("unit.c", "int twice(int);\nint main(void) {\n  return twice(3) != 6;\n}\n");
    let suites = "[[suite]]\nname = 'c'\nkind = 'make'\nown_build = true\n\n\
                  [[suite]]\nname = 'py'\nkind = 'pytest'\nbuild = 'make -B twice'\n\n[build]\nsystem = 'make'\n";
    sandbox.write("suitecut.toml", suites).ok("collect");
    assert_eq!(sandbox.json("select")["selected"], json!([]));

    edit(&sandbox, "twice.c", "n * 2", "n * 3");
    let ran = sandbox.run("run --changed --json").expect_code(1).json();
    assert_eq!(names(&ran["failed"]).len(), 2, "{ran}");
    assert!(names(&ran["failed"]).contains(&"py:test_twice.py::test_program"));

    edit(&sandbox, "twice.c", "n * 3", "n + n");
    assert_eq!(sandbox.json("run --changed")["failed"], json!([]));
    sandbox.ok("collect --changed");
    assert_eq!(sandbox.json("select")["selected"], json!([]));
    sandbox.refuses("collect --shard 1/2", &["several suites"]);
    sandbox.refuses("select --filter", &["several suites", "suitecut run --changed"]);
    sandbox.refuses("mutate", &["has several", "[runner]"]);

    let shards = ["1/2", "2/2"].map(|shard| sandbox.json(&format!("run --shard {shard}")));
    let mut ran: Vec<&str> = shards.iter().flat_map(|shard| names(&shard["ran"])).collect();
    ran.sort_unstable();
    assert_eq!(ran, ["c:unit", "py:test_twice.py::test_plain", "py:test_twice.py::test_program"]);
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
