//! Steps 1 and 2: the test × function matrix, and its clusters of similar tests.
//!
//! The first free test leads. The first free test within the threshold of the leader's row joins, its functions are
//! added to that row, and the scan starts again. The row only grows, so a test that lacks too many of the leader's own
//! functions can never join: an index of functions finds the few others.

use std::cell::OnceCell;

use itertools::Itertools;

use super::findings::Inside;
use super::inclusion::{Sketch, outermost_holders};
use super::parts::EqualParts;
use super::view::View;
use crate::matrix::{Lists, Matrix};
use crate::model::Kind;
use crate::store::TestId;

/// Up to this many rows are looked at more quickly than they are filtered further.
const MANY_ROWS: usize = 256;

/// The distinct sets of functions, in the order of their first tests.
pub(super) struct FunctionRows<'a> {
    view: View<'a>,
    /// For each row of the matrix, its index in `rows`.
    classes: Vec<u32>,
    rows: Lists<u32>,
    tests: Lists<TestId>,
}

impl<'a> FunctionRows<'a> {
    pub(super) fn new(matrix: &'a Matrix, judged: &[TestId]) -> Self {
        let view = View::new(matrix, Kind::Function);
        let (classes, count) = view.classes();
        let tests = Lists::grouped(count, judged.iter().map(|&test| (classes[view.row_of(test)] as usize, test)));
        let rows = tests.iter().map(|tests| view.columns(view.row_of(tests[0]))).collect();
        Self { view, classes, rows, tests }
    }

    /// The cluster of each of the judged tests, numbered from 0.
    pub(super) fn clusters(&self, judged: &[TestId], threshold: u32) -> Vec<u32> {
        let row_of = |test| self.classes[self.view.row_of(test)];
        if threshold == 0 {
            return judged.iter().map(|&test| row_of(test)).collect();
        }
        let mut scan = Scan::new(self, threshold);
        let mut count = 0;
        for &test in judged {
            if scan.cluster_of[test as usize].is_none() {
                scan.gather(row_of(test) as usize, count);
                count += 1;
            }
        }
        scan.cluster_of.into_iter().flatten().collect()
    }

    pub(super) fn proper_subsets(&self) -> Vec<Inside> {
        let holders = outermost_holders(&Vec::from_iter(self.rows.iter()), self.view.weights.len(), |_, _| true);
        let held = holders.into_iter().zip(self.tests.iter()).filter_map(|(holder, tests)| Some((holder?, tests)));
        held.flat_map(|(holder, tests)| tests.iter().map(move |&test| Inside { test, by: self.tests[holder][0] }))
            .sorted_unstable()
            .collect()
    }
}

struct Scan<'a> {
    functions: &'a FunctionRows<'a>,
    threshold: u32,
    rows_with: Lists<u32>,
    sketches: Vec<Sketch>,
    /// Made once `rows_with` proves too weak.
    equal_parts: OnceCell<Option<EqualParts>>,
    /// For each row, its tests that are in no cluster yet.
    free: Vec<&'a [TestId]>,
    cluster_of: Vec<Option<u32>>,
    /// For each column, the last cluster whose row has it.
    owner: Vec<Option<u32>>,
}

impl<'a> Scan<'a> {
    fn new(functions: &'a FunctionRows<'a>, threshold: u32) -> Self {
        let FunctionRows { view, rows, tests, .. } = functions;
        let columns = view.weights.len();
        let pairs = rows.iter().zip(0..).flat_map(|(set, row)| set.iter().map(move |&column| (column as usize, row)));
        Self {
            functions,
            threshold,
            rows_with: Lists::grouped(columns, pairs),
            sketches: Sketch::all(&Vec::from_iter(rows.iter()), columns),
            equal_parts: OnceCell::new(),
            free: tests.iter().collect(),
            cluster_of: vec![None; view.matrix.tests().len()],
            owner: vec![None; columns],
        }
    }

    /// Forms the cluster that the first free test of the row `leader` leads.
    fn gather(&mut self, leader: usize, cluster: u32) {
        let FunctionRows { view, rows, .. } = self.functions;
        let threshold = u64::from(self.threshold);
        let mut candidates = self.candidates(leader);
        let mut size = 0;
        let mut joining = Some(leader);
        while let Some(row) = joining {
            self.take(row, 1, cluster);
            let added = rows[row].iter().filter(|&&it| self.owner[it as usize].replace(cluster) != Some(cluster));
            size += view.weigh(added.copied());

            let mut inside = Vec::new();
            let mut widening = Vec::new();
            candidates.retain(|&row| {
                let shared =
                    view.weigh(rows[row].iter().copied().filter(|&it| self.owner[it as usize] == Some(cluster)));
                let lacking = size - shared;
                let extra = view.weigh(rows[row].iter().copied()) - shared;
                if lacking + extra <= threshold {
                    if extra == 0 { &mut inside } else { &mut widening }.push(row);
                }
                lacking <= threshold && !self.free[row].is_empty()
            });
            // Tests that add nothing to the row all join, up to the first that does and so restarts the scan.
            let next = widening.into_iter().filter_map(|row| Some((*self.free[row].first()?, row))).min();
            for row in inside {
                let before = self.free[row].partition_point(|&test| next.is_none_or(|(next, _)| test < next));
                self.take(row, before, cluster);
            }
            joining = next.map(|(_, row)| row);
        }
    }

    /// The rows with free tests that may lack no more of the leader's functions than the threshold.
    fn candidates(&self, leader: usize) -> Vec<usize> {
        let FunctionRows { view, rows, .. } = self.functions;
        let may_join = |&row: &usize| {
            self.sketches[leader].beyond(&self.sketches[row]) <= self.threshold && !self.free[row].is_empty()
        };
        let rare = view.rarest_beyond(&rows[leader], self.threshold.into());
        let count =
            rare.as_ref().map_or(rows.len(), |rare| rare.iter().map(|&it| self.rows_with[it as usize].len()).sum());
        if count > MANY_ROWS && self.is_alone(leader, count) {
            return vec![leader];
        }
        let Some(rare) = rare else {
            return (0..rows.len()).filter(may_join).collect();
        };
        let sharing = rare.into_iter().flat_map(|column| &self.rows_with[column as usize]);
        sharing.map(|&row| row as usize).filter(may_join).sorted_unstable().dedup().collect()
    }

    /// Whether looking at no more than `effort` rows shows that none is near the leader's. Then its row never grows.
    fn is_alone(&self, leader: usize, effort: usize) -> bool {
        let FunctionRows { view, rows, .. } = self.functions;
        let parts = self.equal_parts.get_or_init(|| EqualParts::new(rows.iter(), view.weights.len(), self.threshold));
        let ours = &self.sketches[leader];
        let is_far = |row: usize| {
            let theirs = &self.sketches[row];
            row == leader || ours.beyond(theirs) + theirs.beyond(ours) > self.threshold || self.free[row].is_empty()
        };
        parts.as_ref().is_some_and(|parts| {
            parts.candidates(&rows[leader]).zip(0..).all(|(row, seen)| seen < effort && is_far(row))
        })
    }

    fn take(&mut self, row: usize, count: usize, cluster: u32) {
        let (taken, rest) = self.free[row].split_at(count);
        taken.iter().for_each(|&test| self.cluster_of[test as usize] = Some(cluster));
        self.free[row] = rest;
    }
}
