//! Variables, outside files and sibling folders select the tests that use them, and another place selects nothing.

use std::path::PathBuf;
use std::process::Command;

use itertools::Itertools;
use serde_json::Value;

use crate::select::edit;
use crate::support::{Run, Sandbox, assert_has, fixture, names, repository};
use crate::tools::{npm_package, pytest, rust};

const NOTHING: [&str; 0] = [];

/// A CI job, with a clone of the repository, a home, a temporary folder and a folder of tools.
struct Job {
    sandbox: Sandbox,
    number: u32,
}

impl Job {
    /// `install` runs in the project's folder, which is `app` in the repository.
    fn new(ecosystem: &str, number: u32, install: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("home/bin/renderer", "#!/bin/sh\necho one\n").write("home/bin/linter", "#!/bin/sh\n");
        let fixture = fixture("surroundings").join(ecosystem);
        sandbox
            .shell(&format!("chmod +x home/bin/*; mkdir tmp; cp -R '{}' clone; git init -q clone", fixture.display()));
        sandbox.shell(&format!("cd clone/app; {install}"));
        Self { sandbox, number }
    }

    fn command(&self, arguments: &str) -> Command {
        let variable = |name| std::env::var_os(name).unwrap_or_default();
        let folders = std::env::split_paths(&variable("PATH")).collect::<Vec<_>>();
        let mut command = self.sandbox.command(arguments);
        // The toolchains stay where they are installed.
        for (name, usual) in [("RUSTUP_HOME", ".rustup"), ("CARGO_HOME", ".cargo"), ("GOCACHE", ".cache/go-build")] {
            command.env(name, std::env::var_os(name).unwrap_or(PathBuf::from(variable("HOME")).join(usual).into()));
        }
        command.env("PATH", std::env::join_paths([self.sandbox.path("home/bin")].iter().chain(&folders)).unwrap());
        command.env("HOME", self.sandbox.path("home")).env("TMPDIR", self.sandbox.path("tmp"));
        command.env("PYTHONPATH", self.sandbox.path("clone/common")).env_remove("CARGO_TARGET_DIR");
        for name in ["GITHUB_RUN_ID", "GITHUB_SHA", "CI_COMMIT_SHA", "A_TOKEN_OF_THIS_JOB"] {
            command.env(name, format!("job-{}", self.number));
        }
        command.current_dir(self.sandbox.path("clone/app"));
        command
    }

    fn measured(self) -> Self {
        Run::of(&mut self.command("init")).expect_code(0);
        let collected = Run::of(&mut self.command("collect --json")).expect_code(0).json();
        assert_eq!(collected["outcomes"].as_object().unwrap().keys().collect::<Vec<_>>(), ["passed"], "{collected}");
        self
    }

    fn selection(&self, variables: &[(&str, &str)]) -> Value {
        Run::of(self.command("select --json").envs(variables.iter().copied())).expect_code(0).json()
    }

    /// `wanted` are the last words of the tests' names.
    #[track_caller]
    fn selects(&self, variables: &[(&str, &str)], wanted: &[&str]) -> String {
        let selection = self.selection(variables);
        let word = |name: &&str| name.rsplit([' ', ':', '_', '.']).next().unwrap().to_lowercase().replace("test", "");
        let mut selected: Vec<String> = names(&selection["selected"]).iter().map(word).collect();
        selected.sort();
        assert_eq!(selected, wanted, "{selection:#}");
        selection["reasons"].to_string()
    }

    #[track_caller]
    fn selects_all(&self, variables: &[(&str, &str)], reason: &str) {
        assert_has(&self.selection(variables)["everything"].to_string(), &[reason]);
    }

    #[track_caller]
    fn an_edit_selects(&self, path: &str, old: &str, new: &str, wanted: &[&str]) -> String {
        edit(&self.sandbox, path, old, new);
        let reasons = self.selects(&[], wanted);
        edit(&self.sandbox, path, new, old);
        reasons
    }
}

