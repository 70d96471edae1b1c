//! The test × point matrix that the analyses work on, with equal rows and equal columns merged.
//!
//! Lines of one basic block, and much else, always run together, so merging columns shrinks a real suite by one or
//! two orders of magnitude. The order of rows and columns depends only on the tests' names and on what they ran,
//! never on ids, so equal input gives equal results however it was read.

mod judge;
mod lists;
mod load;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use judge::{NotJudged, choose_criteria};
pub use lists::Lists;

use crate::model::{Criteria, Kind, PerKind};
use crate::store::{Test, TestId};

/// Points that are run by exactly the same tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Column {
    /// How many points of each kind it stands for.
    pub points: PerKind<u32>,
    /// How many tests, not rows, run it.
    pub tests: u32,
}

impl Column {
    /// How many points it stands for in all.
    pub fn weight(&self) -> u32 {
        self.points.iter().map(|(_, count)| count).sum()
    }
}

/// Distinct profiles as rows, in the order of their first test's name. Columns are in order of falling
/// [`Column::tests`], so a row ends with its rarest. A row lacks the points that came and went between
/// the runs of its test. The tests' own code and points that no row has are left out.
pub struct Matrix {
    criteria: Criteria,
    tests: Arc<Vec<Test>>,
    rows: Lists<u32>,
    row_tests: Lists<TestId>,
    row_of: Vec<Option<u32>>,
    columns: Vec<Column>,
    column_points: Lists<(Kind, u32)>,
    not_judged: Vec<NotJudged>,
    masked: PerKind<u32>,
}

impl Matrix {
    pub fn criteria(&self) -> Criteria {
        self.criteria
    }

    /// All the tests of the store, judged or not, by [`TestId`].
    pub fn tests(&self) -> &[Test] {
        &self.tests
    }

    pub fn name(&self, test: TestId) -> &str {
        &self.tests[test as usize].name
    }

    pub fn names(&self, tests: &[TestId]) -> Vec<&str> {
        tests.iter().map(|&test| self.name(test)).collect()
    }

    /// How many tests have a row.
    pub(crate) fn judged_count(&self) -> usize {
        self.row_tests.total()
    }

    /// The tests that have no row, in name order.
    pub fn not_judged(&self) -> &[NotJudged] {
        &self.not_judged
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// The columns of every row.
    pub fn rows(&self) -> &Lists<u32> {
        &self.rows
    }

    /// A row's columns, ascending.
    #[inline]
    pub fn row(&self, row: usize) -> &[u32] {
        &self.rows[row]
    }

    /// The tests that have this row, in name order. They may still differ in their call sequences.
    pub fn tests_of(&self, row: usize) -> &[TestId] {
        &self.row_tests[row]
    }

    pub fn row_of(&self, test: TestId) -> Option<usize> {
        self.row_of[test as usize].map(|row| row as usize)
    }

    /// The row of a test, or nothing if it is not judged.
    pub fn columns_of(&self, test: TestId) -> &[u32] {
        self.row_of(test).map_or(&[], |row| self.row(row))
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The points that a column stands for. Their order depends on ids: sort their descriptions before showing them.
    pub fn points_of(&self, column: usize) -> &[(Kind, u32)] {
        &self.column_points[column]
    }

    /// How many points of each kind are noise, and were reached by no judged test on every run.
    pub fn masked(&self) -> PerKind<u32> {
        self.masked
    }

    /// How many points of each kind these tests cover together. Tests that are not judged add nothing.
    pub fn coverage(&self, tests: impl IntoIterator<Item = TestId>) -> PerKind<u64> {
        let covered = self.covered(tests);
        self.count_points((0..self.columns.len()).filter(|&column| covered[column]))
    }

    /// For each column, whether one of these tests runs it. Tests that are not judged add nothing.
    pub fn covered(&self, tests: impl IntoIterator<Item = TestId>) -> Vec<bool> {
        let mut covered = vec![false; self.columns.len()];
        tests.into_iter().flat_map(|test| self.columns_of(test)).for_each(|&column| covered[column as usize] = true);
        covered
    }

    /// For each column, how many of the judged among `tests` run it.
    pub fn runners(&self, tests: impl Iterator<Item = TestId>) -> Vec<u32> {
        let mut counts = vec![0; self.columns.len()];
        tests.flat_map(|test| self.columns_of(test)).for_each(|&column| counts[column as usize] += 1);
        counts
    }

    /// How many points of each kind all the judged tests cover.
    pub fn full_coverage(&self) -> PerKind<u64> {
        self.count_points(0..self.columns.len())
    }

    pub(crate) fn count_points(&self, columns: impl IntoIterator<Item = usize>) -> PerKind<u64> {
        let mut total = PerKind::default();
        for column in columns {
            self.columns[column].points.iter().for_each(|(kind, &count)| total[kind] += u64::from(count));
        }
        total
    }
}
