//! The cover coefficients, computed on demand from one value for each column and two for each row.

use std::cmp::Ordering;

use rayon::prelude::*;

use super::options::Options;
use crate::matrix::{Column, Matrix};
use crate::store::TestId;

/// c(test, by): how far `test` is covered by `by`. `None` if either has no row.
pub(crate) fn coefficient(matrix: &Matrix, test: TestId, by: TestId) -> Option<f64> {
    let ours = matrix.row(matrix.row_of(test)?);
    let theirs = matrix.row(matrix.row_of(by)?);
    let column = |&column: &u32| matrix.columns()[column as usize];
    let shared = ours.iter().filter(|column| theirs.binary_search(column).is_ok()).map(column);
    let rarity = shared.fold(0.0, |sum, column| sum + f64::from(column.weight()) / f64::from(column.tests));
    Some(rarity / ours.iter().map(|it| f64::from(column(it).weight())).sum::<f64>())
}

/// c(i,j) is the sum, over the points that tests i and j share, of one over the number of tests that run the point,
/// divided by the number of points of test i.
pub(super) struct Coefficients<'a> {
    pub(super) matrix: &'a Matrix,
    /// The columns before this one are left out as common.
    first_column: u32,
    /// What a column adds to that sum: its points over its tests.
    pub(super) rarity: Vec<f64>,
    /// For each row, its number of points and the rarity of all its columns.
    totals: Vec<(f64, f64)>,
}

impl<'a> Coefficients<'a> {
    /// One pass over the matrix. Of the options, only [`Options::ignore_common`] counts.
    pub(super) fn new(matrix: &'a Matrix, options: &Options) -> Self {
        let tests = matrix.judged_count() as f64;
        let is_common = |column: &Column| {
            options.ignore_common.is_some_and(|least| 100.0 * f64::from(column.tests) >= least * tests)
        };
        let first_column = matrix.columns().partition_point(is_common) as u32;
        let points: Vec<f64> = matrix.columns().iter().map(|column| column.weight().into()).collect();
        let rarity = points.iter().zip(matrix.columns()).map(|(points, column)| points / f64::from(column.tests));
        let mut this = Self { matrix, first_column, rarity: rarity.collect(), totals: Vec::new() };
        let add =
            |(size, rarity), &column: &u32| (size + points[column as usize], rarity + this.rarity[column as usize]);
        let totals = (0..matrix.row_count()).into_par_iter().map(|row| this.columns(row).iter().fold((0.0, 0.0), add));
        this.totals = totals.collect();
        this
    }

    /// The rows that have a point.
    pub(super) fn rows(&self) -> impl Iterator<Item = usize> {
        (0..self.totals.len()).filter(|&row| self.size(row) > 0.0)
    }

    /// Ascending, so the rarest comes last.
    pub(super) fn columns(&self, row: usize) -> &'a [u32] {
        let columns = self.matrix.row(row);
        &columns[columns.iter().take_while(|&&column| column < self.first_column).count()..]
    }

    pub(super) fn size(&self, row: usize) -> f64 {
        self.totals[row].0
    }

    pub(super) fn total_rarity(&self, row: usize) -> f64 {
        self.totals[row].1
    }

    pub(super) fn decoupling(&self, row: usize) -> f64 {
        self.total_rarity(row) / self.size(row)
    }

    pub(super) fn power(&self, row: usize) -> f64 {
        self.decoupling(row) * (self.size(row) - self.total_rarity(row))
    }

    pub(super) fn estimate(&self) -> f64 {
        self.rows().fold(0.0, |sum, row| sum + self.decoupling(row) * self.matrix.tests_of(row).len() as f64)
    }

    /// The rarity of the columns that two rows share. For equal rows it is [`Self::total_rarity`] to the last bit.
    pub(super) fn shared_rarity(&self, row: usize, other: usize) -> f64 {
        let mut ours = self.columns(row);
        let mut theirs = self.columns(other);
        let mut sum = 0.0;
        while let ([column, our_rest @ ..], [their_column, their_rest @ ..]) = (ours, theirs) {
            match column.cmp(their_column) {
                Ordering::Less => ours = our_rest,
                Ordering::Greater => theirs = their_rest,
                Ordering::Equal => (ours, theirs, sum) = (our_rest, their_rest, sum + self.rarity[*column as usize]),
            }
        }
        sum
    }
}
