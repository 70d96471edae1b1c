//! Which kept tests do the work of a dropped one.

use std::cmp::Reverse;

use crate::matrix::{Lists, Matrix};
use crate::store::TestId;

/// How many of a column's kept tests are compared.
const RIVALS: usize = 16;

pub struct Coverers<'a> {
    matrix: &'a Matrix,
    /// The kept tests of each column, with their rows.
    holders: Lists<(TestId, u32)>,
}

impl<'a> Coverers<'a> {
    pub fn new(matrix: &'a Matrix, kept: &[TestId]) -> Self {
        let rows = kept.iter().filter_map(|&test| Some((test, matrix.row_of(test)?)));
        let entries =
            rows.flat_map(|(test, row)| matrix.row(row).iter().map(move |&it| (it as usize, (test, row as u32))));
        Self { matrix, holders: Lists::grouped(matrix.columns().len(), entries) }
    }

    /// A few kept tests that together run all that `test` runs and the list still covers. Each takes the point that
    /// fewest kept tests run, and as much as it can of the rest.
    pub fn of(&self, test: TestId) -> Vec<TestId> {
        let mut open = self.matrix.columns_of(test).to_vec();
        open.retain(|&column| !self.holders[column as usize].is_empty());
        let runs = |row: u32, column: &u32| self.matrix.row(row as usize).binary_search(column).is_ok();
        let mut coverers = Vec::new();
        while let Some(holders) = open.iter().map(|&it| &self.holders[it as usize]).min_by_key(|tests| tests.len())
            && let Some(&(best, row)) = (holders.iter().take(RIVALS))
                .max_by_key(|&&(test, row)| (open.iter().filter(|column| runs(row, column)).count(), Reverse(test)))
        {
            open.retain(|column| !runs(row, column));
            coverers.push(best);
        }
        coverers
    }
}
