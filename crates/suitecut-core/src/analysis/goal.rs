//! What a shorter suite must achieve, and what its tests cost.

use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use suitecut_cover::MAX_COST;

use crate::matrix::Matrix;
use crate::store::{Test, TestId};
use crate::{Error, Result};

/// Times are whole microseconds, so that costs and bounds are exact.
pub(super) const MICROSECONDS: f64 = 1e6;

#[derive(Debug, Clone, SmartDefault)]
pub struct Goal {
    /// How many tests must run each point, where that many do.
    #[default(1)]
    pub depth: u32,
    /// Whether each known fault must stay detected.
    pub keep_faults: bool,
    /// Tests that must be in the list, besides those that are not judged.
    pub keep: Vec<TestId>,
    /// Tests that must not be. What only they run is given up.
    pub exclude: Vec<TestId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Free,
    Required,
    Excluded,
}

impl Goal {
    /// By [`TestId`].
    pub(super) fn roles(&self, matrix: &Matrix) -> Vec<Role> {
        let mut roles = vec![Role::Free; matrix.tests().len()];
        let required = matrix.not_judged().iter().map(|it| it.test).chain(self.keep.iter().copied());
        required.for_each(|test| roles[test as usize] = Role::Required);
        self.exclude.iter().for_each(|&test| roles[test as usize] = Role::Excluded);
        roles
    }
}

/// The unit in which a suite is cheap.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cost {
    Count,
    Time,
}

impl Cost {
    /// Time if every judged test has one, and else count.
    pub(crate) fn natural(matrix: &Matrix) -> Self {
        let any_time = matrix.tests().iter().any(|test| test.seconds.is_some_and(|seconds| seconds > 0.0));
        if any_time && Self::Time.check(matrix).is_ok() { Self::Time } else { Self::Count }
    }

    /// Fails if a judged test has no cost in this unit.
    pub fn check(self, matrix: &Matrix) -> Result<()> {
        let judged = (0..).zip(matrix.tests()).filter(|&(id, _)| matrix.row_of(id).is_some());
        let Some((_, test)) = judged.into_iter().find(|(_, test)| !(1..=MAX_COST).contains(&self.of(test))) else {
            return Ok(());
        };
        Err(match test.seconds {
            None => Error::new(format!("the test `{}` has no time", test.name))
                .cure("Record times with `suitecut collect`, a JUnit file or seconds.tsv, or count tests instead."),
            Some(_) => Error::new(format!("the test `{}` takes longer than the limit of 12 days", test.name))
                .cure("Check that the times are in seconds, or count tests instead."),
        })
    }

    /// 1, or microseconds: at least 1 if the time is known, and else 0.
    pub fn of(self, test: &Test) -> u64 {
        match self {
            Self::Count => 1,
            Self::Time => {
                test.seconds.map_or(0, |seconds| ((seconds * MICROSECONDS).round() as u64).clamp(1, MAX_COST + 1))
            }
        }
    }

    pub fn total(self, matrix: &Matrix, tests: &[TestId]) -> u64 {
        tests.iter().map(|&test| self.of(&matrix.tests()[test as usize])).sum()
    }

    /// A cost in tests or in seconds.
    pub fn value(self, cost: u64) -> f64 {
        cost as f64 / if self == Self::Time { MICROSECONDS } else { 1.0 }
    }
}
