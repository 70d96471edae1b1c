//! Builds, lists and runs the tests of a Cargo workspace.

use crate::hashing::name_for;
use crate::paths::WORK_FOLDER;
use crate::site::git;
use crate::surroundings::Unseen;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::flags::{self, Flags};
use super::nextest::{self, Listed, Nextest};
use super::programs::{Compiled, programs};
use super::workspace::{self, Built, DOCTESTS};
use crate::Result;
use crate::config::SuiteConfig;
use crate::coverage::llvm::PROFILE_FILE;
use crate::coverage::test_code::WHOLE_FILE;
use crate::coverage::{CoverageSource, Launch, Recording};
use crate::ecosystem::rust::coverage::{LlvmProfiles, instrument, rust_test_items};
use crate::ecosystem::rust::doctests::{Doctests, Notes, Reach};
use crate::locking::lock;
use crate::model::{Catalogue, Observation, Outcome, TestCase};
use crate::runner::{Lister, OneByOne, Opening, Purpose};
use crate::site::{Finished, Invocation, Site};
use crate::store::facts::Inputs;
use crate::store::{Store, StoreWriter};

#[derive(Default)]
pub(super) struct Cargo {
    suite: Option<SuiteConfig>,
    site: Site,
    measures: bool,
    flags: Flags,
    uses_nextest: bool,
    /// cargo without arguments, and its target folder, as the latest build had them.
    cargo: Invocation,
    target: PathBuf,
    built: Built,
    tests: Vec<Test>,
    doctests: Notes,
    /// The files that have been searched for test code.
    searched: Mutex<HashSet<String>>,
}

struct Test {
    name: String,
    /// Its index among the test programs; doctests have none.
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

impl Start {
    fn invocation(&self) -> &Invocation {
        let (Self::Harness(invocation) | Self::Nextest(invocation) | Self::Whole(invocation)) = self;
        invocation
    }
}

impl Cargo {
    pub(super) fn new(Opening { suite, config, purpose, .. }: &Opening, uses_nextest: bool) -> Self {
        Self {
            suite: Some((*suite).clone()),
            site: suite.site.clone(),
            measures: *purpose == Purpose::Measure,
            flags: Flags::new(config.words("args"), uses_nextest),
            uses_nextest,
            cargo: suite.site.command("cargo", config.folder(&suite.site.root)),
            ..Self::default()
        }
    }

    fn cargo_test(&self) -> Invocation {
        self.cargo.clone().arg("test").args(&self.flags.cargo)
    }

    fn tests_of_cargo(&mut self, cargo_test: &Invocation) -> Result<Vec<Test>> {
        let mut tests = Vec::new();
        let mut invocations = workspace::invocations(&self.site, cargo_test, &self.flags)?;
        for (index, program) in self.built.test_programs.iter().enumerate().filter(|_| !self.flags.only_doctests) {
            let mut plain = invocations.remove(&program.path).ok_or_else(workspace::own_runner)?;
            if !program.has_harness {
                tests.push(Test { name: program.id.clone(), program: Some(index), start: Start::Whole(plain) });
                continue;
            }
            let given: Vec<String> = plain.args.drain(..).map(|word| word.to_string_lossy().into_owned()).collect();
            let (for_listing, for_running) = flags::for_harness(&given);
            let list = plain.clone().args(for_listing).args(["--list", "--format=terse"]);
            let listed = list.env(PROFILE_FILE, "/dev/null").output()?;
            tests.extend(listed.lines().filter_map(|line| line.strip_suffix(": test")).map(|name| Test {
                name: format!("{} {name}", program.id),
                program: Some(index),
                start: Start::Harness(plain.clone().args(&for_running).args(["--exact", name])),
            }));
        }
        if self.built.may_have_doctests && !self.flags.picks_targets {
            let doctests = cargo_test.clone().args(["--doc", "--"]).args(&self.flags.harness);
            let listed = doctests.clone().arg("--list").output()?;
            self.doctests.names =
                listed.lines().filter_map(|line| line.strip_suffix(": test")).map(Into::into).collect();
            if !self.doctests.names.is_empty() {
                tests.push(Test { name: DOCTESTS.into(), program: None, start: Start::Whole(doctests) });
            }
        }
        Ok(tests)
    }

    fn tests_of_nextest(&self, nextest: &Nextest) -> Vec<Test> {
        let test = |listed: &Listed| Test {
            name: listed.name(),
            program: self.built.test_programs.iter().position(|program| program.id == listed.program),
            start: Start::Nextest(nextest.only(&listed.program, &listed.path)),
        };
        nextest.tests.iter().map(test).collect()
    }

