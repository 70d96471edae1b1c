//! Tells the failures that are steady from those that can pass on the same code.

use super::bench::{Bench, HunkSet, TestNo};
use crate::Result;

/// How many more times a test that runs no changed code is given to pass.
const MORE_CHANCES: usize = 4;

#[derive(Debug, Default)]
pub(super) struct Sorting {
    /// Seen to fail again, or in a class with one that did.
    pub(super) steady: Vec<TestNo>,
    /// They passed in their first run here, which lacks most of the tests that were around them.
    pub(super) passing: Vec<TestNo>,
    /// They failed here, and then passed in the same way.
    pub(super) flaky: Vec<TestNo>,
}

impl Sorting {
    /// A test that gives no result is in none of the lists. `unreached` are those that run no changed code.
    pub(super) fn sort(&mut self, classes: &[Vec<TestNo>], unreached: &[TestNo], bench: &mut impl Bench) -> Result<()> {
        let unchanged = HunkSet::new();
        let is_asked = |class: &[TestNo], test: &TestNo| class[0] == *test || unreached.contains(test);
        let asked = classes.iter().flat_map(|class| class.iter().filter(|test| is_asked(class, test)));
        let mut trial = bench.without(&unchanged, &Vec::from_iter(asked.copied()))?;
        if trial.passed.is_empty() && trial.failed.is_empty() {
            return Ok(());
        }
        let (alike, unlike): (Vec<_>, Vec<_>) = classes.iter().partition(|class| trial.failed.contains(&class[0]));
        let rest = Vec::from_iter(unlike.iter().flat_map(|class| &class[1..]).copied().filter(|&it| !trial.has(it)));
        self.steady.extend(alike.into_iter().flatten().filter(|test| !trial.passed.contains(test)));
        self.passing.extend(&trial.passed);
        if !rest.is_empty() {
            let more = bench.without(&unchanged, &rest)?;
            self.passing.extend(more.passed);
            trial.failed.extend(more.failed);
        }
        self.steady.extend(unlike.into_iter().flatten().filter(|test| trial.failed.contains(test)));
        self.give_chances(unreached, bench)
    }

    fn give_chances(&mut self, unreached: &[TestNo], bench: &mut impl Bench) -> Result<()> {
        for chance in 0..MORE_CHANCES {
            let doubtful = Vec::from_iter(self.steady.iter().copied().filter(|test| unreached.contains(test)));
            if doubtful.is_empty() {
                break;
            }
            let passed = bench.without(&HunkSet::new(), &doubtful)?.passed;
            self.steady.retain(|test| !passed.contains(test));
            // The first time, the test that spoils it may have been one of the other failures.
            if chance == 0 { &mut self.passing } else { &mut self.flaky }.extend(passed);
        }
        Ok(())
    }
}
