//! How the tests ended, by the events of their files.

use std::collections::{HashMap, HashSet};

use super::exchange::Event;
use crate::model::Outcome;
use crate::runner::TestResult;

/// The result of each test that began. One that did not end has the outcome `cut_short`.
pub(super) fn results(events: &[Event], cut_short: Outcome) -> HashMap<String, TestResult> {
    let mut results: HashMap<String, TestResult> = HashMap::new();
    let mut failing = HashSet::new();
    // Two of Jest's projects may run one file, and the second must not hide a failure in the first.
    let mut failed = HashSet::new();
    for event in events {
        let (name, outcome, seconds, output) = match event {
            Event::Started { name } => (name, cut_short, 0.0, ""),
            Event::Ended { name, outcome, seconds, output } => (name, *outcome, *seconds, output.as_str()),
            Event::Finished { .. } => {
                failed.extend(failing.drain());
                continue;
            }
            _ => continue,
        };
        if failed.contains(name) {
            continue;
        }
        // A later result replaces an earlier one, as after a retry.
        results.insert(name.clone(), TestResult { seconds, ..TestResult::untimed(name, outcome, output) });
        failing.remove(name);
        failing.extend(matches!(event, Event::Ended { outcome: Outcome::Failed, .. }).then_some(name));
    }
    results
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_retry_replaces_a_failure_and_a_second_run_of_the_file_does_not() {
        let ended = |name: &str, outcome| Event::Ended { name: name.into(), outcome, seconds: 0.0, output: "".into() };
        let events = [
            ended("retried", Outcome::Failed),
            ended("retried", Outcome::Passed),
            ended("twice", Outcome::Failed),
            Event::Finished { file: "a.js".into() },
            ended("twice", Outcome::Passed),
            Event::Started { name: "hangs".into() },
        ];
        let results = results(&events, Outcome::Timeout);
        let outcomes = ["retried", "twice", "hangs"].map(|name| results[name].outcome);
        assert_eq!(outcomes, [Outcome::Passed, Outcome::Failed, Outcome::Timeout]);
    }
}
