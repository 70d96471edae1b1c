//! Makes a session of a harness.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::ops::Range;
use std::path::Path;

use itertools::Itertools;
use path_clean::PathClean;

use super::building::Building;
use super::harness::{Harness, Listed};
use crate::Result;
use crate::coverage::test_code::mark_test_file;
use crate::coverage::{Launch, Recording};
use crate::ecosystem::native::cases::{Case, Splitter, execute_together, programs_in, programs_named_for_tests};
use crate::model::{Flaw, Observation, Outcome, TestCase};
use crate::paths::BuildCopy;
use crate::runner::{Lister, OneByOne, Opening, Session, WholeRuns};
use crate::site::{Finished, Invocation};
use crate::store::secrets::Secrets;
use crate::store::{Store, StoreWriter};
use crate::surroundings::Unseen;

pub(super) struct Native<H: Harness> {
    pub(super) harness: H,
    pub(super) building: Building,
    /// Neither suitecut's own build nor a command of the config brings the build up to date.
    must_build: bool,
    splitter: Splitter,
    pub(super) listed: Vec<Listed<H::Start>>,
    /// The test programs of a build that lists no tests.
    pub(super) unlisted: Vec<Listed<Invocation>>,
    /// For each test, by its index.
    pub(super) entries: Vec<Entry>,
    /// The names in the suite, by the same index.
    names: Vec<String>,
    /// The tests that run one case of a framework.
    single_cases: BTreeSet<String>,
    /// The values of the variables that the build system sets for its tests. It may have taken them from an environment
    /// that is gone.
    secrets: Secrets,
    whole_runs: WholeRuns,
}

pub(super) struct Entry {
    /// The place of the test, or of the one that it is a case of, among those that are listed or else unlisted.
    pub(super) whole: usize,
    pub(super) case: Option<Case>,
}

pub(crate) fn open_harness(harness: impl Harness, opening: &Opening) -> Result<Box<dyn Session>> {
    Ok(Box::new(Native::new(harness, opening)?))
}

impl<H: Harness> Native<H> {
    pub(super) fn new(harness: H, opening @ Opening { suite, config, .. }: &Opening) -> Result<Self> {
        Ok(Self {
            building: Building::new(opening, &harness.folder(&suite.site.root, config))?,
            harness,
            must_build: config.text("build").is_none() && suite.build.is_none(),
            splitter: Splitter::new(config)?,
            listed: Vec::new(),
            unlisted: Vec::new(),
            entries: Vec::new(),
            names: Vec::new(),
            single_cases: BTreeSet::new(),
            secrets: Secrets::default(),
            whole_runs: WholeRuns::default(),
        })
    }

    pub(super) fn splits(&self) -> bool {
        self.splitter.is_on()
    }

    /// Adds a test, or else each of its cases, which notes the test that it is a part of.
    fn add(&mut self, place: usize, whole: &TestCase, cases: Vec<Case>, tests: &mut Vec<TestCase>) {
        if cases.is_empty() {
            tests.push(TestCase { index: self.entries.len(), ..whole.clone() });
            self.entries.push(Entry { whole: place, case: None });
        }
        for case in cases {
            // The cases of one program have always run in turn.
            let mut locks = whole.locks.clone();
            locks.push(whole.name.clone());
            let part_of = Some(whole.name.clone());
            tests.push(TestCase {
                name: case.name.clone(),
                index: self.entries.len(),
                locks,
                part_of,
                ..whole.clone()
            });
            self.entries.push(Entry { whole: place, case: Some(case) });
        }
    }

    /// The entries of a whole, which follow each other.
    fn entries_of(&self, whole: usize) -> Range<usize> {
        self.entries.partition_point(|it| it.whole < whole)..self.entries.partition_point(|it| it.whole <= whole)
    }

    /// Those among some entries that can share a start of their program.
    fn cases_at(&self, entries: Range<usize>) -> Vec<&Case> {
        self.entries[entries].iter().flat_map(|entry| &entry.case).filter(|case| case.is_of_a_framework()).collect()
    }

