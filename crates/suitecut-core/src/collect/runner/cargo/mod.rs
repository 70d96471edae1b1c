//! `cargo test` and cargo-nextest. A test is named as nextest names it: its program's id, a space, and its path.

pub(crate) mod llvm;
mod nextest;
mod workspace;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use self::llvm::{PROFILE_FILE, Tools};
use self::nextest::Nextest;
use self::workspace::{Built, Metadata};
use super::test_code::{WHOLE_FILE, rust_test_items};
use super::{Execute, Launch, Purpose, Report, RunOptions, Runner, RunnerConfig, RunnerKind, TestCase, strict_outcome};
use crate::collect::probe::Probe;
use crate::collect::process::{Finished, Invocation};
use crate::model::{Catalogue, Doubt, Outcome};
use crate::{Error, InFile, Result};

/// One test stands for them all, since their names hold line numbers and stable Rust cannot measure them.
const DOCTESTS: &str = "doctests";

pub(super) struct Cargo {
    root: PathBuf,
    config: RunnerConfig,
    built: Built,
    tests: Vec<Test>,
    /// Only for a measurement.
    tools: Option<Tools>,
    /// The files that have been searched for test code.
    searched: Mutex<HashSet<String>>,
}

struct Test {
    name: String,
    /// Its place among the test programs; doctests have none.
    program: Option<usize>,
    start: Start,
}

enum Start {
    /// One test of a program with Rust's own harness.
    Harness(Invocation),
    Nextest(Invocation),
    /// A command that only its exit code judges.
    Whole(Invocation),
}

impl Cargo {
    pub(super) fn new(root: &Path, config: &RunnerConfig) -> Self {
        let (built, tests, tools, searched) = Default::default();
        Self { root: root.into(), config: config.clone(), built, tests, tools, searched }
    }

    fn tests_of_cargo(&self, cargo_test: &Invocation) -> Result<Vec<Test>> {
        let (mut tests, mut invocations) = (Vec::new(), workspace::invocations(cargo_test)?);
        for (place, program) in self.built.test_programs.iter().enumerate() {
            let plain = invocations.remove(&program.path).ok_or_else(|| {
                Error::new("cargo starts this program through a runner of the project's own")
                    .in_file(&program.path)
                    .cure("Use `kind = \"nextest\"` under [runner], which honours that runner.")
            })?;
            if !program.has_harness {
                tests.push(Test { name: program.id.clone(), program: Some(place), start: Start::Whole(plain) });
                continue;
            }
            let listed = plain.clone().args(["--list", "--format=terse"]).env(PROFILE_FILE, "/dev/null").output()?;
            tests.extend(listed.lines().filter_map(|line| line.strip_suffix(": test")).map(|name| Test {
                name: format!("{} {name}", program.id),
                program: Some(place),
                start: Start::Harness(plain.clone().args(["--exact", name])),
            }));
        }
        if self.built.may_have_doctests && !workspace::picks_targets(cargo_test) {
            let doctests = cargo_test.clone().arg("--doc");
            if doctests.clone().args(["--", "--list"]).output()?.lines().any(|line| line.ends_with(": test")) {
                tests.push(Test { name: DOCTESTS.into(), program: None, start: Start::Whole(doctests) });
            }
        }
        Ok(tests)
    }

    fn tests_of_nextest(&self, nextest: &Nextest) -> Vec<Test> {
        let test = |(id, name): &(String, String)| Test {
            name: format!("{id} {name}"),
            program: self.built.test_programs.iter().position(|program| program.id == *id),
            start: Start::Nextest(nextest.only(id, name)),
        };
        nextest.tests.iter().map(test).collect()
    }

