//! What became of each test that a run was asked for.

use std::collections::{HashMap, HashSet};

use crate::config::SuiteConfig;
use crate::config::suites::full_name;
use crate::model::{Outcome, TestCase};
use crate::runner::{Account, TestResult};
use crate::select::Selection;

/// Why a test has no result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unrun {
    OverBudget,
    /// The runner was given the test and did not report it.
    Lost,
}

#[derive(Debug, Default)]
pub struct Results {
    /// In the runner's order. Only failures keep their output. A failure that belongs to no test, such as that of a hook
    /// at the end of the session, comes after the tests of its suite, under a name in brackets.
    pub ran: Vec<TestResult>,
    pub unrun: Vec<(String, Unrun)>,
    /// The verdict of the project's own commands.
    pub has_failed: bool,
    /// How many of the results stand for a command that failed without a failing test.
    pub failed_sessions: usize,
}

#[derive(Default)]
pub struct Ran {
    /// How many tests there are, as far as the store and the runner have told.
    pub suite_size: usize,
    /// The names of the tests that were chosen.
    pub chosen: Vec<String>,
    /// Where a change chose them. It lacks the new tests that the runner found by itself.
    pub selection: Option<Selection>,
    pub results: Results,
}

/// Whether a result stands for a command that failed without a failing test.
pub(crate) fn is_session(name: &str) -> bool {
    name.ends_with(" session)")
}

impl Results {
    pub fn failures(&self) -> impl Iterator<Item = &TestResult> {
        self.ran.iter().filter(|result| result.outcome.is_failure())
    }

    /// Adds the account of one suite. Each of `expected` that it lacks is unrun for this `reason`. Gives the outcome of
    /// each test by its full name, where that of a program counts for its cases.
    pub(super) fn add(
        &mut self,
        suite: &SuiteConfig,
        account: Account,
        expected: &[TestCase],
        reason: Unrun,
    ) -> Vec<(String, Outcome)> {
        let Account { mut results, gone, failure, failed_as_expected, .. } = account;
        let in_full = |name: &str| full_name(&suite.name, name);
        let reported: HashMap<&str, Outcome> = results.iter().map(|it| (it.name.as_str(), it.outcome)).collect();
        let mut outcomes = Vec::from_iter(reported.iter().map(|(name, &outcome)| (in_full(name), outcome)));
        outcomes.extend(failed_as_expected.iter().map(|name| (in_full(name), Outcome::Passed)));
        let gone: HashSet<String> = gone.into_iter().collect();
        let mut cases = Vec::new();
        let mut passed_wholes = HashSet::new();
        for test in expected.iter().filter(|test| !reported.contains_key(&*test.name) && !gone.contains(&test.name)) {
            let Some((whole, &outcome)) = test.part_of.as_deref().and_then(|it| reported.get_key_value(it)) else {
                self.unrun.push((in_full(&test.name), reason));
                continue;
            };
            outcomes.push((in_full(&test.name), outcome));
            // Nobody knows which case of a failed program is to blame.
            if !outcome.is_failure() {
                passed_wholes.insert(whole.to_string());
                cases.push(TestResult::untimed(&test.name, outcome, ""));
            }
        }
        results.retain(|result| !passed_wholes.contains(&result.name));
        results.append(&mut cases);

        self.has_failed |= failure.is_some();
        if let Some(printed) = failure.filter(|_| results.iter().all(|result| !result.outcome.is_failure())) {
            let kind = suite.runner.as_ref().map_or("runner", |runner| runner.kind());
            results.push(TestResult::untimed(&format!("({kind} session)"), Outcome::Failed, printed));
            self.failed_sessions += 1;
        }
        self.ran.extend(results.into_iter().map(|result| TestResult {
            name: in_full(&result.name),
            output: if result.outcome.is_failure() { result.output } else { Vec::new() },
            ..result
        }));
        outcomes
    }
}
