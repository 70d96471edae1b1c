//! The tests that stay whatever they cover, so that each mutant that is known to be killed still is.

use super::keeper;
use crate::Result;
use crate::matrix::{Lists, Matrix};
use crate::model::Kind;
use crate::store::{Store, TestId};

/// For each test, whether it must stay. Mutants with the fewest killers choose first.
pub(super) fn choose(store: &Store, matrix: &Matrix) -> Result<Vec<bool>> {
    let mut kills = Vec::new();
    for test in (0..store.tests().len() as TestId).filter(|&test| store.test(test).sets[Kind::Mutant].is_some()) {
        // A test that is not judged stands in for no other.
        if matrix.row_of(test).is_some() {
            kills.extend(store.set(test, Kind::Mutant)?.iter().flatten().map(|mutant| (mutant as usize, test)));
        }
    }
    let by_mutant = Lists::grouped(store.points(Kind::Mutant)?.len(), kills.iter().copied());
    let mut by_mutant: Vec<&[TestId]> = by_mutant.iter().filter(|killers| !killers.is_empty()).collect();
    by_mutant.sort_unstable_by_key(|&killers| (killers.len(), killers));
    let mut stays = vec![false; store.tests().len()];
    for killers in by_mutant {
        if !killers.iter().any(|&test| stays[test as usize]) {
            stays[keeper::choose(matrix, killers) as usize] = true;
        }
    }
    Ok(stays)
}
