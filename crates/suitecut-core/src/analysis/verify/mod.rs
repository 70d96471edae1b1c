//! Checks a list against a goal, and a bound against its certificate, by plain counting and none of the solver's code.

mod certificate;

pub use certificate::{Certificate, Flaw, PointName, Price};

use super::faults::Faults;
use super::goal::{Goal, Role};
use crate::Result;
use crate::matrix::Matrix;
use crate::store::{Store, TestId};

/// Where a list falls short of a goal. What only excluded tests reach does not count.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Gaps {
    /// How many points no test of the list runs.
    pub uncovered: u64,
    /// How many points it runs, but less often than the depth.
    pub shallow: u64,
    pub lost_faults: Vec<String>,
    /// Required tests that it lacks. Nothing shows that a test which is not judged can go.
    pub missing: Vec<TestId>,
}

impl Gaps {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// No test may be in `list` twice.
pub fn gaps(store: &Store, matrix: &Matrix, goal: &Goal, list: &[TestId]) -> Result<Gaps> {
    let roles = goal.roles(matrix);
    let usable = || tests_where(&roles, |role| role != Role::Excluded);
    let mut gaps = Gaps::default();
    let possible = matrix.runners(usable());
    let reached = matrix.runners(list.iter().copied());
    for ((column, possible), reached) in matrix.columns().iter().zip(possible).zip(reached) {
        if reached < possible.min(goal.depth) {
            *(if reached == 0 { &mut gaps.uncovered } else { &mut gaps.shallow }) += u64::from(column.weight());
        }
    }

    let faults = Faults::kept_by(goal, store)?;
    let detections = faults.first_detections(usable()).into_iter().zip(faults.first_detections(list.iter().copied()));
    let lost = faults.names.iter().zip(detections).filter(|(_, (suite, list))| suite.is_some() && list.is_none());
    gaps.lost_faults = lost.map(|(name, _)| name.clone()).collect();

    let mut is_listed = vec![false; roles.len()];
    list.iter().for_each(|&test| is_listed[test as usize] = true);
    gaps.missing = tests_where(&roles, |role| role == Role::Required).filter(|&it| !is_listed[it as usize]).collect();
    Ok(gaps)
}

fn tests_where(roles: &[Role], wanted: fn(Role) -> bool) -> impl Iterator<Item = TestId> {
    (0..roles.len() as TestId).filter(move |&test| wanted(roles[test as usize]))
}
