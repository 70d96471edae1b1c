//! Choosing the seeds by falling power, and passing over false ones.
//!
//! A candidate is false only if a seed shares nearly all of its rarity. So it is compared only with the seeds that run
//! one of its rarest columns (prefix filtering; Chaudhuri, Ganti and Kaushik, 2006), which an index lists.

use itertools::Itertools;
use rayon::prelude::*;

use super::coefficients::Coefficients;
use crate::analysis::rounding::{TIE, is_below};
use crate::store::TestId;

/// A seed is known by its rank, which is 0 for the strongest.
pub(super) struct Seeds {
    pub(super) tests: Vec<TestId>,
    pub(super) rows: Vec<usize>,
    /// For each column, the ranks of the seeds that run it, ascending.
    pub(super) by_column: Vec<Vec<u32>>,
}

/// At most `wanted` seeds, and the false seeds that were met on the way.
pub(super) fn choose(coefficients: &Coefficients, wanted: usize, epsilon: f64) -> (Seeds, Vec<TestId>) {
    let by_column = vec![Vec::new(); coefficients.rarity.len()];
    let mut seeds = Seeds { tests: Vec::new(), rows: Vec::new(), by_column };
    let mut false_seeds = Vec::new();
    // Once one test of a row has been a candidate, its other tests are false.
    let mut tried = vec![false; coefficients.matrix.row_count()];
    for (test, row) in candidates(coefficients) {
        if std::mem::replace(&mut tried[row], true) || seeds.has_twin(coefficients, row, epsilon) {
            false_seeds.push(test);
            continue;
        }
        let rank = seeds.tests.len() as u32;
        coefficients.columns(row).iter().for_each(|&column| seeds.by_column[column as usize].push(rank));
        seeds.tests.push(test);
        seeds.rows.push(row);
        if seeds.tests.len() == wanted {
            break;
        }
    }
    (seeds, false_seeds)
}

/// Every test with its row, by falling power and then by name.
fn candidates(coefficients: &Coefficients) -> impl Iterator<Item = (TestId, usize)> {
    let mut rising: Vec<(f64, usize)> = coefficients.rows().map(|row| (coefficients.power(row), row)).collect();
    rising.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let next_tie = move || {
        let &(strongest, _) = rising.last()?;
        let rows = rising.drain(rising.partition_point(|&(power, _)| is_below(power, strongest))..);
        let tests = rows.flat_map(|(_, row)| coefficients.matrix.tests_of(row).iter().map(move |&test| (test, row)));
        Some(tests.sorted_unstable())
    };
    std::iter::from_fn(next_tie).flatten()
}

impl Seeds {
    /// Whether c(i,i), c(j,j), c(i,j) and c(j,i) lie within `epsilon` of each other for this row and some seed.
    fn has_twin(&self, coefficients: &Coefficients, row: usize, epsilon: f64) -> bool {
        let size = coefficients.size(row);
        let decoupling = coefficients.decoupling(row);
        let is_twin = |seed: usize| {
            let theirs = coefficients.decoupling(seed);
            let least_allowed = decoupling.max(theirs) * (1.0 - TIE) - epsilon;
            decoupling.min(theirs) >= least_allowed
                && coefficients.shared_rarity(row, seed) / size.max(coefficients.size(seed)) >= least_allowed
        };
        // How much of this row's rarity a twin can lack, with room for rounding.
        let mut slack = (epsilon + 2.0 * TIE) * size;
        let mut suspects: Vec<u32> = Vec::new();
        for &column in coefficients.columns(row).iter().rev() {
            suspects.extend(&self.by_column[column as usize]);
            slack -= coefficients.rarity[column as usize];
            if slack < 0.0 {
                return suspects.into_iter().sorted_unstable().dedup().any(|rank| is_twin(self.rows[rank as usize]));
            }
            if suspects.len() > self.rows.len() {
                break;
            }
        }
        self.rows.iter().rev().any(|&seed| is_twin(seed))
    }
}
