//! Builds a cover one set at a time, and strips it of the sets that later ones made needless.
//!
//! This is Chvátal's greedy rule (1979), evaluated lazily (Minoux, 1978): a set's gain only falls, so one that is
//! still on top of the heap after its gain is recounted is the best.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::problem::{Problem, count_degrees, flags};
use crate::relaxation::Relaxation;

/// A cover that extends `start`, with no set to spare. The problem must be feasible.
pub(crate) fn complete(problem: &Problem, start: &[u32]) -> Vec<u32> {
    cover(problem, start, |set| problem.costs[set] as f64)
}

/// A cover that favours each set as far as the relaxation has already paid for it.
pub(crate) fn guided(problem: &Problem, relaxation: &Relaxation) -> Vec<u32> {
    cover(problem, &[], |set| problem.costs[set] as f64 * (1.001 - relaxation.shares[set]).powi(2))
}

/// The sets that the plain greedy rule takes until all demands are met, in its order.
///
/// Each adds the greatest worth per cost to those before it; of equals, the first.
///
/// # Panics
///
/// If `worths` lacks one for an element.
pub fn rank(problem: &Problem, worths: &[u64]) -> Vec<u32> {
    within(problem, &[], worths, u64::MAX)
}

/// Extends `start` by the greatest worth per cost, with sets that keep the total within `budget`.
pub(crate) fn within(problem: &Problem, start: &[u32], worths: &[u64], budget: u64) -> Vec<u32> {
    extend(problem, start, budget, |element| worths[element], |set| problem.costs[set] as f64)
}

fn cover(problem: &Problem, start: &[u32], price: impl Fn(usize) -> f64) -> Vec<u32> {
    prune(problem, extend(problem, start, u64::MAX, |_| 1, price))
}

fn extend(
    problem: &Problem,
    start: &[u32],
    budget: u64,
    worth: impl Fn(usize) -> u64,
    price: impl Fn(usize) -> f64,
) -> Vec<u32> {
    let mut demands = problem.demands_after(start);
    let mut open = demands.iter().filter(|&&demand| demand > 0).count();
    let mut left = budget - problem.cost_of(start);
    let entry = |set: u32, demands: &[u32]| {
        let elements = problem.set(set as usize).iter().map(|&element| element as usize);
        let gain: u64 = elements.map(|element| u64::from(demands[element] > 0) * worth(element)).sum();
        // The bits of positive floats are ordered as the floats are.
        (gain > 0).then(|| ((gain as f64 / price(set as usize)).to_bits(), Reverse(set)))
    };
    let is_taken = flags(problem.set_count(), start);
    let mut heap: BinaryHeap<_> =
        problem.set_ids().filter(|&set| !is_taken[set as usize]).filter_map(|set| entry(set, &demands)).collect();
    let mut taken = start.to_vec();
    while open > 0
        && let Some((_, Reverse(set))) = heap.pop()
    {
        let Some(fresh) = entry(set, &demands).filter(|_| problem.costs[set as usize] <= left) else { continue };
        if heap.peek().is_some_and(|rival| *rival > fresh) {
            heap.push(fresh);
            continue;
        }
        taken.push(set);
        left -= problem.costs[set as usize];
        for &element in problem.set(set as usize) {
            open -= usize::from(demands[element as usize] == 1);
            demands[element as usize] = demands[element as usize].saturating_sub(1);
        }
    }
    taken
}

/// Drops the sets that a cover can do without, dearest first and among equals the last in it first.
pub(crate) fn prune(problem: &Problem, mut cover: Vec<u32>) -> Vec<u32> {
    let mut counts = count_degrees(cover.iter().map(|&set| problem.set(set as usize)), problem.element_count());
    cover.reverse();
    cover.sort_by_key(|&set| Reverse(problem.costs[set as usize]));
    cover.retain(|&set| {
        let elements = problem.set(set as usize);
        let needed = elements.iter().any(|&element| counts[element as usize] <= problem.demands[element as usize]);
        if !needed {
            elements.iter().for_each(|&element| counts[element as usize] -= 1);
        }
        needed
    });
    cover
}
