//! Lower bounds in exact integers.
//!
//! For any multipliers `u >= 0`, every cover costs at least `sum(demand[e] * u[e]) + sum(min(0, cost[s] - u(s)))`,
//! where `u(s)` sums the multipliers of set `s` (the Lagrangian bound: Beasley, 1990). Multipliers are whole numbers
//! of `1 / SCALE` of a cost unit, so no bound and no pruning rests on floating point.

use rayon::prelude::*;

use crate::problem::{MAX_COST, Problem};
use crate::reduce::Forced;

const SCALE: u64 = 1 << 22;

/// Multipliers from which anyone can recompute a lower bound.
///
/// The bound is `sum(demand[e] * multipliers[e]) + sum(min(0, scale * cost[s] - sum(multipliers[e] for e in s)))`,
/// divided by `scale` and rounded up to a multiple of the costs' greatest common divisor.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Certificate {
    /// One for each element.
    pub multipliers: Vec<u64>,
    /// The multipliers' denominator.
    pub scale: u64,
}

impl Certificate {
    /// Extends multipliers of a reduced problem to the whole, by charging each forced set to its witness.
    pub(crate) fn lift(problem: &Problem, mut multipliers: Vec<u64>, forced: &[Forced]) -> Self {
        for forced in forced.iter().rev() {
            let unpaid = slack(problem, &multipliers, forced.set as usize).max(0);
            multipliers[forced.witness as usize] += unpaid as u64;
        }
        Certificate { multipliers, scale: SCALE }
    }

    /// The same proof for a problem of `count` elements, of which this one's had only `elements`.
    pub(crate) fn widen(self, elements: &[u32], count: usize) -> Self {
        let mut multipliers = vec![0; count];
        elements
            .iter()
            .zip(self.multipliers)
            .for_each(|(&element, multiplier)| multipliers[element as usize] = multiplier);
        Certificate { multipliers, scale: self.scale }
    }

    /// The bound that this proves for `problem`, which must be the one that was solved.
    pub fn bound(&self, problem: &Problem) -> u64 {
        round_up(value(problem, &self.multipliers), problem.cost_step())
    }
}

/// Multipliers for one problem, with their value in units of `1 / SCALE`.
#[derive(Clone, Debug)]
pub(crate) struct Dual {
    pub(crate) multipliers: Vec<u64>,
    pub(crate) value: i128,
}

impl Dual {
    /// Rounds prices to multipliers, then lowers those of each overpaid set.
    ///
    /// Lowering the multiplier of an element that is demanded once wins back at least what it loses. It also leaves
    /// no negative term that a set dropped as dominated would repeat, so the value holds for the unreduced problem.
    pub(crate) fn from_prices(problem: &Problem, prices: &[f64]) -> Self {
        let round = |price: &f64| (price.min(MAX_COST as f64) * SCALE as f64) as u64;
        let mut multipliers: Vec<u64> = prices.iter().map(round).collect();
        let is_overpaid = |&set: &usize| slack(problem, &multipliers, set) < 0;
        let overpaid: Vec<usize> =
            (0..problem.set_count()).into_par_iter().with_min_len(4096).filter(is_overpaid).collect();
        for &set in &overpaid {
            let excess = -slack(problem, &multipliers, set);
            let single = problem.set(set).iter().map(|&e| e as usize).filter(|&element| problem.demands[element] == 1);
            let paid: u128 = single.clone().map(|element| u128::from(multipliers[element])).sum();
            if excess > 0 && paid > 0 {
                let left = paid.saturating_sub(excess as u128);
                single
                    .for_each(|element| multipliers[element] = (u128::from(multipliers[element]) * left / paid) as u64);
            }
        }
        let losses: i128 = overpaid.iter().map(|&set| slack(problem, &multipliers, set).min(0)).sum();
        Dual { value: earnings(problem, &multipliers) + losses, multipliers }
    }

    /// The least cost of a cover, given that all costs are multiples of `step`.
    pub(crate) fn bound(&self, step: u64) -> u64 {
        round_up(self.value, step)
    }

    /// Whether a cover that costs at most `limit` must hold `set` (true) or cannot (false), if either is proven.
    pub(crate) fn verdict(&self, problem: &Problem, set: usize, limit: u64) -> Option<bool> {
        let slack = slack(problem, &self.multipliers, set);
        (self.value + slack.abs() > i128::from(limit) * i128::from(SCALE)).then_some(slack < 0)
    }
}

/// A set's reduced cost.
fn slack(problem: &Problem, multipliers: &[u64], set: usize) -> i128 {
    let paid: i128 = problem.set(set).iter().map(|&element| i128::from(multipliers[element as usize])).sum();
    i128::from(problem.costs[set] * SCALE) - paid
}

fn earnings(problem: &Problem, multipliers: &[u64]) -> i128 {
    problem.demands.iter().zip(multipliers).map(|(&demand, &each)| i128::from(demand) * i128::from(each)).sum()
}

fn value(problem: &Problem, multipliers: &[u64]) -> i128 {
    let loss = |set| slack(problem, multipliers, set).min(0);
    earnings(problem, multipliers) + (0..problem.set_count()).into_par_iter().map(loss).sum::<i128>()
}

fn round_up(value: i128, step: u64) -> u64 {
    (value.max(0) as u128).div_ceil(u128::from(step) * u128::from(SCALE)) as u64 * step
}