    /// Many projects build a test program, and leave it to their CI to start it.
    fn add_unlisted_programs(&mut self, tests: &mut Vec<TestCase>) -> Result<()> {
        let of_frameworks = programs_in(&self.building.dir.folder);
        let goes_by_name = of_frameworks.is_empty();
        for path in if goes_by_name { programs_named_for_tests(&self.building.dir.folder) } else { of_frameworks } {
            let name = path.strip_prefix(&self.building.dir.folder).unwrap_or(&path).to_string_lossy().into_owned();
            let program = self.building.dir.invocation(&path, path.parent().unwrap_or(&path));
            let cases = self.splitter.cases(&name, &program)?;
            if cases.is_empty() && !goes_by_name {
                return Err(crate::Error::new("this test program gives no list of its cases")
                    .in_file(path)
                    .cure("Start it by hand to see why, or have the build system list it as a test."));
            }
            let whole = TestCase { command: name.clone(), name, serial: cases.is_empty(), ..TestCase::default() };
            self.add(self.unlisted.len(), &whole, cases, tests);
            self.unlisted.push(Listed::new(whole, program));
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

    fn record_build(&self, writer: &StoreWriter, earlier: Option<&Store>) -> Result<()> {
        self.building.record(self.single_cases.clone(), writer, earlier)
    }

    fn list(&mut self) -> Result<Vec<TestCase>> {
        self.entries.clear();
        self.unlisted.clear();
        self.splitter.forget_programs();
        let mut tests = Vec::new();
        let mut variables = Vec::new();
        let mut listed = self.harness.list(&self.building.dir, self.splitter.is_on())?;
        for (place, Listed { test, program, needed_by_others, .. }) in listed.iter_mut().enumerate() {
            let own = program.iter().flat_map(|it| &it.env).filter(|it| !self.building.dir.env.contains(it));
            let text = |it: &OsString| it.to_string_lossy().into_owned();
            variables
                .extend(own.map(|(name, value)| (text(name), text(value))).filter(|it| !it.1.starts_with(['/', '.'])));
            test.command = self.building.dir.portable(&test.command);
            let cases = match program.as_ref().filter(|_| !*needed_by_others) {
                Some(program) => self.splitter.cases(&test.name, program)?,
                None => Vec::new(),
            };
            self.add(place, test, cases, &mut tests);
        }
        self.listed = listed;
        self.secrets = Secrets::of_variables(variables.into_iter().unique());
        if tests.is_empty() && self.splitter.is_on() {
            self.add_unlisted_programs(&mut tests)?;
        }
        let tests = qualify_namesakes(tests);
        self.names = tests.iter().map(|test| test.name.clone()).collect();
        self.single_cases.clear();
        for test in &tests {
            let Entry { whole, case, .. } = &self.entries[test.index];
            let program = self.listed.get(*whole).and_then(|listed| listed.program.as_ref());
            let is_split =
                case.as_ref().is_some_and(Case::is_of_a_framework) && test.part_of.as_ref() != Some(&test.name);
            if is_split || program.is_some_and(|program| self.splitter.names_one_case(&test.name, program)) {
                self.single_cases.insert(test.name.clone());
            }
        }
        Ok(tests)
    }
}

impl<H: Harness> OneByOne for Native<H> {
    fn execute(&self, test: &TestCase, scratch: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        let Entry { whole, case, .. } = &self.entries[test.index];
        match (case, self.listed.get(*whole)) {
            (Some(case), _) => case.execute(scratch, launch),
            (None, Some(listed)) => self.harness.execute(&self.building.dir, &listed.start, scratch, launch),
            (None, None) => launch(self.unlisted[*whole].start.clone()).map(|it| (it.strict_outcome(), it)),
        }
    }

    fn needed_by(&self, test: &TestCase, launch: Launch<'_>) -> Result<Vec<String>> {
        let Entry { whole, case, .. } = &self.entries[test.index];
        let entries = self.entries_of(*whole);
        let Some(case) = case.as_ref().filter(|case| case.is_of_a_framework() && entries.start < test.index) else {
            return Ok(Vec::new());
        };
        let run_whole = || {
            let (outcomes, _) = execute_together(&self.cases_at(entries.clone()), launch)?;
            Ok(outcomes.into_iter().filter(|(_, outcome)| *outcome == Outcome::Passed).map(|(name, _)| name).collect())
        };
        let needs_them = self.whole_runs.passes(*whole, &case.name, run_whole)?;
        Ok(if needs_them { self.names[entries.start..test.index].to_vec() } else { Vec::new() })
    }

    fn execute_with_needed(&self, test: &TestCase, _: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        let cases = self.cases_at(self.entries_of(self.entries[test.index].whole).start..test.index + 1);
        let (outcomes, finished) = execute_together(&cases, launch)?;
        Ok((cases.last().and_then(|case| outcomes.get(&case.name).copied()).unwrap_or(Outcome::Failed), finished))
    }

    fn annotate(&self, test: &TestCase, scratch: &Path, observation: &mut Observation, recording: &Recording<'_>) {
        observation.outputs.iter_mut().for_each(|output| self.secrets.conceal_output(output));
        let Entry { whole, case, .. } = &self.entries[test.index];
        if self.listed.get(*whole).is_some_and(|listed| listed.needed_by_others) {
            observation.doubts.push(Flaw::NeededByOthers.on_all());
        }
        let Some(case) = case else { return };
        for file in case.files(scratch) {
            let bases = [&self.building.dir.source, &self.building.dir.folder, case.folder()];
            let found = bases.iter().map(|base| base.join(&file).clean()).find(|path| path.is_file());
            found.iter().for_each(|path| mark_test_file(path, recording));
        }
    }
}

/// Puts the name of its test before each case whose own name is not unique.
fn qualify_namesakes(mut tests: Vec<TestCase>) -> Vec<TestCase> {
    let counts = tests.iter().counts_by(|test| test.name.clone());
    for test in &mut tests {
        if let Some(whole) = test.part_of.as_ref().filter(|whole| counts[&test.name] > 1 && **whole != test.name) {
            test.name = format!("{whole}:{}", test.name);
        }
    }
    tests
}
