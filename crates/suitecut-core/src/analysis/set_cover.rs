//! A goal as a set-cover problem: tests are the sets, and the elements are the columns followed by the faults.

use std::borrow::Cow;

use suitecut_cover::{Options, Problem, rank, solve};

use super::faults::Faults;
use super::goal::{Cost, Goal, Role};
use crate::matrix::Matrix;
use crate::store::TestId;

/// What the widest test is worth beside the narrowest, as a share of its cost: little more than a tie-break.
const WIDTH_DISCOUNT: f64 = 0.01;
/// A search that only chooses among good covers gets this many rounds...
const LEANING_ROUNDS: u32 = 4;
/// ...and none beyond its first cover where the matrix has more entries than this.
const LARGE: usize = 2_000_000;
/// Discounted costs are rounded to this many parts of the highest.
const COST_RESOLUTION: f64 = (1u64 << 32) as f64;

const WELL_FORMED: &str = "rows rise, and the costs were checked";

pub(super) struct SetCover<'a> {
    matrix: &'a Matrix,
    /// The tests that every list has, rising.
    pub(super) required: Vec<TestId>,
    /// The test of each set, rising. Of tests that cover the same, only the cheapest that a cover can use.
    pub(super) candidates: Vec<TestId>,
    pub(super) sets: Vec<Cow<'a, [u32]>>,
    pub(super) costs: Vec<u64>,
    /// What the required tests leave to do.
    demands: Vec<u32>,
}

impl<'a> SetCover<'a> {
    /// `unit` must have passed [`Cost::check`]. The tests of `favoured`, which must rise, are candidates in any case.
    pub(super) fn new(matrix: &'a Matrix, unit: Cost, goal: &Goal, faults: &Faults, favoured: &[TestId]) -> Self {
        let roles = goal.roles(matrix);
        let cost = |test: TestId| unit.of(&matrix.tests()[test as usize]);
        let mut candidates = Vec::new();
        let mut free = Vec::new();
        for row in 0..matrix.row_count() {
            free.clear();
            free.extend(matrix.tests_of(row).iter().filter(|&&test| roles[test as usize] == Role::Free));
            free.sort_by_key(|&test| (faults.of(test), cost(test)));
            for equal in free.chunk_by(|&a, &b| faults.of(a) == faults.of(b)) {
                let (cheapest, others) = equal.split_at(equal.len().min(goal.depth as usize));
                candidates.extend(cheapest.iter().chain(others.iter().filter(|it| favoured.binary_search(it).is_ok())));
            }
        }
        candidates.sort_unstable();

        let columns = matrix.columns().len();
        let elements = |test: TestId| match (matrix.row_of(test).map(|row| matrix.row(row)), faults.of(test)) {
            (None, _) => Cow::default(),
            (Some(row), []) => Cow::Borrowed(row),
            (Some(row), found) => row.iter().copied().chain(found.iter().map(|fault| columns as u32 + fault)).collect(),
        };
        let required: Vec<TestId> =
            (0..roles.len() as TestId).filter(|&it| roles[it as usize] == Role::Required).collect();
        let mut demands = [vec![goal.depth; columns], vec![1; faults.names.len()]].concat();
        for &test in &required {
            elements(test).iter().for_each(|&it| demands[it as usize] = demands[it as usize].saturating_sub(1));
        }
        let (sets, costs) = candidates.iter().map(|&test| (elements(test), cost(test))).unzip();
        Self { matrix, required, candidates, sets, costs, demands }
    }

    pub(super) fn problem(&self) -> Problem<'_> {
        self.priced(self.costs.clone())
    }

    fn priced(&self, costs: Vec<u64>) -> Problem<'_> {
        Problem::new(self.sets.iter().map(|set| &**set).collect(), costs, self.demands.clone()).expect(WELL_FORMED)
    }

    pub(super) fn tests(&self, sets: &[u32]) -> Vec<TestId> {
        sets.iter().map(|&set| self.candidates[set as usize]).collect()
    }

    /// The sets of those of `tests` that are candidates.
    pub(super) fn sets_of(&self, tests: &[TestId]) -> Vec<u32> {
        tests.iter().filter_map(|test| self.candidates.binary_search(test).ok()).map(|set| set as u32).collect()
    }

    pub(super) fn cost_of(&self, sets: &[u32]) -> u64 {
        sets.iter().map(|&set| self.costs[set as usize]).sum()
    }

    /// A cheap cover once each set's cost is cut by the share `discount`. The work is fixed, so the result is too.
    pub(super) fn leaning_cover(&self, discount: impl Fn(usize) -> f64, mut options: Options) -> Vec<u32> {
        let scale = COST_RESOLUTION / self.costs.iter().copied().max().unwrap_or(1) as f64;
        let discounted = |(set, &cost): (usize, &u64)| ((cost as f64 * scale * (1.0 - discount(set))) as u64).max(1);
        options.rounds = Some(if self.matrix.rows().total() > LARGE { 0 } else { LEANING_ROUNDS });
        solve(&self.priced(self.costs.iter().enumerate().map(discounted).collect()), &options).sets
    }

    /// Of the cheapest covers, one whose tests run most: they bring more points together.
    pub(super) fn widest_cover(&self, options: Options) -> Vec<u32> {
        let widest = self.sets.iter().map(|set| set.len()).max().unwrap_or(1) as f64;
        self.leaning_cover(|set| WIDTH_DISCOUNT * self.sets[set].len() as f64 / widest, options)
    }
}

/// Of judged `tests`, each in turn that adds most points per cost to `covered`, until none adds any.
pub(super) fn additional_greedy(matrix: &Matrix, tests: &[TestId], unit: Cost, covered: &[bool]) -> Vec<TestId> {
    let judged = tests.iter().filter_map(|&test| Some((test, matrix.row(matrix.row_of(test)?))));
    let (tests, sets): (Vec<TestId>, _) = judged.unzip();
    let costs = tests.iter().map(|&test| unit.of(&matrix.tests()[test as usize])).collect();
    let problem = Problem::new(sets, costs, covered.iter().map(|&it| u32::from(!it)).collect()).expect(WELL_FORMED);
    let worths: Vec<u64> = matrix.columns().iter().map(|column| column.weight().into()).collect();
    rank(&problem, &worths).into_iter().map(|set| tests[set as usize]).collect()
}

pub(super) fn starting_from<'a>(start: &'a [u32], interrupt: &'a (dyn Fn() -> bool + Sync)) -> Options<'a> {
    let mut options = Options::default();
    (options.start, options.interrupt) = (start, Some(interrupt));
    options
}
