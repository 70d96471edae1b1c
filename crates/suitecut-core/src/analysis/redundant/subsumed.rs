//! Tests that run nothing beyond what one kept test runs, and that start in the same function.

use super::findings::{Group, Inside};
use super::inclusion::outermost_holders;
use super::keeper;
use super::partition::{Partition, number};
use crate::Result;
use crate::matrix::Matrix;
use crate::store::{Store, TestId};

/// The kept tests of `groups` that lie inside another. That other is never subsumed itself.
pub(super) fn among_keepers(store: &Store, matrix: &Matrix, groups: &[Group]) -> Result<Vec<Inside>> {
    if matrix.columns().is_empty() {
        return Ok(Vec::new());
    }
    let entries = store.call_entries()?;
    let (entry_of, _) = number(store.tests().iter().map(|test| test.calls.and_then(|calls| entries.get(&calls))));

    // Tests that differ only in the order of their calls lie inside each other; one stands for them all.
    let keepers: Vec<TestId> = groups.iter().map(|group| group.keep).collect();
    let equals = Partition::whole(&keepers).split_by(|test| (matrix.row_of(test), entry_of[test as usize]));
    let mut equals: Vec<(TestId, &[TestId])> = equals.groups().map(|it| (keeper::choose(matrix, it), it)).collect();
    equals.sort_unstable();

    let sets: Vec<&[u32]> = equals.iter().filter_map(|&(test, _)| Some(matrix.row(matrix.row_of(test)?))).collect();
    let entry = |index: usize| entry_of[equals[index].0 as usize];
    let holders = outermost_holders(&sets, matrix.columns().len(), |a, b| entry(a) == entry(b));
    let mut subsumed = Vec::new();
    for (&(chosen, tests), holder) in equals.iter().zip(holders) {
        let by = holder.map_or(chosen, |holder| equals[holder].0);
        subsumed.extend(tests.iter().filter(|&&test| test != by).map(|&test| Inside { test, by }));
    }
    subsumed.sort_unstable();
    Ok(subsumed)
}

/// Removes the groups of subsumed tests, whose other tests are then subsumed too. A test that replaces one with
/// other points, under a threshold, stays and is no longer listed: its holder might be far from that one.
pub(super) fn drop(matrix: &Matrix, groups: &mut Vec<Group>, subsumed: &mut Vec<Inside>) {
    let keepers = std::mem::take(subsumed);
    groups.retain(|Group { keep, redundant }| {
        let Ok(index) = keepers.binary_search_by_key(keep, |inside| inside.test) else { return true };
        let exact = redundant.iter().all(|&test| matrix.row_of(test) == matrix.row_of(*keep));
        if exact {
            subsumed.extend(redundant.iter().chain([keep]).map(|&test| Inside { test, by: keepers[index].by }));
        }
        !exact
    });
    subsumed.sort_unstable();
}
