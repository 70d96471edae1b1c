//! The Regression Optimizer (Prasad, Jain, Singh and Patvardhan): a funnel in which each step splits the groups of
//! the step before, by functions, call sequences, lines and branches. One test of each last group is kept.

mod findings;
mod funnel;
mod inclusion;
mod keeper;
mod near;
mod options;
mod partition;
mod similar;
mod subsumed;
#[cfg(test)]
mod tests;
mod view;

pub use findings::{Group, Inside, Redundancy, Stage};
pub use options::Options;

use crate::Result;
use crate::matrix::Matrix;
use crate::store::{Store, TestId};

/// Runs the funnel on the criteria of `matrix`, which was loaded from `store`.
pub fn find(store: &Store, matrix: &Matrix, options: &Options) -> Result<Redundancy> {
    let funnel::Funnel { mut groups, similar, function_subsets, stages } = funnel::run(matrix, options);
    let mut subsumed = subsumed::among_keepers(store, matrix, &groups)?;
    if options.drop_subsumed {
        subsumed::drop(matrix, &mut groups, &mut subsumed);
    }
    let not_judged = matrix.not_judged().iter().map(|test| test.test);
    let mut kept: Vec<TestId> = groups.iter().map(|group| group.keep).chain(not_judged).collect();
    kept.sort_unstable();
    groups.retain(|group| !group.redundant.is_empty());
    Ok(Redundancy { kept, groups, similar, subsumed, function_subsets, stages })
}
