//! The rule for the tests beyond a cover: next comes the one expected to reveal most new faults per cost.
//!
//! The model is that a fault shows only when one test runs two particular points, and then with even chances. So each
//! pair of columns starts with weight 1, each chosen test halves the weight of its pairs, and a test gains the weight
//! of the pairs that it runs. A column also pairs with itself.
//!
//! Gains only fall, so they are recounted lazily (Minoux, 1978). Two limits keep the cost linear in the matrix: a large
//! suite counts only a sample of the pairs, and later choices recount ever fewer rivals.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;

use crate::analysis::goal::Cost;
use crate::matrix::Matrix;
use crate::progress::Progress;
use crate::store::TestId;

const LARGEST_TABLE: usize = 1 << 22;
/// All rows together may have this many pairs, or as many as they have entries.
const MOST_PAIRS: usize = 1 << 25;
/// Recounting may visit this many pairs, or those of so many passes over the matrix.
const SPARE_WORK: usize = 400_000_000;
const SPARE_PASSES: usize = 2;
/// A queue of more candidates than this lies outside the cache, and a recount then takes as long as so many pairs.
const CACHED_CANDIDATES: usize = 1 << 14;
const UNCACHED_RECOUNT: usize = 400;
/// The spare work is spread over about this many choices, or as many as the tests chosen before.
const CAREFUL_CHOICES: usize = 256;
/// Halving stops here, short of the floats that are slow.
const LEAST_WEIGHT: f32 = 1e-30;

/// Orders as many of the judged `tests` as fit `budget`, given that `chosen` run before them. It ends early if
/// interrupted. A test with the profile of an earlier one brings no other pair, so such twins come last.
pub(crate) fn diverse_tests(
    matrix: &Matrix,
    chosen: &[TestId],
    tests: &[TestId],
    unit: Cost,
    mut budget: u64,
    progress: &dyn Progress,
) -> Vec<TestId> {
    let judged = |tests: &[TestId]| -> Vec<Candidate> {
        let candidate =
            |&test: &TestId| Some(Candidate { test, row: matrix.row_of(test)?, cost: unit.total(matrix, &[test]) });
        tests.iter().filter_map(candidate).collect()
    };
    let chosen = judged(chosen);
    let mut tests = judged(tests);
    tests.sort_unstable_by_key(|candidate| (candidate.cost, candidate.test));
    let mut uses = vec![0u32; matrix.row_count()];
    let mut count_use = |candidate: Candidate| {
        uses[candidate.row] += 1;
        (uses[candidate.row], candidate)
    };
    chosen.iter().for_each(|&candidate| _ = count_use(candidate));
    let (novel, mut twins): (Vec<_>, Vec<_>) = tests.into_iter().map(count_use).partition(|&(uses, _)| uses == 1);

    progress.start("Ordering the tests", Some(novel.len() as u64));
    let mut queue = Queue::new(matrix, &chosen, novel.into_iter().map(|(_, candidate)| candidate).collect());
    let mut ordered = Vec::new();
    while !progress.interrupted()
        && let Some(next) = queue.next(budget)
    {
        budget -= next.cost;
        ordered.push(next);
        progress.advance(1);
    }

    let mut indexes = vec![0; matrix.row_count()];
    chosen.iter().chain(&ordered).enumerate().for_each(|(index, candidate)| indexes[candidate.row] = index);
    twins.sort_unstable_by_key(|&(uses, twin)| (uses, indexes[twin.row], twin.test));
    let twins = twins.into_iter().map(|(_, twin)| twin);
    ordered.extend(twins.filter(|twin| budget.checked_sub(twin.cost).map(|left| budget = left).is_some()));
    ordered.into_iter().map(|candidate| candidate.test).collect()
}

#[derive(Clone, Copy)]
struct Candidate {
    test: TestId,
    row: usize,
    cost: u64,
}

/// A gain per cost, as the bits of a positive float, which are ordered as it is; and an index among the candidates.
type Entry = (u32, Reverse<u32>);

struct Queue<'a> {
    matrix: &'a Matrix,
    candidates: Vec<Candidate>,
    pairs: Pairs,
    groups: Groups,
    /// Holds each waiting candidate, with a gain that was true once.
    heap: BinaryHeap<Entry>,
    spare_work: usize,
    careful_choices: usize,
}

