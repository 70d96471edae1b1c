//! Building the matrix in two passes over the store's sets, each linear in their runs of consecutive ids.
//!
//! Every test and every point has a random 128-bit key. A column's signature is the sum of the keys of its tests, and
//! a row's is the sum of the keys of its points, so equal signatures mean equal members but for a chance of about
//! 2^-128 a pair. Prefix sums and difference arrays make a run of any length cost one step.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::num::Wrapping;
use std::sync::Mutex;

use derive_more::{AddAssign, SubAssign};
use hashbrown::HashMap;
use rayon::prelude::*;

use super::judge::{self, NotJudged};
use super::{Column, Lists, Matrix};
use crate::Result;
use crate::locking::lock;
use crate::model::{Criteria, Criterion, Flaw, Kind, PerKind, runs};
use crate::store::{BlobId, Store, Test, TestId};

type Signature = Wrapping<u128>;
/// For each test, why it gets no row.
type Exclusions = Vec<Option<Cow<'static, str>>>;

/// How many rows are expanded at once, which bounds the memory beyond the matrix itself.
const ROWS_PER_WAVE: usize = 16_384;

/// A set of tests, as its size and its signature.
#[derive(Clone, Copy, Default, PartialEq, Eq, AddAssign, SubAssign)]
struct Members {
    count: Wrapping<u32>,
    signature: Signature,
}

fn key(domain: u64, index: usize) -> Signature {
    // SplitMix64's output function (Steele, Lea and Flood, 2014), fixed here so that column order never changes.
    let mix = |half: u64| {
        let z = ((index as u64) << 4 | domain << 1 | half).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        u128::from(z ^ z >> 31)
    };
    Wrapping(mix(0) << 64 | mix(1))
}

impl Matrix {
    /// The matrix of the tests that may be dropped or stand in for others. A test that failed, was skipped, is in
    /// doubt, is needed by another, lacks one of `criteria` or covers nothing is not judged.
    pub fn load(store: &Store, criteria: Criteria) -> Result<Self> {
        let needed = store.needs()?.needed();
        Self::load_unless(store, criteria, |index, test| {
            let is_needed = needed.contains(index as u32);
            judge::distrust(test, criteria).or_else(|| is_needed.then(|| Flaw::NeededByOthers.to_string().into()))
        })
    }

    /// The matrix of all tests that have coverage, whatever their outcome: for analyses that drop no test.
    pub fn load_measured(store: &Store, criteria: Criteria) -> Result<Self> {
        Self::load_unless(store, criteria, |_, test| judge::missing(test, criteria))
    }

    /// Like [`Matrix::load_measured`], for only the tests that are true in `chosen`.
    pub(crate) fn load_sample(store: &Store, criteria: Criteria, chosen: &[bool]) -> Result<Self> {
        let reason = |index, test: &Test| {
            if chosen[index] { judge::missing(test, criteria) } else { Some("not sampled".into()) }
        };
        Self::load_unless(store, criteria, reason)
    }

    fn load_unless(
        store: &Store,
        criteria: Criteria,
        reason: impl Fn(usize, &Test) -> Option<Cow<'static, str>>,
    ) -> Result<Self> {
        let mut exclusions: Exclusions =
            store.tests().iter().enumerate().map(|(index, test)| reason(index, test)).collect();
        let mut signatures = vec![Signature::default(); exclusions.len()];
        let mut covered = Vec::new();
        let mut masked = PerKind::default();
        let last_of_coverage = criteria.without(Criterion::Mutant).kinds().last();
        for kind in criteria.kinds() {
            let members = tests_of_points(store, kind, &exclusions, &mut signatures)?;
            for (id, (point, members)) in (0..).zip(store.points(kind)?.iter().zip(members)) {
                if members.count.0 > 0 && store.is_evidence(point) {
                    covered.push((members, kind, id));
                } else if point.noisy && !point.test_code {
                    masked[kind] += 1;
                }
            }
            // Mutants come later: a kill does not make up for coverage that was lost.
            if Some(kind) == last_of_coverage {
                for (exclusion, _) in exclusions.iter_mut().zip(&signatures).filter(|(_, signature)| signature.0 == 0) {
                    exclusion.get_or_insert(judge::NO_COVERAGE.into());
                }
            }
        }
        let (row_of, row_tests) = merge_rows(&exclusions, signatures);
        let (columns, column_points) = merge_columns(covered);
        let rows = expand_rows(store, criteria, &row_tests, &column_points)?;
        let not_judged =
            (0..).zip(exclusions).filter_map(|(test, reason)| Some(NotJudged { test, reason: reason? })).collect();
        let tests = store.shared_tests();
        Ok(Self { criteria, tests, rows, row_tests, row_of, columns, column_points, not_judged, masked })
    }
}

