//! The Regression Optimizer (Prasad, Jain, Singh and Patvardhan): a funnel in which each step splits the groups of
//! the step before, by functions, call sequences, lines and branches. One test of each last group is kept.

mod funnel;
mod inclusion;
mod keeper;
mod near;
mod partition;
mod similar;
mod subsumed;
#[cfg(test)]
mod tests;
mod view;

use serde::Serialize;

use crate::Result;
use crate::matrix::Matrix;
use crate::model::Criterion;
use crate::store::{Store, TestId};

/// How alike two tests must be. The default asks for equality and drops no subsumed test.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// The largest Hamming distance, in functions, between a test and its cluster in step 2.
    pub function_threshold: u32,
    /// The largest share, in percent, of the lines of a test and its kept test that only one of the two runs.
    pub line_threshold: f64,
    /// The same for branch outcomes.
    pub branch_threshold: f64,
    /// Whether subsumed tests are dropped as well as reported.
    pub drop_subsumed: bool,
}

/// A kept test, and the tests that it replaces in name order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Group {
    pub keep: TestId,
    pub redundant: Vec<TestId>,
}

/// A test whose points all lie among those of another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Inside {
    pub test: TestId,
    /// The first by name of those that hold it and lie in no other themselves.
    pub by: TestId,
}

/// What one step of the funnel leaves.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Stage {
    pub step: u8,
    pub name: &'static str,
    pub criterion: Criterion,
    /// The criterion is not in use, so the figures are those of the step before.
    pub skipped: bool,
    /// How many groups have two tests or more.
    pub groups: usize,
    /// How many tests those groups have.
    pub tests: usize,
    /// How many tests would go if the funnel ended here.
    pub candidates: usize,
}

/// Every list is in name order.
#[derive(Debug, Clone)]
pub struct Redundancy {
    /// With the tests that are not judged.
    pub kept: Vec<TestId>,
    /// Each `keep` is among `kept`.
    pub groups: Vec<Group>,
    /// Step 2's clusters of two or more.
    pub similar: Vec<Vec<TestId>>,
    pub subsumed: Vec<Inside>,
    /// Tests whose functions are a proper subset of another's. That alone is no reason to drop one.
    pub function_subsets: Vec<Inside>,
    pub stages: Vec<Stage>,
}

/// Runs the funnel on the criteria of `matrix`, which was loaded from `store`.
pub fn find(store: &Store, matrix: &Matrix, options: &Options) -> Result<Redundancy> {
    let funnel::Funnel { mut groups, similar, function_subsets, stages } = funnel::run(matrix, options);
    let mut subsumed = subsumed::among_keepers(store, matrix, &groups)?;
    if options.drop_subsumed {
        subsumed::drop(matrix, &mut groups, &mut subsumed);
    }
    let not_judged = matrix.not_judged().iter().map(|test| test.test);
    let mut kept: Vec<TestId> = groups.iter().map(|group| group.keep).chain(not_judged).collect();
    kept.sort_unstable();
    groups.retain(|group| !group.redundant.is_empty());
    Ok(Redundancy { kept, groups, similar, subsumed, function_subsets, stages })
}

impl Group {
    /// The redundant tests that printed something other than the kept one did, and so may check something else.
    pub fn different_output<'a>(&'a self, matrix: &'a Matrix) -> impl Iterator<Item = TestId> + 'a {
        let output = |test: TestId| matrix.tests()[test as usize].output;
        let differs = move |&test: &TestId| output(test).zip(output(self.keep)).is_some_and(|(a, b)| a != b);
        self.redundant.iter().copied().filter(differs)
    }
}
