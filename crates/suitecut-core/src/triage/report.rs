//! The outcomes that are to be explained: those of the last `run`, or of a JUnit report.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use super::bench::TestNo;
use super::naming::Names;
use crate::formats::junit::{self, Case};
use crate::model::Outcome;
use crate::run::Reported;
use crate::store::{Store, TestId};
use crate::{Error, Result};

pub(super) struct Report {
    /// In the order in which they ran, each once.
    pub(super) tests: Vec<Reported>,
    /// For each of them, its id if it was measured.
    pub(super) ids: Vec<Option<TestId>>,
    /// The tests that failed, and passed when their runner tried them again.
    pub(super) retried: BTreeSet<TestNo>,
    /// The cases of a JUnit report that match no test.
    pub(super) strangers: BTreeSet<TestNo>,
}

impl Report {
    pub(super) fn new(tests: Vec<Reported>, store: &Store) -> Self {
        Self {
            ids: tests.iter().map(|test| store.find(&test.name)).collect(),
            tests,
            retried: BTreeSet::new(),
            strangers: BTreeSet::new(),
        }
    }

    pub(super) fn cases_in(path: &Path) -> Result<Vec<Case>> {
        let cases = junit::read_with_suite_failures(path)?;
        if cases.is_empty() {
            return Err(Error::new("this file has no <testcase>").in_file(path).cure("Name a JUnit XML report."));
        }
        Ok(cases)
    }

    /// Each case is given to the test of `known` that it belongs to. Several may be parts of one.
    pub(super) fn of_cases(cases: Vec<Case>, known: &[String], store: &Store) -> Self {
        let names = Names::new(known);
        let mut places: HashMap<String, TestNo> = HashMap::new();
        let (mut tests, mut retried) = (Vec::<Reported>::new(), BTreeSet::new());
        for case in cases {
            let name = names.test_of(&case).map_or_else(|| case.full_name(), String::from);
            let place = *places.entry(name.clone()).or_insert(tests.len());
            if place == tests.len() {
                tests.push(Reported { name, outcome: Outcome::Skipped, seconds: 0.0, message: String::new() });
            }
            let test = &mut tests[place];
            test.seconds = test.seconds.max(case.seconds.unwrap_or_default());
            if case.outcome.is_failure() || test.outcome == Outcome::Skipped {
                test.outcome = case.outcome;
            }
            test.message += &case.message;
            retried.extend(case.retried.then_some(place));
        }
        retried.retain(|&test| tests[test].outcome == Outcome::Passed);
        let known: HashSet<&String> = known.iter().collect();
        let strangers = (0..tests.len()).filter(|&test| !known.contains(&tests[test].name)).collect();
        Self { retried, strangers, ..Self::new(tests, store) }
    }

    pub(super) fn failures(&self) -> Vec<TestNo> {
        (0..self.tests.len()).filter(|&test| self.tests[test].outcome.is_failure()).collect()
    }

    /// The tests that ran before one.
    pub(super) fn before(&self, test: TestNo) -> Vec<TestNo> {
        (0..test).filter(|&earlier| self.tests[earlier].outcome != Outcome::Skipped).collect()
    }

    pub(super) fn name(&self, test: TestNo) -> &str {
        &self.tests[test].name
    }

    pub(super) fn names(&self, tests: &[TestNo]) -> Vec<String> {
        tests.iter().map(|&test| self.name(test).to_owned()).collect()
    }
}
