//! Weighted set cover and multicover, with lower bounds that can be checked in exact integers.
//!
//! [`solve`] shrinks the problem by exact rules, splits it into independent parts, and for each part finds a
//! Lagrangian bound, covers guided by it, and at last a proof by branch and bound. It can be stopped at any moment,
//! and then returns its best cover with a true bound. Short of that, equal input gives equal output on any number of
//! threads. [`maximize`] covers as much as a budget allows, and [`rank`] is the plain greedy rule.
//!
//! ```
//! use suitecut_cover::{Options, Problem, solve};
//!
//! // The largest set is a trap: the two others cover all six elements.
//! let sets: Vec<&[u32]> = vec![&[0, 1, 3, 4], &[0, 1, 2], &[3, 4, 5]];
//! let problem = Problem::new(sets, vec![1, 1, 1], vec![1; 6])?;
//! let solution = solve(&problem, &Options::default());
//! assert_eq!(solution.sets, [1, 2]);
//! assert!(solution.is_optimal());
//! assert_eq!(solution.certificate.bound(&problem), 2);
//! # Ok::<(), suitecut_cover::ProblemError>(())
//! ```

#![warn(missing_docs)]

mod branch;
mod budget;
mod dive;
mod dominance;
mod dual;
mod effort;
mod greedy;
mod lists;
mod local_search;
mod options;
mod part;
mod pricing;
mod problem;
mod reduce;
mod relaxation;
mod selection;
mod solve;
#[cfg(test)]
mod tests;
mod whole;

pub use budget::{Partial, maximize};
pub use dual::Certificate;
pub use greedy::rank;
pub use options::{Options, Solution};
pub use problem::{MAX_COST, Problem, ProblemError};
pub use solve::solve;
