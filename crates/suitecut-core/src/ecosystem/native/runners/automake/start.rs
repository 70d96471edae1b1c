//! How `make check` comes to run a test, and the result that automake keeps of it.

use std::path::PathBuf;

use super::autotest;
use crate::model::Outcome;

pub(super) struct Start {
    pub(super) folder: PathBuf,
    pub(super) way: Way,
}

pub(super) enum Way {
    /// An entry of `TESTS`, and what its .log and .trs files are named after.
    Logged {
        entry: String,
        base: String,
    },
    /// An entry of `TESTS` under the old serial harness.
    Serial(String),
    Target(String),
    AutotestGroup(autotest::Group),
}

/// Reads a .trs file. A TAP test has many results. An expected failure counts as a skip, since it may have stopped
/// anywhere.
pub(super) fn logged_outcome(results: &str) -> Outcome {
    let results = results.lines().filter_map(|line| line.trim_start().strip_prefix(":test-result:"));
    let words: Vec<&str> = results.filter_map(|result| result.split_whitespace().next()).collect();
    if words.is_empty() || words.iter().any(|word| !["PASS", "SKIP", "XFAIL"].contains(word)) {
        Outcome::Failed
    } else if words.contains(&"PASS") {
        Outcome::Passed
    } else {
        Outcome::Skipped
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_worst_result_decides_and_none_is_no_pass() {
        let results = ["SKIP PASS", "PASS XPASS", "PASS ERROR", "XFAIL", ""];
        let file =
            |words: &str| words.split_whitespace().map(|word| format!(":test-result: {word}\n")).collect::<String>();
        let outcomes = results.map(|words| logged_outcome(&file(words)).name());
        assert_eq!(outcomes, ["passed", "failed", "failed", "skipped", "failed"]);
    }
}