/// Checks what holds in every ecosystem, in a second job that has only the first one's store. Gives that job.
fn restored(ecosystem: &str, install: &str, sibling: &str, steering: (&str, &str)) -> Job {
    let first = Job::new(ecosystem, 1, install).measured();
    let job = Job::new(ecosystem, 2, install);
    for kept in ["clone/app/suitecut.toml", "clone/app/.suitecut/suite.db"] {
        job.sandbox.write(kept, std::fs::read(first.sandbox.path(kept)).unwrap());
    }
    drop(first);
    job.selects(&[], &NOTHING);

    assert_has(&job.selects(&[("SHOP_MODE", "on")], &["variable"]), &["the variable SHOP_MODE"]);
    job.selects_all(&[steering], steering.0);
    assert_has(&job.an_edit_selects("home/bin/renderer", "one", "two", &["tool"]), &["bin/renderer"]);
    job.an_edit_selects("home/bin/linter", "/bin/sh", "/bin/bash", &NOTHING);
    assert_has(&job.an_edit_selects(&format!("clone/common/{sibling}"), "20", "19", &["sibling"]), &["../common/"]);
    job
}

#[test(needs("git", pytest()))]
fn python() {
    let install = r#"
        python3 -m venv --without-pip .venv
        packages=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
        ln -s "$packages" ../../packages
        python3 -c 'import pytest; print(pytest.__path__[0] + "/..")' > "$packages/outer.pth"
        mkdir "$packages/money-1.0.dist-info"
        echo "../../../bin/money,sha256=$$" > "$packages/money-1.0.dist-info/RECORD"
        echo 'from cents import UNIT; open(__file__[:-3] + "-1.0.dist-info/RECORD").read()' > "$packages/money.py"
        echo 'UNIT = 100' > "$packages/cents.py"
        mkdir "$packages/linter-1.0.dist-info"
        printf '[console_scripts]\nlint = linter:main\n' > "$packages/linter-1.0.dist-info/entry_points.txt"
    "#;
    let job = restored("python", install, "rates.py", ("PYTEST_ADDOPTS", "-x"));
    job.selects(&[("SHOP_COLOUR", "blue")], &["search"]);
    job.an_edit_selects("packages/cents.py", "100", "1000", &["again", "package"]);
    job.sandbox.shell("mv packages/linter-1.0.dist-info packages/linter-2.0.dist-info");
    job.selects(&[], &NOTHING);
    job.sandbox.write("packages/speedups.py", "");
    job.selects_all(&[], "speedups.py");
    job.sandbox.shell("rm packages/speedups.py");

    let passed_over = "[select]\nignore_variables = ['SHOP_*']\nignore_outside = ['~/bin']\n";
    edit(&job.sandbox, "clone/app/suitecut.toml", "[select]\n", passed_over);
    edit(&job.sandbox, "home/bin/renderer", "one", "two");
    job.selects(&[("SHOP_MODE", "on")], &NOTHING);
}

#[test(needs("git", pytest()))]
fn a_test_that_is_measured_again_takes_the_new_value() {
    let job = Job::new("python", 1, "rm test_package.py test_again.py").measured();
    let mode = [("SHOP_COLOUR", "red")];
    let collected = Run::of(job.command("collect --changed --json").envs(mode)).expect_code(0).json();
    assert_eq!(collected["reused"], 5);
    job.selects(&mode, &NOTHING);
    job.selects(&[], &["search"]);
}

fn javascript(tool: &str, options: &str) {
    let install = format!(
        r#"
        echo '{{"scripts": {{"test": "{tool}"}}}}' > package.json
        echo 'export default {{ test: {{ globals: true, {options} }} }}' > vitest.config.mjs
        [ {tool} = vitest ] || rm vitest.config.mjs
        ln -s '{}' ../node_modules
        echo node_modules > .gitignore
        mkdir -p node_modules/money node_modules/linter
        echo "prunedAt: $$" > node_modules/.modules.yaml
        echo 'exports.unit = 100; require("fs").readFileSync(__dirname + "/../.modules.yaml");' > node_modules/money/index.js
        echo '{{"version": "1.0"}}' | tee node_modules/money/package.json > node_modules/linter/package.json
        "#,
        repository().join("node_modules").canonicalize().unwrap().display()
    );
    let job = restored("javascript", &install, "rates.js", ("NODE_OPTIONS", "--no-warnings"));
    job.an_edit_selects("clone/app/node_modules/linter/package.json", "1.0", "2.0", &NOTHING);
    edit(&job.sandbox, "clone/app/node_modules/money/index.js", "100", "1000");
    if options.is_empty() {
        job.selects(&[], &["again", "package"]);
    } else {
        // Threads share their process, so it is not known for which file a package was loaded.
        job.selects_all(&[], "money/index.js");
    }
}

