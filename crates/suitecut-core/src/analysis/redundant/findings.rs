//! What the funnel finds.

use serde::Serialize;

use crate::matrix::Matrix;
use crate::model::Criterion;
use crate::store::TestId;

/// A kept test, and the tests that it replaces in name order.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Group<T = TestId> {
    pub keep: T,
    pub redundant: Vec<T>,
}

impl Group {
    /// The redundant tests that printed something other than the kept one did, and so may check something else.
    pub fn different_output<'a>(&'a self, matrix: &'a Matrix) -> impl Iterator<Item = TestId> + 'a {
        let output = |test: TestId| matrix.tests()[test as usize].output;
        let differs = move |&test: &TestId| output(test).zip(output(self.keep)).is_some_and(|(a, b)| a != b);
        self.redundant.iter().copied().filter(differs)
    }
}

/// A test whose points all lie among those of another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Inside<T = TestId> {
    pub test: T,
    /// The first by name of those that hold it and lie in no other themselves.
    pub by: T,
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
