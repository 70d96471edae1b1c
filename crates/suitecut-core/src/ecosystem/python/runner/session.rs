//! Lists and measures tests in processes of pytest or unittest, and runs them on mutants.

use crate::surroundings::Unseen;
use itertools::Itertools;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use super::driver::Driver;
use super::events::{Job, Listed, Request};
use super::measuring::Measuring;
use super::mutated::Servers;
use super::process::{Launcher, Process};
use super::{interpreter, tox};
use crate::Result;
use crate::coverage::Meter;
use crate::coverage::test_code::mark_test_file;
use crate::hook::Hook;
use crate::locking::lock;
use crate::model::TestCase;
use crate::runner::adapter::Residents;
use crate::runner::{Lister, Memory, Mutation, Observed, Opening, Purpose, Session, TestResult};
use crate::store::facts::Inputs;
use crate::switch::{Marks, Switchboard};

/// Each process collects the whole suite first, which fewer tests than this would not repay.
const SMALLEST_BATCH: usize = 1000;

pub(super) struct PythonTests {
    launcher: Launcher,
    /// What the process that lists the tests goes on to do.
    job: Job,
    watches_files: bool,
    /// The user has asked for a number of jobs. Most suites are not written to run side by side.
    is_parallel: bool,
    servers: Residents<Servers>,
    listing: Vec<Listed>,
    /// The process that listed the tests, until it is given some.
    ready: Mutex<Option<Process>>,
    began: Option<SystemTime>,
}

impl PythonTests {
    pub(super) fn new(opening: &Opening) -> Self {
        let Opening { suite, purpose, only_lists, .. } = opening;
        let job = if *purpose == Purpose::Measure && !only_lists { Job::Measure } else { Job::List };
        Self {
            launcher: Launcher::new(opening),
            job,
            watches_files: suite.collect.opened != Some(false),
            is_parallel: suite.collect.jobs.is_some(),
            servers: Residents::default(),
            listing: Vec::new(),
            ready: Mutex::default(),
            began: None,
        }
    }

    fn list_with(&mut self, request: Request) -> Result<Vec<TestCase>> {
        *lock(&self.ready) = None;
        self.began = (request.job == Job::Measure).then(SystemTime::now);
        let (process, listing) = self.launcher.collect(request)?;
        self.is_parallel &= !process.has_database;
        *lock(&self.ready) = (process.job != Job::List).then_some(process);
        // A module can fail to be collected more than once, as for its tests and its doctests.
        self.listing = listing.into_iter().unique_by(|test| test.name.clone()).collect();
        Ok(self.listing.iter().enumerate().map(|(index, test)| self.case(index, test)).collect())
    }

    fn case(&self, index: usize, test: &Listed) -> TestCase {
        let file = test.file.strip_prefix(&self.launcher.root).ok().and_then(Path::to_str).map(String::from);
        TestCase { name: test.name.clone(), command: test.definition.clone(), index, file, ..TestCase::default() }
    }

    /// `None` if the latest listing has left its file out.
    fn listed(&self, test: &TestCase) -> Option<&Listed> {
        self.listing.get(test.index).filter(|listed| listed.name == test.name)
    }

    fn file(&self, test: &TestCase) -> PathBuf {
        self.listed(test)
            .map_or_else(|| self.launcher.root.join(test.file.as_deref().unwrap_or_default()), |it| it.file.clone())
    }
}

impl Lister for PythonTests {
    fn inputs(&self) -> Result<Option<Inputs>> {
        interpreter::inputs(&self.launcher.command, &self.launcher.root)
    }

    fn build(&mut self) -> Result<()> {
        if self.job == Job::Measure && tox::is_started_by(&self.launcher.command) {
            self.launcher.command = tox::install_beforehand(&self.launcher.command)?;
        }
        if self.job == Job::Measure && self.watches_files {
            self.launcher.hook = Hook::install(&[std::env::temp_dir(), "/dev/shm".into()], false);
        }
        Ok(())
    }

    fn list(&mut self) -> Result<Vec<TestCase>> {
        self.list_with(Request { job: self.job, ..Request::default() })
    }

    fn list_files(&mut self, files: &BTreeSet<String>) -> Result<Option<Vec<TestCase>>> {
        if files.is_empty() {
            return Ok(Some(Vec::new()));
        }
        let files = files.iter().map(|file| self.launcher.root.join(file)).collect();
        let tests = self.list_with(Request { job: self.job, files: Some(files), ..Request::default() })?;
        // Where one file cannot be imported, others may fail as well.
        Ok(self.listing.iter().all(|test| test.error.is_none()).then_some(tests))
    }

    fn unseen(&self) -> Result<Unseen> {
        // Both are read before the tracer starts, or without the hook.
        Ok(Unseen::variables(&["PYTHON*", "PYTEST_*"]))
    }

    fn began(&self) -> Option<SystemTime> {
        self.began
    }
}

impl Session for PythonTests {
    /// No file is split, since its tests may rely on each other.
    fn batches<'t>(&self, mut tests: &'t [TestCase], jobs: usize) -> Vec<&'t [TestCase]> {
        let jobs = if self.is_parallel { jobs } else { 1 };
        let size = tests.len().div_ceil(jobs.min(tests.len() / SMALLEST_BATCH).max(1));
        let mut batches = Vec::new();
        while !tests.is_empty() {
            let file = |index: usize| &tests[index].file;
            let end = (size..tests.len()).find(|&index| file(index) != file(index - 1)).unwrap_or(tests.len());
            batches.extend(tests.split_off(..end));
        }
        batches
    }

    fn measure(&self, batch: &[TestCase], meter: &mut Meter<'_>, observed: Observed<'_>) -> Result<()> {
        let unlisted = |test: &TestCase| Listed { name: test.name.clone(), file: self.file(test), ..Listed::default() };
        let tests =
            Vec::from_iter(batch.iter().map(|test| self.listed(test).cloned().unwrap_or_else(|| unlisted(test))));
        let tests = Vec::from_iter(&tests);
        // A doctest lies among the code under test.
        let files: HashSet<&Path> = tests.iter().filter(|test| !test.is_doctest).map(|test| &*test.file).collect();
        files.into_iter().for_each(|file| mark_test_file(file, &meter.recording));
        // What any file imports may serve all tests, so only a run that is just compared does without the others.
        let only_files =
            meter.instruments.is_repeating.then(|| tests.iter().map(|test| test.file.clone()).unique().collect());
        let driver = Driver { launcher: &self.launcher, timeout: meter.instruments.timeout, only_files };
        let mut measuring = Measuring::new(batch, self.launcher.hook.as_ref(), meter, observed);
        let ready = lock(&self.ready).take().filter(|_| batch.iter().all(|test| self.listed(test).is_some()));
        driver.drive(&tests, ready, &mut measuring)
    }

    fn memory(&self) -> Option<Memory> {
        Some(Memory::OfProcess)
    }

    fn run_mutated(&self, tests: &[&TestCase], mutation: Mutation) -> Result<Vec<TestResult>> {
        self.servers.with(mutation.board, |servers| servers.run(&self.launcher, tests, mutation))
    }

    fn is_resident(&self) -> bool {
        true
    }

    fn start_up(&self, board: &Switchboard) -> Result<Marks> {
        self.servers.with(board, |servers| Ok(servers.plain(&self.launcher, board)?.marks.clone()))
    }
}