    fn measure_one(&self, test: &TestCase, probe: &mut Probe<'_>) -> Result<()> {
        let profiles = probe.folder().join("profiles");
        std::fs::create_dir_all(&profiles).in_file(&profiles)?;
        let pattern = profiles.join("%p.profraw");
        let (outcome, finished) = self.execute(test, &profiles, &mut |it| probe.run(it.env(PROFILE_FILE, &pattern)))?;
        let doubts = match self.tests[test.place].program.zip(self.tools.as_ref()) {
            Some((program, tools)) => {
                let programs =
                    std::iter::once(&self.built.test_programs[program].path).chain(&self.built.other_programs);
                tools.read(&profiles, &programs.map(PathBuf::as_path).collect::<Vec<_>>(), probe)?
            }
            None => vec![Doubt::on_all("stable Rust cannot measure doctests")],
        };
        self.mark_test_code(probe.recorder().catalogue());
        let mut observation = probe.observe(test, &finished)?;
        observation.outcome = outcome;
        observation.doubts.splice(..0, doubts);
        probe.report(observation)
    }

    /// Marks the `tests` folder of each package, and the test items of every other file.
    fn mark_test_code(&self, catalogue: &Catalogue) {
        let mut searched = self.searched.lock().unwrap_or_else(PoisonError::into_inner);
        for stored in
            catalogue.paths().into_iter().filter(|path| path.ends_with(".rs") && searched.insert(path.clone()))
        {
            let (path, file) = (self.root.join(&stored), catalogue.file(&stored));
            let package = path.ancestors().find(|folder| folder.join("Cargo.toml").is_file());
            let ranges = match package {
                Some(package) if path.starts_with(package.join("tests")) => vec![WHOLE_FILE],
                _ => rust_test_items(&std::fs::read(&path).unwrap_or_default()),
            };
            ranges.into_iter().for_each(|lines| catalogue.mark_test_code(file, lines));
        }
    }
}

impl Execute for Cargo {
    fn execute(&self, test: &TestCase, _: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        let start = &self.tests[test.place].start;
        let (Start::Harness(invocation) | Start::Nextest(invocation) | Start::Whole(invocation)) = start;
        let finished = launch(invocation.clone())?;
        let was_ignored = || String::from_utf8_lossy(&finished.stdout).contains("\ntest result: ok. 0 passed;");
        let outcome = match (start, strict_outcome(&finished)) {
            (Start::Nextest(_), _) => nextest::outcome(&finished),
            (Start::Harness(_), Outcome::Passed) if was_ignored() => Outcome::Skipped,
            (_, outcome) => outcome,
        };
        Ok((outcome, finished))
    }
}

impl Runner for Cargo {
    fn list(&mut self, purpose: Purpose) -> Result<Vec<TestCase>> {
        let folder = self.config.folder(&self.root);
        let (metadata, mut cargo) = (Metadata::read(&folder)?, Invocation::new("cargo", &folder));
        let mut target = metadata.target_directory.clone();
        if purpose == Purpose::Measure {
            self.tools = Some(Tools::find(&folder)?);
            target.push("suitecut");
            cargo = llvm::instrument(cargo, &self.root, &target)?;
        }
        let cargo_test = cargo.clone().arg("test").args(&self.config.args);
        self.built = metadata.build(&cargo_test)?;
        let mut serial = false;
        self.tests = if self.config.kind == RunnerKind::Nextest {
            let nextest = Nextest::list(&cargo, &self.config.args, &target)?;
            serial = nextest.serial;
            self.tests_of_nextest(&nextest)
        } else {
            self.tests_of_cargo(&cargo_test)?
        };
        let case =
            |(place, test): (usize, &Test)| TestCase { name: test.name.clone(), place, serial, ..TestCase::default() };
        Ok(self.tests.iter().enumerate().map(case).collect())
    }

    fn measure(&self, batch: &[TestCase], probe: &mut Probe<'_>) -> Result<()> {
        batch.iter().try_for_each(|test| self.measure_one(test, probe))
    }

    fn run(&self, tests: &[TestCase], options: RunOptions, report: Report<'_>) -> Result<()> {
        self.run_each(tests, options, report)
    }
}
