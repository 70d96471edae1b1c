//! Lists, measures and runs tests in pytest processes.

use crate::surroundings::Unseen;
use itertools::Itertools;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Mutex;
use std::time::SystemTime;

use super::driver::{Driver, Listener};
use super::events::{Event, Job, Listed, Request};
use super::interpreter::command;
use super::measuring::Measuring;
use super::mutated::Servers;
use super::process::{Launcher, Listing, Process};
use crate::Result;
use crate::coverage::Meter;
use crate::coverage::test_code::mark_test_file;
use crate::ecosystem::python::pytest::interpreter;
use crate::hook::Hook;
use crate::locking::lock;
use crate::model::{Outcome, TestCase};
use crate::runner::adapter::Residents;
use crate::runner::{Lister, Mutation, Observed, Opening, Purpose, Report, RunOptions, Session, TestResult};
use crate::site::{Finished, pool};
use crate::store::facts::Inputs;
use crate::switch::{Marks, Switchboard};

/// Each process collects the whole suite first, which fewer tests than this would not repay.
const SMALLEST_BATCH: usize = 1000;
/// The name under which a failure is reported that belongs to no test.
const SESSION: &str = "(pytest session)";

pub(super) struct Pytest {
    launcher: Launcher,
    /// What the process that lists the tests goes on to do.
    job: Job,
    watches_files: bool,
    /// The user has asked for a number of jobs. Most suites are not written to run side by side.
    is_parallel: bool,
    servers: Residents<Servers>,
    listing: Listing,
    /// The process that listed the tests, until it is given some.
    ready: Mutex<Option<Process>>,
    began: Option<SystemTime>,
}

impl Pytest {
    pub(super) fn new(Opening { suite, config, purpose, only_lists, .. }: &Opening) -> Self {
        let pytest = command(&suite.site, config).args(config.words("args")).args(["-p", "suitecut_pytest"]);
        let job = match purpose {
            _ if *only_lists => Job::List,
            Purpose::Measure => Job::Measure,
            Purpose::Run | Purpose::Mutants => Job::Run,
        };
        Self {
            launcher: Launcher { pytest, root: suite.site.root.clone(), hook: None },
            job,
            watches_files: suite.collect.opened != Some(false),
            is_parallel: suite.collect.jobs.is_some(),
            servers: Residents::default(),
            listing: Listing::default(),
            ready: Mutex::default(),
            began: None,
        }
    }

    fn list_with(&mut self, request: Request) -> Result<Vec<TestCase>> {
        *lock(&self.ready) = None;
        self.began = (request.job == Job::Measure).then(SystemTime::now);
        let (process, listing) = self.launcher.collect(request)?;
        *lock(&self.ready) = (process.job != Job::List).then_some(process);
        // A module can fail to be collected more than once, as for its tests and its doctests.
        let tests = listing.tests.into_iter().unique_by(|test| test.name.clone()).collect();
        self.listing = Listing { tests, ..listing };
        Ok(self.listing.tests.iter().enumerate().map(|(index, test)| self.case(index, test)).collect())
    }

    fn case(&self, index: usize, test: &Listed) -> TestCase {
        let file = test.file.strip_prefix(&self.launcher.root).ok().and_then(Path::to_str).map(String::from);
        TestCase { name: test.name.clone(), command: test.definition.clone(), index, file, ..TestCase::default() }
    }

    fn listed(&self, tests: &[TestCase]) -> Vec<&Listed> {
        tests.iter().map(|test| &self.listing.tests[test.index]).collect()
    }

    fn take_ready(&self, job: Job) -> Option<Process> {
        lock(&self.ready).take_if(|process| process.job == job)
    }

    /// Deals whole files out, since the tests of one may rely on each other. Each share keeps the order of `tests`.
    fn shares(&self, tests: &[TestCase], jobs: usize) -> Vec<Vec<TestCase>> {
        let file = |test: &TestCase| self.listing.tests[test.index].file.as_path();
        let sizes = tests.iter().counts_by(file);
        let mut shares = vec![Vec::new(); jobs.clamp(1, sizes.len().max(1))];
        let mut loads = vec![0; shares.len()];
        let mut share_of = HashMap::new();
        for test in tests {
            let share = *share_of.entry(file(test)).or_insert_with(|| {
                let lightest = (0..loads.len()).min_by_key(|&share| loads[share]).unwrap_or(0);
                loads[lightest] += sizes[file(test)];
                lightest
            });
            shares[share].push(test.clone());
        }
        shares
    }
}

