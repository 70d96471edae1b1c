//! Makes a session of a harness.

use std::ffi::OsString;
use std::path::Path;

use itertools::Itertools;
use path_clean::PathClean;

use super::building::Building;
use super::harness::{Harness, Listed};
use crate::Result;
use crate::coverage::test_code::mark_test_file;
use crate::coverage::{Launch, Recording};
use crate::ecosystem::native::cases::{Case, Splitter, programs_in, programs_named_for_tests};
use crate::model::{Flaw, Observation, Outcome, TestCase};
use crate::paths::BuildCopy;
use crate::runner::{Account, Lister, OneByOne, Opening, Order, Session, run_one_by_one};
use crate::site::{Finished, Invocation};
use crate::store::StoreWriter;
use crate::store::secrets::Secrets;
use crate::surroundings::Unseen;

struct Native<H: Harness> {
    harness: H,
    building: Building,
    /// Neither suitecut's own build nor a command of the config brings the build up to date.
    must_build: bool,
    splitter: Splitter,
    entries: Vec<Entry<H::Start>>,
    /// The values of the variables that the build system sets for its tests. It may have taken them from an environment
    /// that is gone.
    secrets: Secrets,
}

enum Entry<Start> {
    Whole {
        start: Start,
        needed_by_others: bool,
    },
    Case(Case),
    /// A program of no known framework, which the build system does not list.
    Unlisted(Invocation),
}

pub(crate) fn open_harness(harness: impl Harness, opening: &Opening) -> Result<Box<dyn Session>> {
    Ok(Box::new(native(harness, opening)?))
}

pub(crate) fn run_harness(harness: impl Harness, opening: &Opening, order: &Order) -> Result<Account> {
    run_one_by_one(native(harness, opening)?, order)
}

fn native<H: Harness>(harness: H, opening @ Opening { suite, config, .. }: &Opening) -> Result<Native<H>> {
    Ok(Native {
        harness,
        building: Building::new(opening, &config.folder(&suite.site.root))?,
        must_build: config.text("build").is_none() && suite.build.is_none(),
        splitter: Splitter::new(config)?,
        entries: Vec::new(),
        secrets: Secrets::default(),
    })
}

impl<H: Harness> Native<H> {
    /// Adds each case, and notes the test that it is a part of.
    fn add_cases(&mut self, whole: &TestCase, cases: Vec<Case>, tests: &mut Vec<(TestCase, String)>) {
        for case in cases {
            // The cases of one program have always run in turn.
            let mut locks = whole.locks.clone();
            locks.push(whole.name.clone());
            let part_of = Some(whole.name.clone());
            let test = TestCase { name: case.name.clone(), index: self.entries.len(), locks, part_of, ..whole.clone() };
            tests.push((test, whole.name.clone()));
            self.entries.push(Entry::Case(case));
        }
    }

    /// Many projects build a test program, and leave it to their CI to start it.
    fn add_unlisted_programs(&mut self, tests: &mut Vec<(TestCase, String)>) -> Result<()> {
        let of_frameworks = programs_in(&self.building.dir.folder);
        let goes_by_name = of_frameworks.is_empty();
        for path in if goes_by_name { programs_named_for_tests(&self.building.dir.folder) } else { of_frameworks } {
            let name = path.strip_prefix(&self.building.dir.folder).unwrap_or(&path).to_string_lossy().into_owned();
            let program = self.building.dir.invocation(&path, path.parent().unwrap_or(&path));
            let cases = self.splitter.cases(&name, &program)?;
            let whole = TestCase { command: name.clone(), name: name.clone(), ..TestCase::default() };
            if !cases.is_empty() {
                self.add_cases(&whole, cases, tests);
            } else if goes_by_name {
                tests.push((TestCase { index: self.entries.len(), serial: true, ..whole }, name));
                self.entries.push(Entry::Unlisted(program));
            } else {
                return Err(crate::Error::new("this test program gives no list of its cases")
                    .in_file(path)
                    .cure("Start it by hand to see why, or have the build system list it as a test."));
            }
        }
        Ok(())
    }
}

impl<H: Harness> Lister for Native<H> {
    fn build(&mut self) -> Result<()> {
        if self.must_build { self.harness.build(&self.building.dir) } else { self.building.update() }
    }

    fn unseen(&self) -> Result<Unseen> {
        Ok(self.building.unseen())
    }

    fn build_copy(&self) -> Option<Box<dyn BuildCopy>> {
        self.building.copy()
    }

    fn record_build(&self, writer: &StoreWriter) -> Result<()> {
        self.building.record(writer)
    }

    fn list(&mut self) -> Result<Vec<TestCase>> {
        self.entries.clear();
        self.splitter.forget_programs();
        let mut tests = Vec::new();
        let mut variables = Vec::new();
        for Listed { mut test, start, program, needed_by_others } in
            self.harness.list(&self.building.dir, self.splitter.is_on())?
        {
            let own = program.iter().flat_map(|it| &it.env).filter(|it| !self.building.dir.env.contains(it));
            let text = |it: &OsString| it.to_string_lossy().into_owned();
            variables
                .extend(own.map(|(name, value)| (text(name), text(value))).filter(|it| !it.1.starts_with(['/', '.'])));
            test.command = self.building.dir.portable(&test.command);
            let cases = match program.filter(|_| !needed_by_others) {
                Some(program) => self.splitter.cases(&test.name, &program)?,
                None => Vec::new(),
            };
            if cases.is_empty() {
                tests.push((TestCase { index: self.entries.len(), ..test.clone() }, test.name));
                self.entries.push(Entry::Whole { start, needed_by_others });
            } else {
                self.add_cases(&test, cases, &mut tests);
            }
        }
        self.secrets = Secrets::of_variables(variables.into_iter().unique());
        if tests.is_empty() && self.splitter.is_on() {
            self.add_unlisted_programs(&mut tests)?;
        }
        Ok(qualify_namesakes(tests))
    }
}

impl<H: Harness> OneByOne for Native<H> {
    fn execute(&self, test: &TestCase, scratch: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        match &self.entries[test.index] {
            Entry::Whole { start, .. } => self.harness.execute(&self.building.dir, start, scratch, launch),
            Entry::Case(case) => case.execute(scratch, launch),
            Entry::Unlisted(program) => launch(program.clone()).map(|finished| (finished.strict_outcome(), finished)),
        }
    }

    fn annotate(&self, test: &TestCase, scratch: &Path, observation: &mut Observation, recording: &Recording<'_>) {
        observation.outputs.iter_mut().for_each(|output| self.secrets.conceal_output(output));
        match &self.entries[test.index] {
            Entry::Whole { needed_by_others: true, .. } => observation.doubts.push(Flaw::NeededByOthers.on_all()),
            Entry::Whole { .. } | Entry::Unlisted(_) => {}
            Entry::Case(case) => {
                for file in case.files(scratch) {
                    let bases = [&self.building.dir.source, &self.building.dir.folder, case.folder()];
                    let found = bases.iter().map(|base| base.join(&file).clean()).find(|path| path.is_file());
                    found.iter().for_each(|path| mark_test_file(path, recording));
                }
            }
        }
    }
}

/// Puts the name of its test before each case whose own name is not unique.
fn qualify_namesakes(tests: Vec<(TestCase, String)>) -> Vec<TestCase> {
    let counts = tests.iter().counts_by(|(test, _)| test.name.clone());
    let qualified = |(mut test, whole): (TestCase, String)| {
        if counts[&test.name] > 1 && whole != test.name {
            test.name = format!("{whole}:{}", test.name);
        }
        test
    };
    tests.into_iter().map(qualified).collect()
}
