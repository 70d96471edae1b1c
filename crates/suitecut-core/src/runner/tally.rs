//! Gathers what a plugin says of each test into one result for each.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde::Deserialize;

use super::session::TestResult;
use crate::model::Outcome;

/// The end of a test.
#[derive(Clone, Deserialize)]
pub(crate) struct Verdict {
    pub(crate) name: String,
    pub(crate) outcome: Outcome,
    pub(crate) seconds: f64,
    pub(crate) output: String,
    /// Tells apart the runs of a test that a command runs several times, as for each of its projects or environments.
    pub(crate) run: String,
}

#[derive(Default)]
pub(crate) struct Tally {
    /// Each with its run.
    results: Vec<(TestResult, String)>,
    places: HashMap<String, usize>,
    running: HashMap<String, Instant>,
}

impl Tally {
    pub(crate) fn start(&mut self, name: String) {
        self.running.insert(name, Instant::now());
    }

    /// A later verdict replaces an earlier one, as after a retry. But one run does not hide the failure of another.
    pub(crate) fn end(&mut self, Verdict { name, outcome, seconds, output, run }: Verdict) {
        self.running.remove(&name);
        let result = TestResult { name, outcome, seconds, output: output.into(), exit_code: None };
        let place = *self.places.entry(result.name.clone()).or_insert(self.results.len());
        match self.results.get_mut(place) {
            Some((earlier, its_run)) if earlier.outcome.is_failure() && *its_run != run => {}
            Some(earlier) => *earlier = (result, run),
            None => self.results.push((result, run)),
        }
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.places.contains_key(name) || self.running.contains_key(name)
    }

    pub(crate) fn is_amid_a_test(&self) -> bool {
        !self.running.is_empty()
    }

    pub(crate) fn longest_running(&self) -> Duration {
        self.running.values().map(Instant::elapsed).max().unwrap_or_default()
    }

    /// In the order in which the tests first ended. One that began and did not end has the outcome `cut_short`.
    pub(crate) fn finish(mut self, cut_short: Outcome, last_words: &str) -> Vec<TestResult> {
        let mut running = Vec::from_iter(std::mem::take(&mut self.running));
        running.sort();
        for (name, since) in running {
            let seconds = since.elapsed().as_secs_f64();
            self.end(Verdict { name, outcome: cut_short, seconds, output: last_words.into(), run: String::new() });
        }
        self.results.into_iter().map(|(result, _)| result).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_retry_replaces_a_failure_and_another_run_does_not() {
        let mut tally = Tally::default();
        for (name, outcome, run) in [
            ("retried", Outcome::Failed, "1"),
            ("twice", Outcome::Failed, "1"),
            ("twice", Outcome::Passed, "2"),
            ("retried", Outcome::Passed, "1"),
        ] {
            tally.end(Verdict { name: name.into(), outcome, seconds: 0.0, output: "".into(), run: run.into() });
        }
        tally.start("hangs".into());
        let outcomes = Vec::from_iter(tally.finish(Outcome::Timeout, "").iter().map(|result| result.outcome));
        assert_eq!(outcomes, [Outcome::Passed, Outcome::Failed, Outcome::Timeout]);
    }
}
