//! Projects whose command for the tests is kept by tox or uv. Nothing here asks a package index.

use crate::select::edit;
use crate::support::{Sandbox, assert_has, names};
use crate::tools::pytest;

/// The fixture, with a build backend of its own that also lends the project our pytest.
fn project() -> Sandbox {
    let sandbox = Sandbox::with_fixture("python_environments");
    sandbox.shell("python3 -c 'import pytest; print(pytest.__path__[0] + \"/..\")' > lent.txt");
    sandbox
}

/// A document selects nothing, an edit selects its test, and mutants leave the environment as it was.
fn selects_and_mutates(sandbox: &Sandbox, python: &str) {
    sandbox.ok("collect");
    assert_eq!(names(&sandbox.write("NEWS.md", "Later").json("select")["selected"]), [""; 0]);
    assert_has(&sandbox.ok("mutate -j 1"), &["killed"]);
    let origin = sandbox.shell(&format!("{python} -c 'import tally; print(tally.__file__)'"));
    assert_eq!(origin.trim(), sandbox.path("src/tally.py").to_str().unwrap());

    edit(sandbox, "src/tally.py", "2 * n", "3 * n");
    let ran = sandbox.run("run --changed --json").expect_code(1).json();
    assert_eq!([names(&ran["ran"]), names(&ran["failed"])], [["tests/test_tally.py::test_double"]; 2]);
    edit(sandbox, "src/tally.py", "3 * n", "2 * n");
    sandbox.ok("run --changed");
}

#[test(needs(pytest(), "tox"))]
fn tox_gives_the_environment_the_variables_and_the_arguments() {
    let sandbox = project();
    sandbox.ok("init");
    let config = sandbox.read("suitecut.toml");
    assert_has(&config, &[r#"["tox", "run", "-e", "unit", "--develop", "--"]"#, r#"args = ["./tests"]"#]);
    selects_and_mutates(&sandbox, ".tox/unit/bin/python");

    edit(&sandbox, "tox.ini", "HALF = 1", "HALF = 2");
    assert_eq!(names(&sandbox.run("run --changed --json").expect_code(1).json()["failed"]).len(), 1);
}

#[test(needs(pytest(), "uv"))]
fn uv_is_asked_for_the_group_that_has_pytest() {
    let sandbox = project();
    sandbox.shell("rm -r tox.ini broken; python3 backend.py; uv lock --quiet");
    sandbox.ok("init");
    assert_has(&sandbox.read("suitecut.toml"), &[r#"["uv", "run", "--group", "checks", "pytest"]"#]);
    selects_and_mutates(&sandbox, ".venv/bin/python");
}
