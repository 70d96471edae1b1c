//! The matrix as one step of the funnel sees it: only the points of one kind count.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use rayon::prelude::*;

use crate::matrix::Matrix;
use crate::model::Kind;
use crate::store::TestId;

pub(super) struct View<'a> {
    pub(super) matrix: &'a Matrix,
    /// How many points of the kind each column stands for.
    pub(super) weights: Vec<u32>,
}

impl<'a> View<'a> {
    pub(super) fn new(matrix: &'a Matrix, kind: Kind) -> Self {
        Self { matrix, weights: matrix.columns().iter().map(|column| column.points[kind]).collect() }
    }

    pub(super) fn row_of(&self, test: TestId) -> usize {
        self.matrix.row_of(test).expect("only judged tests enter the funnel")
    }

    /// The columns of a row that have points of the kind. The rarest is last.
    pub(super) fn columns(&self, row: usize) -> impl DoubleEndedIterator<Item = u32> {
        self.matrix.row(row).iter().copied().filter(|&column| self.weights[column as usize] > 0)
    }

    pub(super) fn weigh(&self, columns: impl IntoIterator<Item = u32>) -> u64 {
        columns.into_iter().map(|column| u64::from(self.weights[column as usize])).sum()
    }

    /// The rarest of `columns` that together have more than `points` points, or `None` if all of them have not. A set
    /// that lacks at most `points` of these points has one of the columns returned.
    pub(super) fn rarest_beyond(&self, columns: &[u32], points: f64) -> Option<Vec<u32>> {
        let mut rarest = Vec::new();
        let mut weight = 0.0;
        for &column in columns.iter().rev().filter(|&&column| self.weights[column as usize] > 0) {
            rarest.push(column);
            weight += f64::from(self.weights[column as usize]);
            if weight > points {
                return Some(rarest);
            }
        }
        None
    }

    /// A number for each row, the same for rows with the same points of the kind, and how many numbers there are.
    pub(super) fn classes(&self) -> (Vec<u32>, usize) {
        let hasher = DefaultHashBuilder::default();
        let keys: Vec<u64> = (0..self.weights.len())
            .map(|column| if self.weights[column] > 0 { hasher.hash_one(column) } else { 0 })
            .collect();
        let hash = |row| self.matrix.row(row).iter().fold(0, |hash, &column| keys[column as usize].wrapping_add(hash));
        let hashes: Vec<u64> = (0..self.matrix.row_count()).into_par_iter().map(hash).collect();
        // The hash, the first row and the number of each class.
        let mut classes = HashTable::<(u64, usize, u32)>::new();
        let numbers = hashes.into_iter().enumerate().map(|(row, hash)| {
            let next = classes.len() as u32;
            let is_same = |&(theirs, first, _): &_| theirs == hash && self.columns(row).eq(self.columns(first));
            classes.entry(hash, is_same, |class| class.0).or_insert((hash, row, next)).get().2
        });
        (numbers.collect(), classes.len())
    }
}
