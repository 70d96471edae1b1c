//! The Regression Optimizer (Prasad, Jain, Singh and Patvardhan): a funnel in which each step splits the groups of
//! the step before, by functions, call sequences, lines and branches. One test of each last group is kept.

mod findings;
mod funnel;
mod inclusion;
mod keeper;
mod killers;
mod near;
mod options;
mod partition;
mod parts;
mod similar;
mod subsumed;
#[cfg(test)]
mod tests;
mod view;

pub use findings::{Group, Inside, Redundancy, Stage};
pub use options::Options;

use crate::matrix::Matrix;
use crate::model::Criterion;
use crate::store::{Store, TestId};
use crate::{Error, Result};

/// Runs the funnel on the criteria of `matrix`, which was loaded from `store`. Whatever the criteria, each mutant
/// that a judged test is known to kill is killed by a kept test.
pub fn find(store: &Store, matrix: &Matrix, options: &Options) -> Result<Redundancy> {
    if matrix.criteria().without(Criterion::Mutant).is_empty() {
        return Err(Error::new("known kills alone cannot show that two tests do the same")
            .cure("Add a criterion of coverage, as in --by line,mutant, or use `suitecut minimize --by mutant`."));
    }
    let is_killer = killers::choose(store, matrix)?;
    let funnel::Funnel { mut groups, similar, function_subsets, stages } = funnel::run(matrix, options, &is_killer);
    let mut subsumed = subsumed::among_keepers(store, matrix, &groups)?;
    subsumed.retain(|inside| !is_killer[inside.test as usize]);
    if options.drop_subsumed {
        subsumed::drop(matrix, &mut groups, &mut subsumed);
    }
    let not_judged = matrix.not_judged().iter().map(|test| test.test);
    let mut kept: Vec<TestId> = groups.iter().map(|group| group.keep).chain(not_judged).collect();
    kept.sort_unstable();
    groups.retain(|group| !group.redundant.is_empty());
    Ok(Redundancy { kept, groups, similar, subsumed, function_subsets, stages })
}
