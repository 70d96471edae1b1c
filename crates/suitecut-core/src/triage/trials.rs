//! Runs the tests of a report in the lab, and says how each has ended.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::bench::{Bench, HunkSet, TestNo, Trial};
use super::lab::Lab;
use super::report::Report;
use crate::model::{Outcome, PointSet};
use crate::progress::Progress;
use crate::run::{Manner, Rerun, Results, is_session};
use crate::site::unless_runaway;
use crate::store::Store;
use crate::{Error, Result};

/// A test may take this many times its usual time, besides a fixed allowance.
const TIME_FACTOR: f64 = 10.0;
const SPARE_SECONDS: f64 = 10.0;

pub(super) struct Trials<'a> {
    pub(super) lab: Lab<'a>,
    pub(super) rerun: Rerun,
    pub(super) store: &'a Store,
    pub(super) report: &'a Report,
    pub(super) deadline: Option<Instant>,
    pub(super) progress: &'a dyn Progress,
    pub(super) log: Log,
}

#[derive(Default)]
pub(super) struct Log {
    /// How often a runner was started.
    pub(super) runs: usize,
    /// Why the first start that gave no result at all went wrong.
    pub(super) trouble: Option<String>,
    is_built: bool,
    /// The tests that the progress bar counts as done.
    passed: HashSet<TestNo>,
}

impl Bench for Trials<'_> {
    fn without(&mut self, hunks: &HunkSet, tests: &[TestNo]) -> Result<Trial> {
        let mut trial = Trial::default();
        let mut left = tests.to_vec();
        // A crash, or a runner that stops at the first failure, keeps the later tests from running.
        while !left.is_empty() {
            let Trial { passed, failed } = self.start(hunks, &left, false)?;
            let may_go_on = !failed.is_empty();
            trial.passed.extend(passed);
            trial.failed.extend(failed);
            left.retain(|&test| may_go_on && !trial.has(test));
        }
        self.progress.advance(trial.passed.iter().filter(|&&test| self.log.passed.insert(test)).count() as u64);
        Ok(trial)
    }

    fn in_order(&mut self, tests: &[TestNo]) -> Result<Trial> {
        self.start(&HunkSet::new(), tests, true)
    }
}

impl Trials<'_> {
    pub(super) fn time_left(&self) -> Result<Duration> {
        self.progress.check()?;
        let left =
            self.deadline.map_or(Some(Duration::MAX), |deadline| deadline.checked_duration_since(Instant::now()));
        left.ok_or_else(Error::interrupted)
    }

    fn start(&mut self, hunks: &HunkSet, tests: &[TestNo], is_in_order: bool) -> Result<Trial> {
        let left = self.time_left()?;
        self.log.is_built &= !self.lab.take_back(hunks)?;
        let parts = self.parts(tests);
        let names = self.with_needed(parts.iter().flatten().map(String::as_str).collect())?;
        let manner = Manner { is_in_order, timeout: self.timeout(tests), is_built: self.log.is_built };
        let results = match unless_runaway(left, self.lab.folder(), || self.rerun.run(&names, manner)) {
            Ok(Some(results)) => Some(results),
            Ok(None) => self.time_left().map(|_| None)?,
            Err(error) => {
                self.log.trouble.get_or_insert(error.unless_interrupted()?.to_string());
                None
            }
        };
        self.log.runs += 1;
        self.log.is_built = results.is_some();
        Ok(results.map(|results| self.judge(tests, &parts, &results)).unwrap_or_default())
    }

    /// For each test, those to run for it: itself, or else the tests of the file, program or session whose failure it is.
    fn parts(&self, tests: &[TestNo]) -> Vec<Vec<String>> {
        let (known, wholes): (HashSet<String>, _) = (self.rerun.tests().collect(), self.rerun.wholes());
        let of_session = || {
            let ran = self.report.tests.iter().map(|test| &test.name).filter(|name| known.contains(*name));
            ran.cloned().chain(self.rerun.tests().take(1)).collect()
        };
        let parts = |name: &str| match wholes.get(name) {
            _ if known.contains(name) => vec![name.to_owned()],
            Some(parts) => parts.clone(),
            None if is_session(name) => of_session(),
            None => Vec::new(),
        };
        tests.iter().map(|&test| parts(self.report.name(test))).collect()
    }

    /// Some tests pass only after others, which come first.
    fn with_needed<'n>(&'n self, names: Vec<&'n str>) -> Result<Vec<&'n str>> {
        let ids: PointSet = names.iter().filter_map(|name| self.store.find(name)).collect();
        let needed = self.store.needs()?.with_needed(ids.clone()) - ids;
        Ok(needed.iter().map(|id| &*self.store.test(id).name).chain(names).unique().collect())
    }

    fn timeout(&self, tests: &[TestNo]) -> Duration {
        let usual = |&test: &TestNo| {
            let reported = &self.report.tests[test];
            let measured = self.report.ids[test].and_then(|id| self.store.test(id).seconds).unwrap_or_default();
            if reported.outcome == Outcome::Timeout { measured } else { measured.max(reported.seconds) }
        };
        let longest = tests.iter().map(usual).fold(0.0, f64::max);
        let ours = Duration::try_from_secs_f64(TIME_FACTOR * longest + SPARE_SECONDS).unwrap_or(Duration::MAX);
        self.lab.project.config.collect.timeout().map_or(ours, |users| users.min(ours))
    }

    fn judge(&mut self, tests: &[TestNo], parts: &[Vec<String>], results: &Results) -> Trial {
        let outcomes: HashMap<&str, Outcome> = results.ran.iter().map(|it| (&*it.name, it.outcome)).collect();
        let mut trial = Trial::default();
        for (&test, parts) in tests.iter().zip(parts) {
            // A file or a program that had failed as a whole is mended once its tests run, however they end.
            let of_parts = || parts.iter().any(|part| outcomes.contains_key(&**part)).then_some(&Outcome::Passed);
            match outcomes.get(self.report.name(test)).or_else(of_parts) {
                Some(Outcome::Passed) => _ = trial.passed.insert(test),
                Some(outcome) if outcome.is_failure() => _ = trial.failed.insert(test),
                _ => {}
            }
        }
        if let Some(failure) = results.failures().next().filter(|_| !tests.iter().any(|&test| trial.has(test))) {
            self.log.trouble.get_or_insert_with(|| format!("{:.2000}", String::from_utf8_lossy(&failure.output)));
        }
        trial
    }
}