    /// Marks the `tests` folder of each package, and the test items of every other file.
    fn mark_test_code(&self, catalogue: &Catalogue) {
        let mut searched = lock(&self.searched);
        for stored in
            catalogue.paths().into_iter().filter(|path| path.ends_with(".rs") && searched.insert(path.clone()))
        {
            let path = self.site.root.join(&stored);
            let file = catalogue.file(&stored);
            let package = path.ancestors().find(|folder| folder.join("Cargo.toml").is_file());
            let ranges = match package {
                Some(package) if path.starts_with(package.join("tests")) => vec![WHOLE_FILE],
                _ => rust_test_items(&std::fs::read(&path).unwrap_or_default()),
            };
            ranges.into_iter().for_each(|lines| catalogue.mark_test_code(file, lines));
        }
    }
}

impl Lister for Cargo {
    fn build(&mut self) -> Result<()> {
        let folder = self.cargo.folder.clone();
        self.cargo = self.site.command("cargo", &folder);
        let metadata = workspace::metadata(&self.cargo, &self.flags)?;
        self.target = metadata.target_directory.clone().into();
        if let Some(own) = self.flags.value("target-dir") {
            self.target = folder.join(own);
            self.cargo = self.cargo.clone().env("CARGO_TARGET_DIR", &self.target);
        }
        if self.measures {
            self.target.push("suitecut");
            self.cargo = instrument(self.cargo.clone(), &git::top(&self.site.root), &self.target)?;
        }
        self.built = workspace::build_programs(&metadata, &self.cargo_test())?;
        Ok(())
    }

    fn list(&mut self) -> Result<Vec<TestCase>> {
        let serial;
        self.tests = if self.uses_nextest {
            // In the target folder they would count as data that each test reads.
            let notes = self.site.root.join(WORK_FOLDER).join("nextest").join(name_for(&self.target)?);
            let nextest = Nextest::list(&self.site, &self.cargo, &self.flags, &notes)?;
            serial = nextest.serial;
            self.tests_of_nextest(&nextest)
        } else {
            let tests = self.tests_of_cargo(&self.cargo_test())?;
            // cargo's `[env]` can set the variable too.
            let threads = tests.first().and_then(|test| test.start.invocation().variable("RUST_TEST_THREADS"));
            serial = self.flags.is_serial("", threads);
            tests
        };
        let case =
            |(index, test): (usize, &Test)| TestCase { name: test.name.clone(), index, serial, ..TestCase::default() };
        Ok(self.tests.iter().enumerate().map(case).collect())
    }

    fn inputs(&self) -> Result<Option<Inputs>> {
        let packages = workspace::with_path_dependencies(&self.cargo, &self.flags)?;
        let inputs = super::inputs::inputs(&self.site.root, &packages, &self.target)?;
        Ok(Some(Inputs { tools: workspace::tools(&self.site, &self.cargo.folder)?, ..inputs }))
    }

    fn record_build(&self, writer: &StoreWriter, earlier: Option<&Store>) -> Result<()> {
        let known = Store::fact_or_default(earlier)?;
        let compiled = self.suite.as_ref().map(|suite| programs(suite, &known)).transpose()?.flatten();
        let Some(Compiled { programs, library_sources }) = compiled else { return Ok(()) };
        let carried = earlier.map(Store::fact).transpose()?.flatten();
        let reach = Reach::of(&self.doctests, &self.site.root, &programs, &library_sources).or(carried);
        reach.iter().try_for_each(|reach| writer.set_fact(reach))?;
        writer.set_fact(&programs)
    }

    fn unseen(&self) -> Result<Unseen> {
        super::inputs::unseen(
            &self.site.root,
            &workspace::with_path_dependencies(&self.cargo, &self.flags)?,
            &self.target,
        )
    }
}

impl OneByOne for Cargo {
    fn execute(&self, test: &TestCase, _: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        let start = &self.tests[test.index].start;
        let finished = launch(start.invocation().clone())?;
        let was_ignored = || String::from_utf8_lossy(&finished.stdout).contains("\ntest result: ok. 0 passed;");
        let outcome = match (start, finished.strict_outcome()) {
            (Start::Nextest(_), _) => nextest::outcome(&finished),
            (Start::Harness(_), Outcome::Passed) if was_ignored() => Outcome::Skipped,
            (_, outcome) => outcome,
        };
        Ok((outcome, finished))
    }

    fn sources(&self, test: &TestCase) -> Vec<Box<dyn CoverageSource + '_>> {
        if !self.measures {
            return Vec::new();
        }
        let Some(program) = self.tests[test.index].program else {
            return vec![Box::new(Doctests {
                target: &self.target,
                library_sources: &self.built.library_sources,
                platform: self.flags.value("target"),
                notes: &self.doctests,
            })];
        };
        let programs = std::iter::once(&self.built.test_programs[program].path).chain(&self.built.other_programs);
        vec![Box::new(LlvmProfiles { programs: programs.map(PathBuf::as_path).collect() })]
    }

    fn annotate(&self, _: &TestCase, _: &Path, _: &mut Observation, recording: &Recording<'_>) {
        self.mark_test_code(recording.recorder.catalogue());
    }
}