/// The first pass: adds each judged test's points to its signature, and returns the tests of each point.
fn tests_of_points(
    store: &Store,
    kind: Kind,
    exclusions: &Exclusions,
    signatures: &mut [Signature],
) -> Result<Vec<Members>> {
    let points = store.points(kind)?;
    let mut keys_before = vec![Signature::default(); points.len() + 1];
    for (id, point) in points.iter().enumerate() {
        keys_before[id + 1] =
            keys_before[id] + if store.is_evidence(point) { key(1 + kind as u64, id) } else { Wrapping(0) };
    }
    let judged = (0..).zip(store.tests()).filter(|&(test, _)| exclusions[test as usize].is_none());
    let mut uses: Vec<(BlobId, TestId)> = judged.filter_map(|(id, test)| Some((test.steady_set(kind)?, id))).collect();
    uses.par_sort_unstable();
    let users: Vec<&[(BlobId, TestId)]> = uses.chunk_by(|a, b| a.0 == b.0).collect();
    let sets: Vec<BlobId> = users.iter().map(|users| users[0].0).collect();

    // One difference array for each thread, allocated when the thread first needs it.
    let steps: Vec<Mutex<Vec<Members>>> = (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect();
    let set_signatures = store.map_sets(kind, &sets, |index, set| {
        let signature = users[index].iter().map(|&(_, test)| key(0, test as usize)).sum();
        let members = Members { count: Wrapping(users[index].len() as u32), signature };
        let mut steps = lock(&steps[rayon::current_thread_index().unwrap_or(0)]);
        steps.resize(points.len() + 1, Members::default());
        let mut signature = Signature::default();
        for run in runs(&set) {
            steps[run.start] += members;
            steps[run.end] -= members;
            signature += keys_before[run.end] - keys_before[run.start];
        }
        signature
    })?;
    for (users, signature) in users.iter().zip(set_signatures) {
        users.iter().for_each(|&(_, test)| signatures[test as usize] += signature);
    }

    let steps: Vec<_> = steps.into_iter().map(|steps| steps.into_inner().unwrap_or_default()).collect();
    let mut members = Members::default();
    let running_sum = (0..points.len()).map(|id| {
        steps.iter().filter_map(|steps| steps.get(id)).for_each(|&step| members += step);
        members
    });
    Ok(running_sum.collect())
}

fn merge_rows(exclusions: &Exclusions, signatures: Vec<Signature>) -> (Vec<Option<u32>>, Lists<TestId>) {
    let mut rows = HashMap::new();
    let mut row_for = |signature| {
        let next = rows.len() as u32;
        *rows.entry(signature).or_insert(next)
    };
    let row_of: Vec<Option<u32>> = exclusions
        .iter()
        .zip(signatures)
        .map(|(exclusion, signature)| exclusion.is_none().then(|| row_for(signature)))
        .collect();
    let pairs = row_of.iter().zip(0..).filter_map(|(row, test)| Some(((*row)? as usize, test)));
    let row_tests = Lists::grouped(rows.len(), pairs);
    (row_of, row_tests)
}

fn merge_columns(mut covered: Vec<(Members, Kind, u32)>) -> (Vec<Column>, Lists<(Kind, u32)>) {
    covered.par_sort_unstable_by_key(|&(members, kind, id)| (Reverse(members.count), members.signature, kind, id));
    let mut columns = Vec::new();
    let mut column_points = Lists::default();
    for equal in covered.chunk_by(|a, b| a.0 == b.0) {
        let mut points = PerKind::default();
        equal.iter().for_each(|&(_, kind, _)| points[kind] += 1);
        columns.push(Column { points, tests: equal[0].0.count.0 });
        column_points.push(equal.iter().map(|&(_, kind, id)| (kind, id)));
    }
    (columns, column_points)
}

/// The columns whose first point is of one kind. A set has a column exactly when it has that point.
struct Witnesses {
    kind: Kind,
    /// In the order of their first points.
    columns: Vec<u32>,
    /// For each point id, how many of those first points come before it.
    before: Vec<u32>,
}

impl Witnesses {
    fn new(kind: Kind, points: usize, column_points: &Lists<(Kind, u32)>) -> Self {
        let firsts = column_points.iter().zip(0..).filter(|(points, _)| points[0].0 == kind);
        let mut firsts: Vec<(u32, u32)> = firsts.map(|(points, column)| (points[0].1, column)).collect();
        firsts.sort_unstable();
        let mut before = vec![0; points + 1];
        firsts.iter().for_each(|&(id, _)| before[id as usize + 1] = 1);
        (0..points).for_each(|id| before[id + 1] += before[id]);
        Self { kind, columns: firsts.into_iter().map(|(_, column)| column).collect(), before }
    }
}

/// Sorts distinct columns. `words` has a bit for each column, and is all zeros before and after.
fn sort(row: &mut Vec<u32>, words: &mut [u64]) {
    if 4 * row.len() < words.len() {
        return row.sort_unstable();
    }
    row.drain(..).for_each(|column| crate::bits::set(words, column as usize));
    for (first, word) in (0..).step_by(64).zip(words) {
        while *word != 0 {
            row.push(first + word.trailing_zeros());
            *word &= *word - 1;
        }
    }
}

/// The second pass: the columns of each row.
fn expand_rows(
    store: &Store,
    criteria: Criteria,
    row_tests: &Lists<TestId>,
    column_points: &Lists<(Kind, u32)>,
) -> Result<Lists<u32>> {
    let witnesses = criteria.kinds().map(|kind| Ok(Witnesses::new(kind, store.points(kind)?.len(), column_points)));
    let witnesses = witnesses.collect::<Result<Vec<_>>>()?;
    let leaders: Vec<&Test> = row_tests.iter().map(|tests| store.test(tests[0])).collect();
    let mut rows = Lists::default();
    for leaders in leaders.chunks(ROWS_PER_WAVE) {
        let mut wave = vec![Vec::new(); leaders.len()];
        for Witnesses { kind, columns, before } in witnesses.iter().filter(|witnesses| !witnesses.columns.is_empty()) {
            // Only for mutants can a judged test lack a set.
            let (indexes, sets): (Vec<usize>, Vec<BlobId>) =
                leaders.iter().enumerate().filter_map(|(index, test)| Some((index, test.steady_set(*kind)?))).unzip();
            let longer = store.map_sets(*kind, &sets, |index, set| {
                let so_far = &wave[indexes[index]];
                let mut row = Vec::with_capacity(so_far.len() + columns.len().min(set.len() as usize));
                row.extend_from_slice(so_far);
                runs(&set).for_each(|run| row.extend(&columns[before[run.start] as usize..before[run.end] as usize]));
                row
            })?;
            indexes.into_iter().zip(longer).for_each(|(index, row)| wave[index] = row);
        }
        wave.par_iter_mut().for_each_init(|| vec![0; column_points.len().div_ceil(64)], |words, row| sort(row, words));
        wave.into_iter().for_each(|row| rows.push(row));
    }
    Ok(rows)
}
