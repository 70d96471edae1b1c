//! Steps 4 and 5 with a threshold: a test joins the first group whose leader is near enough.
//!
//! Two sets within a Jaccard distance `t` share one of the rarest columns that hold more than `t` of each one's points
//! (the prefix filter of Chaudhuri, Ganti and Kaushik, 2006). Leaders are indexed under those columns, so a test meets
//! only the leaders that share something rare with it. Where that is still many, [`PartIndex`] is asked too.

use hashbrown::HashMap;
use rayon::prelude::*;

use super::parts::PartIndex;
use super::view::View;
use crate::bits;
use crate::store::TestId;

/// Each point flips one bit, so two digests differ in no more bits than their rows differ in points.
type Parity = [u64; 8];

/// Stands for the rare columns of a set that can be near another without sharing anything.
const ANY: u32 = u32::MAX;
/// Keeps a distance that is exactly at the threshold from being lost to rounding.
const SLACK: f64 = 1e-9;

/// Up to this many leaders are compared with a test more quickly than they are filtered further.
const MANY_LEADERS: usize = 128;

pub(super) struct Nearness<'a> {
    view: View<'a>,
    share: f64,
    /// The number of points and the parity of each row.
    rows: Vec<(u64, Parity)>,
}

impl<'a> Nearness<'a> {
    pub(super) fn new(view: View<'a>, percent: f64) -> Self {
        let mut random = fastrand::Rng::with_seed(0);
        let mut parity_of = |&points: &u32| {
            let mut parity = Parity::default();
            (0..points.min(256)).for_each(|_| parity[random.usize(..8)] ^= 1 << random.u32(..64));
            parity
        };
        let columns: Vec<Parity> = view.weights.iter().map(&mut parity_of).collect();
        let describe = |row| {
            let flip =
                |sum: Parity, column: u32| std::array::from_fn(|word| sum[word] ^ columns[column as usize][word]);
            (view.weigh(view.columns(row)), view.columns(row).fold(Parity::default(), flip))
        };
        let rows = (0..view.matrix.row_count()).into_par_iter().map(describe).collect();
        Self { view, share: percent / 100.0, rows }
    }

    /// Whether two tests differ by no more than the threshold.
    pub(super) fn holds(&self, a: TestId, b: TestId) -> bool {
        self.rows_are_near(self.view.row_of(a), self.view.row_of(b))
    }

    /// The group of each test, numbered from 0.
    pub(super) fn groups(&self, tests: &[TestId]) -> Vec<u32> {
        let mut leaders = Leaders::default();
        let mut group_of_row = HashMap::new();
        let rows = tests.iter().map(|&test| self.view.row_of(test));
        rows.map(|row| *group_of_row.entry(row).or_insert_with(|| self.group_of(row, &mut leaders))).collect()
    }

    /// The first group whose leader is near the row, or else a new one that it leads.
    fn group_of<'s>(&'s self, row: usize, leaders: &mut Leaders<'s>) -> u32 {
        let size = self.rows[row].0;
        let slack = self.share * size as f64 + SLACK;
        let rare = self.view.rarest_beyond(self.view.matrix.row(row), slack).unwrap_or_else(|| vec![ANY]);
        let length = |lists: &[&[u32]]| lists.iter().map(|groups| groups.len()).sum::<usize>();
        let mut lists: Vec<&[u32]> =
            rare.iter().filter_map(|it| leaders.by_column.get(it)).map(Vec::as_slice).collect();
        if length(&lists) > MANY_LEADERS.max(self.view.matrix.row(row).len()) {
            let by_part = leaders.by_part.get_or_insert_with(|| PartIndex::new(&self.view, self.share));
            for (group, &leader) in leaders.rows.iter().enumerate().skip(leaders.in_parts) {
                by_part.add(group as u32, leader, self.rows[leader].0);
            }
            leaders.in_parts = leaders.rows.len();
            if let Some(fewer) = by_part.candidates(row, size).filter(|others| length(others) < length(&lists)) {
                lists = fewer;
            }
        }
        let mut first = leaders.rows.len() as u32;
        for groups in lists {
            let mut is_near = |&group: &u32| {
                let unseen = std::mem::replace(&mut leaders.last_met[group as usize], row) != row;
                unseen && self.rows_are_near(leaders.rows[group as usize], row)
            };
            first = groups.iter().copied().take_while(|&group| group < first).find(&mut is_near).unwrap_or(first);
        }
        if first as usize == leaders.rows.len() {
            leaders.rows.push(row);
            leaders.last_met.push(row);
            rare.into_iter().for_each(|column| leaders.by_column.entry(column).or_default().push(first));
        }
        first
    }

    fn rows_are_near(&self, a: usize, b: usize) -> bool {
        let (size_a, parity_a) = &self.rows[a];
        let (size_b, parity_b) = &self.rows[b];
        // The union has (|a| + |b| + difference) / 2 points.
        let allows =
            |difference: u64| 2.0 * difference as f64 <= self.share * (size_a + size_b + difference) as f64 + SLACK;
        allows(size_a.abs_diff(*size_b)) && allows(bits::differing(parity_a, parity_b)) && {
            let mut others = self.view.matrix.row(b).iter().copied().peekable();
            let shared = self.view.columns(a).filter(|&column| {
                while others.next_if(|&other| other < column).is_some() {}
                others.peek() == Some(&column)
            });
            allows(size_a + size_b - 2 * self.view.weigh(shared))
        }
    }
}

/// The first test of each group so far.
#[derive(Default)]
struct Leaders<'a> {
    rows: Vec<usize>,
    /// The row that each was last compared with, since a row can reach it through several columns.
    last_met: Vec<usize>,
    by_column: HashMap<u32, Vec<u32>>,
    /// Made once `by_column` proves too weak. It has the first `in_parts` groups.
    by_part: Option<PartIndex<'a>>,
    in_parts: usize,
}
