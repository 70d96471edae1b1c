//! What the searches ask of the place in which tests run.

use std::collections::BTreeSet;

use crate::Result;

/// A test's place in the report.
pub(super) type TestNo = usize;
/// Hunks, by their places in the change.
pub(super) type HunkSet = BTreeSet<usize>;

/// How the tests that were asked for ended. One that is in neither set was skipped, is gone, or did not build.
#[derive(Debug, Default)]
pub(super) struct Trial {
    pub(super) passed: BTreeSet<TestNo>,
    pub(super) failed: BTreeSet<TestNo>,
}

impl Trial {
    pub(super) fn has(&self, test: TestNo) -> bool {
        self.passed.contains(&test) || self.failed.contains(&test)
    }
}

/// Both methods fail with an interrupt once the time is over. The searches then keep what they have found.
pub(super) trait Bench {
    /// Runs tests with these hunks taken back.
    fn without(&mut self, hunks: &HunkSet, tests: &[TestNo]) -> Result<Trial>;

    /// Runs tests one after another, on the code as it is.
    fn in_order(&mut self, tests: &[TestNo]) -> Result<Trial>;
}

/// How many of the first `weights` hold about half of their sum. It leaves neither side empty.
pub(super) fn middle(weights: &[f64]) -> usize {
    let half = weights.iter().sum::<f64>() / 2.0;
    let mut sum = 0.0;
    let is_below = |weight: &&f64| {
        sum += **weight;
        sum - **weight / 2.0 < half
    };
    weights.iter().take_while(is_below).count().clamp(1, weights.len() - 1)
}
