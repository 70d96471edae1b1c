//! Every test, likeliest to find a fault first: recent failures, a cheapest cover, then by new pairs of points.
//!
//! Nothing here reads the known faults.

mod pairs;
#[cfg(test)]
mod tests;

pub(super) use pairs::diverse_tests;

use super::faults::Faults;
use super::goal::{Cost, Goal};
use super::set_cover::{SetCover, additional_greedy, starting_from};
use crate::matrix::Matrix;
use crate::progress::Progress;
use crate::store::TestId;
use crate::{Outcome, Result};

#[derive(Debug, Clone)]
pub struct Order {
    pub tests: Vec<TestId>,
    /// How many come first because they failed.
    pub failed: usize,
    /// How many it takes to cover all that the judged ones cover.
    pub covering: usize,
    pub unit: Cost,
}

/// Orders `tests`. Those among them that are in `first`, or that failed when they were measured, lead.
pub fn order(matrix: &Matrix, tests: &[TestId], first: &[TestId], progress: &dyn Progress) -> Result<Order> {
    let all = matrix.tests();
    let unit = Cost::natural(matrix);
    let ids = 0..all.len() as TestId;
    let mut is_waiting = vec![false; all.len()];
    tests.iter().for_each(|&test| is_waiting[test as usize] = true);
    let exclude = ids.clone().filter(|&test| !is_waiting[test as usize]).collect();

    let mut failures: Vec<TestId> = ids.clone().filter(|&test| all[test as usize].outcome.is_failure()).collect();
    failures.sort_by_key(|&test| all[test as usize].seconds.map_or(u64::MAX, |_| Cost::Time.total(matrix, &[test])));
    let mut ordered = Vec::with_capacity(tests.len());
    ordered.extend(take(&mut is_waiting, first.iter().copied().chain(failures)));
    let failed = ordered.len();

    progress.start("Finding a cover", None);
    let goal = Goal { keep: ordered.clone(), exclude, ..Goal::default() };
    ordered.extend(take(&mut is_waiting, ranked_cover(matrix, &goal, unit, progress)));
    let covering = ordered.len();

    // A test whose coverage is unknown may reach anything. One that was skipped is likely to be skipped again.
    let not_judged = matrix.not_judged().iter().map(|it| it.test);
    ordered.extend(take(&mut is_waiting, not_judged.filter(|&test| all[test as usize].outcome != Outcome::Skipped)));
    let others: Vec<TestId> = ids.clone().filter(|&test| is_waiting[test as usize]).collect();
    let diverse = diverse_tests(matrix, &ordered, &others, unit, u64::MAX, progress);
    progress.check()?;
    ordered.extend(take(&mut is_waiting, diverse.into_iter().chain(ids)));
    Ok(Order { tests: ordered, failed, covering, unit })
}

/// Those of `tests` that are still waiting, which then no longer are.
fn take(is_waiting: &mut [bool], tests: impl IntoIterator<Item = TestId>) -> impl Iterator<Item = TestId> {
    tests.into_iter().filter(|&test| std::mem::take(&mut is_waiting[test as usize]))
}

fn ranked_cover(matrix: &Matrix, goal: &Goal, unit: Cost, progress: &dyn Progress) -> Vec<TestId> {
    let set_cover = SetCover::new(matrix, unit, goal, &Faults::default(), &[]);
    let cover = set_cover.tests(&set_cover.widest_cover(starting_from(&[], &|| progress.interrupted())));
    additional_greedy(matrix, &cover, unit, &matrix.covered(goal.keep.iter().copied()))
}

/// What the first so many tests of a list take and cover.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Step {
    pub tests: usize,
    /// Of those whose time is known.
    pub seconds: f64,
    pub points: u64,
}

/// Coverage against time: a step for each test that adds a point, and one for the last.
pub fn curve(matrix: &Matrix, tests: &[TestId]) -> Vec<Step> {
    let mut covered = vec![false; matrix.columns().len()];
    let mut uncovered = matrix.columns().len();
    let mut steps = Vec::new();
    let mut step = Step::default();
    for &test in tests {
        let before = uncovered;
        for &column in matrix.row_of(test).filter(|_| uncovered > 0).map_or(&[][..], |row| matrix.row(row)) {
            if !std::mem::replace(&mut covered[column as usize], true) {
                step.points += u64::from(matrix.columns()[column as usize].weight());
                uncovered -= 1;
            }
        }
        step.tests += 1;
        step.seconds += matrix.tests()[test as usize].seconds.unwrap_or(0.0);
        if uncovered < before || step.tests == tests.len() {
            steps.push(step);
        }
    }
    steps
}
