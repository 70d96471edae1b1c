//! Reads what ctest says of its tests. Its JUnit file is younger than CMake 3.14, is cut short, and may be the user's.

use std::collections::{BTreeMap, HashMap};

use lazy_regex::regex;

use crate::ecosystem::native::cases::without_colours;
use crate::model::Outcome;
use crate::runner::TestResult;

/// Reads lines such as `3/5 Test #2: name ....***Skipped   0.01 sec`. The results are in the order of the tests' numbers,
/// and under `--repeat` the last try counts. `log` is LastTest.log.
pub(super) fn results(printed: &[u8], log: &str) -> Vec<TestResult> {
    let line =
        regex!(r"(?m)^ *(?:\d+/\d+ )?(?:Test|MemCheck) +#(\d+): (.*) \.+\s*(Passed|\*\*\*(?s:.)*?) +([\d.]+) sec$");
    let outputs = outputs(log);
    let mut results = BTreeMap::new();
    let printed = without_colours(printed);
    let tested = Vec::from_iter(regex!(r"(?m)^(\d+)/\d+ Testing: (.*)$").captures_iter(log));
    let started: HashMap<&str, &str> = tested.iter().rev().map(|found| found.extract::<2>().1.into()).collect();
    for found in line.captures_iter(&printed) {
        let (_, [number, name, judgement, seconds]) = found.extract();
        // A failed test may have printed such a line itself.
        if started.get(number).is_some_and(|started| *started != name) {
            continue;
        }
        let outcome = match judgement.trim_start_matches('*') {
            "Passed" => Outcome::Passed,
            "Skipped" | "Not Run (Disabled)" => Outcome::Skipped,
            words if words.starts_with("Timeout") => Outcome::Timeout,
            words if words.starts_with("Exception") => Outcome::Crashed,
            _ => Outcome::Failed,
        };
        let result = TestResult::untimed(name, outcome, outputs.get(number).copied().unwrap_or_default());
        results.insert(number.parse::<u64>().ok(), TestResult { seconds: seconds.parse().unwrap_or(0.0), ..result });
    }
    results.into_values().collect()
}

/// What each test has printed, by its number.
fn outputs(log: &str) -> HashMap<&str, &str> {
    let mut outputs = HashMap::new();
    for entry in log.split("<end of output>\n") {
        let Some((head, rest)) = entry.split_once("\nOutput:\n") else { continue };
        if let Some(found) = regex!(r"(?m)^(\d+)/\d+ Testing: ").captures(head) {
            outputs.insert(found.extract::<1>().1[0], rest.split_once('\n').map_or("", |(_, output)| output));
        }
    }
    outputs
}