impl Lister for Pytest {
    fn inputs(&self) -> Result<Option<Inputs>> {
        interpreter::inputs(&self.launcher.pytest, &self.launcher.root)
    }

    fn build(&mut self) -> Result<()> {
        if self.job == Job::Measure && self.watches_files {
            self.launcher.hook = Hook::install(&[std::env::temp_dir(), "/dev/shm".into()], false);
        }
        Ok(())
    }

    fn list(&mut self) -> Result<Vec<TestCase>> {
        self.list_with(Request { job: self.job, ..Request::default() })
    }

    fn list_files(&mut self, files: &BTreeSet<String>) -> Result<Option<Vec<TestCase>>> {
        let files = files.iter().map(|file| self.launcher.root.join(file)).collect();
        let tests = self.list_with(Request { files: Some(files), ..Request::default() })?;
        // Where one file cannot be imported, others may fail as well.
        Ok(self.listing.tests.iter().all(|test| test.error.is_none()).then_some(tests))
    }

    fn unseen(&self) -> Result<Unseen> {
        // Both are read before the tracer starts, or without the hook.
        Ok(Unseen::variables(&["PYTHON*", "PYTEST_*"]))
    }

    fn began(&self) -> Option<SystemTime> {
        self.began
    }
}

impl Session for Pytest {
    /// No file is split, since its tests may rely on each other.
    fn batches<'t>(&self, mut tests: &'t [TestCase], jobs: usize) -> Vec<&'t [TestCase]> {
        let size = tests.len().div_ceil(jobs.min(tests.len() / SMALLEST_BATCH).max(1));
        let mut batches = Vec::new();
        while !tests.is_empty() {
            let file = |index: usize| &self.listing.tests[tests[index].index].file;
            let end = (size..tests.len()).find(|&index| file(index) != file(index - 1)).unwrap_or(tests.len());
            batches.extend(tests.split_off(..end));
        }
        batches
    }

    fn measure(&self, batch: &[TestCase], meter: &mut Meter<'_>, observed: Observed<'_>) -> Result<()> {
        let tests = self.listed(batch);
        // A doctest lies among the code under test.
        let files: HashSet<&Path> = tests.iter().filter(|test| !test.is_doctest).map(|test| &*test.file).collect();
        files.into_iter().for_each(|file| mark_test_file(file, &meter.recording));
        let request = Request { job: Job::Measure, ..Request::default() };
        let driver = Driver {
            launcher: &self.launcher,
            request,
            options: RunOptions { jobs: 1, timeout: meter.instruments.timeout, deadline: None },
        };
        let mut measuring = Measuring::new(batch, self.launcher.hook.as_ref(), meter, observed);
        driver.drive(&tests, self.take_ready(Job::Measure), &mut measuring)
    }

    fn run(&self, tests: &[TestCase], options: RunOptions, report: Report<'_>) -> Result<()> {
        // pytest-cov's threshold is for the whole suite in one process.
        let is_whole = tests.len() == self.listing.tests.len() && options.deadline.is_none();
        let keeps_coverage = self.listing.is_covering && is_whole;
        if keeps_coverage {
            *lock(&self.ready) = None;
        }
        let shares = self.shares(tests, if self.is_parallel && !keeps_coverage { options.jobs } else { 1 });
        let request = Request { job: Job::Run, keeps_coverage, ..Request::default() };
        let driver = Driver { launcher: &self.launcher, request, options };
        let batches: Vec<&[TestCase]> = shares.iter().map(Vec::as_slice).collect();
        let work = |(): &mut (), share: &[TestCase]| {
            driver.drive(&self.listed(share), self.take_ready(Job::Run), &mut Reporting(report))
        };
        pool::for_each(&batches, batches.len(), || Ok(()), work)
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

struct Reporting<'r>(Report<'r>);

impl Listener for Reporting<'_> {
    fn hear(&mut self, event: Event) -> Result<()> {
        if let Event::Finished(ended) = event {
            self.0(ended.into());
        }
        Ok(())
    }

    fn session_failed(&mut self, finished: &Finished) {
        self.0(TestResult::untimed(SESSION, Outcome::Failed, finished.printed()));
    }
}
