//! A limit on what the list may cost, and the most coverage that fits it.

use suitecut_cover::{Options, Partial, maximize};

use crate::analysis::goal::{Cost, MICROSECONDS};
use crate::analysis::set_cover::SetCover;
use crate::matrix::Matrix;
use crate::store::TestId;
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Budget {
    Tests(u64),
    Seconds(f64),
    /// Of the whole suite's cost.
    Percent(f64),
}

/// The unit that was asked for, or that the budget implies, or else the natural one.
pub(super) fn unit(matrix: &Matrix, asked: Option<Cost>, budget: Option<Budget>) -> Result<Cost> {
    let implied = match budget {
        Some(Budget::Tests(_)) => Some(Cost::Count),
        Some(Budget::Seconds(_)) => Some(Cost::Time),
        _ => None,
    };
    if asked.zip(implied).is_some_and(|(asked, implied)| asked != implied) {
        return Err(Error::new("the budget and the cost are in different units")
            .cure("A bare number counts tests. Write a time with its unit, as in 90s, or leave out --cost."));
    }
    let unit = asked.or(implied).unwrap_or_else(|| Cost::natural(matrix));
    unit.check(matrix)?;
    Ok(unit)
}

/// Rounds down, but not for the last bits of a product such as 0.29 × 100.
pub(super) fn whole_part(cost: f64) -> u64 {
    (cost * (1.0 + 4.0 * f64::EPSILON)) as u64
}

impl Budget {
    /// What is left once the `required` tests are paid for.
    pub(super) fn beyond(self, matrix: &Matrix, unit: Cost, required: &[TestId]) -> Result<u64> {
        let whole = || matrix.tests().iter().map(|test| unit.of(test)).sum::<u64>() as f64;
        let limit = match self {
            Self::Tests(count) => count,
            Self::Seconds(seconds) => whole_part(seconds * MICROSECONDS),
            Self::Percent(percent) => whole_part(whole() * percent / 100.0),
        };
        let cost = unit.total(matrix, required);
        limit.checked_sub(cost).ok_or_else(|| {
            let suffix = if unit == Cost::Time { "s" } else { "" };
            Error::new("the budget is too small for the tests that must be kept: those not judged, and any of --keep")
                .cure(format!("Raise it to {}{suffix} or more, or exclude some with --exclude-list.", unit.value(cost)))
        })
    }
}

/// The sets within `allowance` that add most points to the required tests. A kept fault outweighs all points.
pub(super) fn fill(matrix: &Matrix, set_cover: &SetCover, allowance: u64, options: Options) -> Partial {
    let problem = set_cover.problem();
    let columns = matrix.columns().iter().zip(matrix.covered(set_cover.required.iter().copied()));
    let mut worths: Vec<u64> =
        columns.map(|(column, covered)| u64::from(!covered) * u64::from(column.weight())).collect();
    worths.resize(problem.demands().len(), worths.iter().sum::<u64>() + 1);
    maximize(&problem, &worths, allowance, &options)
}
