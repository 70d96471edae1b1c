//! Local search with element weights (after Gao, Yao, Weise and Li, 2015).
//!
//! The search holds a selection that costs less than the best cover known. Each step adds the best set for one
//! uncovered element, removes the sets that are missed least until the selection is cheap enough again, and raises the
//! weight of whatever stays uncovered.

use fastrand::Rng;

use crate::effort::Effort;
use crate::problem::Problem;
use crate::selection::Selection;

/// Looks for covers cheaper than `start`, and returns the best. It stops early at `bound`.
pub(crate) fn improve(
    problem: &Problem,
    start: &[u32],
    prices: &[f64],
    bound: u64,
    rng: &mut Rng,
    effort: &mut Effort,
) -> Vec<u32> {
    // The relaxation's prices are a good guess at the weights that the search would otherwise have to learn.
    let mean_price = (prices.iter().sum::<f64>() / prices.len() as f64).max(f64::MIN_POSITIVE);
    let by_price = |least: f64, mean: f64| prices.iter().map(move |price| (least + mean * price / mean_price) as u64);
    let increments: Vec<u64> = by_price(10.0, 10.0).collect();
    let mut selection = Selection::new(problem, start, by_price(100.0, 1000.0).collect());

    let mut best = start.to_vec();
    let mut best_cost = selection.cost;
    while effort.remains() && best_cost > bound {
        effort.spend(selection.exchange(1, best_cost - 1, rng));
        if selection.missing == 0 && selection.cost < best_cost {
            (best, best_cost) = (selection.sets.clone(), selection.cost);
        }
        selection.raise_weights(&increments);
    }
    best
}