impl<'a> Queue<'a> {
    fn new(matrix: &'a Matrix, chosen: &[Candidate], candidates: Vec<Candidate>) -> Self {
        let mut pairs = Pairs::new(matrix);
        let mut groups = pairs.groups();
        chosen.iter().for_each(|candidate| pairs.halve(matrix.row(candidate.row), &mut groups));
        let first_count = |groups: &mut Groups, (index, candidate): (usize, &Candidate)| {
            let (gain, _) = pairs.gain(matrix.row(candidate.row), groups);
            entry(gain, candidate, index as u32)
        };
        let heap =
            candidates.par_iter().enumerate().with_min_len(1024).map_init(|| pairs.groups(), first_count).collect();
        let spare_work = SPARE_WORK.max(SPARE_PASSES * 2 * matrix.rows().total());
        Self { matrix, candidates, pairs, groups, heap, spare_work, careful_choices: CAREFUL_CHOICES.max(chosen.len()) }
    }

    /// Chooses the best candidate that costs at most `budget`, which must never rise.
    fn next(&mut self, budget: u64) -> Option<Candidate> {
        let allowance = self.spare_work / self.careful_choices;
        let least_work = if self.candidates.len() > CACHED_CANDIDATES { UNCACHED_RECOUNT } else { 0 };
        let mut best: Option<Entry> = None;
        let mut recounts = 0;
        let mut work = 0;
        while self.heap.peek().copied() > best
            && (recounts < 2 || work < allowance)
            && let Some((_, Reverse(index))) = self.heap.pop()
        {
            let candidate = &self.candidates[index as usize];
            if candidate.cost <= budget {
                let (gain, visited) = self.pairs.gain(self.matrix.row(candidate.row), &mut self.groups);
                let fresh = Some(entry(gain, candidate, index));
                self.heap.extend(best.min(fresh));
                best = best.max(fresh);
                recounts += 1;
                work += visited.max(least_work);
            }
        }
        self.spare_work = self.spare_work.saturating_sub(work);
        let chosen = self.candidates[best?.1.0 as usize];
        self.pairs.halve(self.matrix.row(chosen.row), &mut self.groups);
        Some(chosen)
    }
}

fn entry(gain: f32, candidate: &Candidate, index: u32) -> Entry {
    ((gain / candidate.cost as f32).to_bits(), Reverse(index))
}

/// The weights of the pairs that count. Columns are dealt into `1 << shift` groups, and pair only within a group.
struct Pairs {
    shift: u32,
    /// How many columns a group has.
    width: usize,
    /// For each column, a weight for each column of its group. Only those up to itself are used.
    weights: Vec<f32>,
}

/// Room to sort one row into its groups. Empty between uses.
type Groups = Vec<Vec<u32>>;

impl Pairs {
    fn new(matrix: &Matrix) -> Self {
        let columns = matrix.columns().len();
        let pairs: usize = matrix.rows().iter().map(|row| row.len() * row.len() / 2).sum();
        let for_time = pairs.div_ceil(MOST_PAIRS.max(matrix.rows().total()));
        let groups = for_time.max((columns * columns).div_ceil(LARGEST_TABLE)).min(columns).next_power_of_two();
        let width = columns.div_ceil(groups);
        Self { shift: groups.ilog2(), width, weights: vec![1.0; columns * width] }
    }

    fn groups(&self) -> Groups {
        vec![Vec::new(); 1 << self.shift]
    }

    /// The weight of a row's pairs, and their number.
    fn gain(&self, row: &[u32], groups: &mut Groups) -> (f32, usize) {
        let mut gain = 0.0;
        let mut visited = 0;
        for_each_column(row, self.shift, groups, |column, partners| {
            let weights = &self.weights[column * self.width..][..self.width];
            gain += partners.iter().map(|&partner| weights[partner as usize]).sum::<f32>();
            visited += partners.len();
        });
        (gain, visited)
    }

    fn halve(&mut self, row: &[u32], groups: &mut Groups) {
        for_each_column(row, self.shift, groups, |column, partners| {
            let weights = &mut self.weights[column * self.width..][..self.width];
            partners.iter().for_each(|&it| weights[it as usize] = (weights[it as usize] / 2.0).max(LEAST_WEIGHT));
        });
    }
}

/// Visits each column of a row with its partners: the indexes in its group of itself and the row's earlier columns.
fn for_each_column(row: &[u32], shift: u32, groups: &mut Groups, mut visit: impl FnMut(usize, &[u32])) {
    let group_of = |column: u32| column as usize & ((1 << shift) - 1);
    for &column in row {
        let partners = &mut groups[group_of(column)];
        partners.push(column >> shift);
        visit(column as usize, partners);
    }
    row.iter().for_each(|&column| groups[group_of(column)].clear());
}
