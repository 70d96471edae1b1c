//! What a search is given, and what it returns.

use std::time::Instant;

use crate::dual::Certificate;
use crate::effort::Stop;

/// When to stop, and where to begin. The default runs until the optimum is proven.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct Options<'a> {
    /// The search ends at this moment, though never before it has a first cover and bound.
    pub deadline: Option<Instant>,
    /// The search ends after this many rounds. Unlike a deadline, this gives the same answer on any machine.
    pub rounds: Option<u32>,
    /// Asked often. Once it says yes, the search ends as soon as it has any cover.
    pub interrupt: Option<&'a (dyn Fn() -> bool + Sync)>,
    /// Sets to begin from, which need not make a cover. If they do, nothing dearer or merely as cheap replaces them.
    pub start: &'a [u32],
    /// Told the best cost and the lower bound after each round.
    pub observer: Option<&'a (dyn Fn(u64, u64) + Sync)>,
}

impl Options<'_> {
    pub(crate) fn stop(&self) -> Stop<'_> {
        Stop { deadline: self.deadline, interrupt: self.interrupt }
    }
}

/// A cover, and how far from the optimum it can be.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Solution {
    /// The chosen sets, rising. None can be left out.
    pub sets: Vec<u32>,
    /// Their total cost.
    pub cost: u64,
    /// No cover costs less.
    pub lower_bound: u64,
    /// Proves `lower_bound`, less what came from branching and from rounding each independent part up.
    pub certificate: Certificate,
}

impl Solution {
    /// Whether no cheaper cover exists.
    pub fn is_optimal(&self) -> bool {
        self.cost == self.lower_bound
    }
}