#[test(needs("git", "node", npm_package("jest")))]
fn jest() {
    javascript("jest", "");
}

#[test(needs("git", "node", npm_package("vitest")))]
fn vitest() {
    javascript("vitest", "");
}

#[test(needs("git", "node", npm_package("vitest")))]
fn vitest_in_threads() {
    javascript("vitest", "pool: \"threads\"");
}

#[test(needs("git", rust()))]
fn cargo() {
    let job = restored("rust", "cargo generate-lockfile --offline", "src/lib.rs", ("RUSTFLAGS", "--cfg other"));
    job.sandbox.write("home/settings/shop.toml", "");
    job.selects(&[], &["passes"]);
    job.sandbox.shell("rm -r home/settings");
    job.an_edit_selects("clone/common/src/limits.rs", "5", "6", &["limit"]);
    edit(&job.sandbox, "clone/common/Cargo.toml", "2021", "2018");
    job.selects_all(&[], "common/Cargo.toml");
}

#[test(needs("git", rust(), "cargo-nextest"))]
fn nextest() {
    let install = "cargo generate-lockfile --offline; mkdir .config; touch .config/nextest.toml";
    restored("rust", install, "src/lib.rs", ("NEXTEST_RETRIES", "2"));
}

#[test(needs("git", "go"))]
fn the_copy_for_mutants_has_the_sibling_folders() {
    let job = Job::new("go", 1, "true");
    edit(&job.sandbox, "clone/app/shop_test.go", "\tOpen()\n\tif common.Vat()", "\tif !Open() || common.Vat()");
    let job = job.measured();
    let mutated = Run::of(&mut job.command("mutate --json"));
    assert_has(&mutated.expect_code(0).stdout, &["example.com/shop.TestSibling"]);
}

#[test(needs("git", "go"))]
fn go() {
    let job = restored("go", "true", "rates.go", ("GOFLAGS", "-tags=other"));
    job.selects_all(&[("SHOP_EARLY", "on")], "shop.go");
    edit(&job.sandbox, "clone/common/limits.go", "5", "6");
    assert_has(&job.selection(&[])["selected"].to_string(), &["TestLimit"]);
}

#[test(needs(pytest(), "node", npm_package("mocha")))]
fn a_variable_can_give_a_file_its_first_test() {
    let python = [
        ("suitecut.toml", "[runner]\nkind = 'pytest'\n"),
        ("test_plain.py", "def test_plain(): pass\n"),
        ("test_wide.py", "from os import getenv\nif getenv(NAME):\n    def test_wide(): assert False\n"),
    ];
    let mocha = [
        ("suitecut.toml", "[runner]\nkind = 'mocha'\n"),
        ("test/plain.js", "it('plain', () => {});"),
        ("test/wide.js", "if (process.env[NAME]) it('wide', () => { throw new Error(); });"),
    ];
    for (files, name) in [python, mocha].into_iter().cartesian_product(["'WIDE'", "'WI' + 'DE'"]) {
        let sandbox = Sandbox::new();
        std::os::unix::fs::symlink(repository().join("node_modules"), sandbox.path("node_modules")).unwrap();
        files.iter().for_each(|(path, text)| _ = sandbox.write(path, text.replace("NAME", name)));
        sandbox.ok("collect");
        let ran = Run::of(sandbox.command("run --changed --json").env("WIDE", "1")).expect_code(1).json();
        assert!(matches!(names(&ran["failed"])[..], [only] if only.ends_with("wide")), "{name}: {ran}");
    }
}
