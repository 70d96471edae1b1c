//! An approximate solution of the linear relaxation: a price for each element and a share of each set.
//!
//! The method is the primal-dual hybrid gradient with diagonal steps (Pock and Chambolle, 2011), accelerated by
//! reflection, Halpern's anchor and restarts (Lu and Yang, 2024). An iteration costs one pass over the matrix.
//! Everything here is floating point and only guides the search: `dual` turns prices into a proof.

use crate::effort::Effort;
use crate::problem::{Problem, Subproblem, pick};

/// The value of the prices is computed once in this many iterations.
const ITERATIONS_BETWEEN_CHECKS: usize = 20;
/// The relative gap between the prices' value and the shares' cost at which the relaxation is solved.
const TOLERANCE: f64 = 1e-9;

#[derive(Clone, Debug)]
pub(crate) struct Relaxation {
    /// The Lagrangian multiplier of each element, at least 0.
    pub(crate) prices: Vec<f64>,
    /// How much of each set is taken, from 0 to 1.
    pub(crate) shares: Vec<f64>,
    /// The ratio of the prices' step to the shares', learnt on the way.
    balance: f64,
}

impl Relaxation {
    /// Prices that no set's cost falls short of, and no shares.
    pub(crate) fn new(problem: &Problem) -> Self {
        Relaxation { prices: lowest_unit_costs(problem), shares: vec![0.0; problem.set_count()], balance: 1.0 }
    }

    /// The same point, as a start for a problem cut from this one's.
    pub(crate) fn lower(&self, sub: &Subproblem) -> Self {
        Relaxation { prices: pick(&self.prices, &sub.elements), shares: pick(&self.shares, &sub.sets), ..*self }
    }

    /// Takes over the point reached on a problem cut from this one's.
    pub(crate) fn adopt(&mut self, sub: &Subproblem, inner: &Relaxation) {
        self.balance = inner.balance;
        self.shares.fill(0.0);
        for (&set, &share) in sub.sets.iter().zip(&inner.shares) {
            self.shares[set as usize] = share;
        }
        for (&element, &price) in sub.elements.iter().zip(&inner.prices) {
            self.prices[element as usize] = price;
        }
    }

    /// A set's cost less the prices of its elements.
    #[inline]
    pub(crate) fn reduced_cost(&self, problem: &Problem, set: usize) -> f64 {
        problem.costs[set] as f64 - sum_at(&self.prices, problem.set(set))
    }

    /// Iterates until the prices are worth more than `target`, at most `iterations` times. Says whether the
    /// relaxation is solved.
    pub(crate) fn improve(&mut self, problem: &Problem, iterations: usize, target: f64, effort: &mut Effort) -> bool {
        let steps = Steps::new(problem);
        let mut current = Point { relaxation: self.clone(), coverage: self.coverage(problem) };
        let mut anchor = current.clone();
        let mut next = current.clone();
        let mut age = 0;
        let mut first_error = 0.0;
        let mut last_error = 0.0;
        let mut solved = false;
        for iteration in 1..=iterations {
            let error = steps.advance(problem, &current, &mut next);
            effort.spend(problem.entries + 4 * (problem.set_count() + problem.element_count()));
            if iteration % ITERATIONS_BETWEEN_CHECKS == 0 {
                let (value, cost) = next.value_and_cost(problem);
                solved = (cost - value).abs() <= TOLERANCE * cost;
                if solved || value > target || effort.stop.is_due() {
                    break;
                }
            }
            if age == 0 {
                first_error = error;
            }
            age += 1;
            let stalled = error <= 0.64 * first_error && error > last_error;
            if age >= 10 && (error <= 0.04 * first_error || stalled || 3 * age >= iteration + 60) {
                next.relaxation.balance = steps.rebalance(&anchor.relaxation, &next.relaxation);
                anchor.clone_from(&next);
                current.clone_from(&next);
                age = 0;
            } else {
                current.reflect_towards(&next, &anchor, 1.0 / (age + 1) as f64);
            }
            last_error = error;
        }
        *self = next.relaxation;
        solved
    }

    fn coverage(&self, problem: &Problem) -> Vec<f64> {
        let mut coverage = vec![0.0; problem.element_count()];
        for (elements, &share) in problem.sets().zip(&self.shares).filter(|&(_, &share)| share > 0.0) {
            elements.iter().for_each(|&element| coverage[element as usize] += share);
        }
        coverage
    }
}

/// An iterate, with the sum of the shares that cover each element.
#[derive(Clone)]
struct Point {
    relaxation: Relaxation,
    coverage: Vec<f64>,
}

impl Point {
    /// Reflects this point in `next`, then moves it the fraction `pull` of the way to `anchor`.
    fn reflect_towards(&mut self, next: &Point, anchor: &Point, pull: f64) {
        let mix = |current: &mut [f64], next: &[f64], anchor: &[f64]| {
            for ((current, next), anchor) in current.iter_mut().zip(next).zip(anchor) {
                *current = (1.0 - pull) * (2.0 * next - *current) + pull * anchor;
            }
        };
        mix(&mut self.relaxation.shares, &next.relaxation.shares, &anchor.relaxation.shares);
        mix(&mut self.relaxation.prices, &next.relaxation.prices, &anchor.relaxation.prices);
        mix(&mut self.coverage, &next.coverage, &anchor.coverage);
    }

    /// The Lagrangian value of the prices, and the cost of the shares with what they lack bought at twice its price.
    fn value_and_cost(&self, problem: &Problem) -> (f64, f64) {
        let mut value = 0.0;
        let mut cost = 0.0;
        for (set, share) in self.relaxation.shares.iter().enumerate() {
            value += self.relaxation.reduced_cost(problem, set).min(0.0);
            cost += share * problem.costs[set] as f64;
        }
        for ((&demand, price), coverage) in problem.demands.iter().zip(&self.relaxation.prices).zip(&self.coverage) {
            value += f64::from(demand) * price;
            cost += (f64::from(demand) - coverage).max(0.0) * (2.0 * price + 1.0);
        }
        (value, cost)
    }
}

/// A step length for each share and each price. A price moves in proportion to what its element is likely to cost,
/// which matters where costs span orders of magnitude. By Cauchy-Schwarz the scaled matrix has norm at most 1.
struct Steps {
    shares: Vec<f64>,
    prices: Vec<f64>,
}

impl Steps {
    fn new(problem: &Problem) -> Self {
        let magnitudes = lowest_unit_costs(problem);
        Steps {
            shares: problem.sets().map(|elements| 1.0 / sum_at(&magnitudes, elements)).collect(),
            prices: magnitudes.iter().zip(&problem.degrees).map(|(size, &degree)| size / f64::from(degree)).collect(),
        }
    }

    /// Writes the step from `from` into `to`, and returns its squared length.
    fn advance(&self, problem: &Problem, from: &Point, to: &mut Point) -> f64 {
        let old = &from.relaxation;
        let new = &mut to.relaxation;
        let balance = old.balance;
        let inverse = 1.0 / old.balance;
        let mut length = 0.0;
        to.coverage.fill(0.0);
        for (set, ((new, &share), step)) in new.shares.iter_mut().zip(&old.shares).zip(&self.shares).enumerate() {
            *new = (share - step * inverse * old.reduced_cost(problem, set)).clamp(0.0, 1.0);
            if *new > 0.0 {
                problem.set(set).iter().for_each(|&element| to.coverage[element as usize] += *new);
                length += balance * (*new - share).powi(2) / step;
            }
        }
        for (element, ((new, &price), step)) in new.prices.iter_mut().zip(&old.prices).zip(&self.prices).enumerate() {
            let lack = f64::from(problem.demands[element]) - 2.0 * to.coverage[element] + from.coverage[element];
            *new = (price + step * balance * lack).max(0.0);
            length += inverse * (*new - price).powi(2) / step;
        }
        length
    }

    /// Moves the balance halfway, on a log scale, to the ratio of the distances that prices and shares have gone.
    fn rebalance(&self, from: &Relaxation, to: &Relaxation) -> f64 {
        let distance = |from: &[f64], to: &[f64], steps: &[f64]| -> f64 {
            from.iter().zip(to).zip(steps).map(|((from, to), step)| (from - to).powi(2) / step).sum::<f64>().sqrt()
        };
        let ratio = distance(&from.prices, &to.prices, &self.prices) / distance(&from.shares, &to.shares, &self.shares);
        if ratio.is_normal() { (to.balance * ratio).sqrt().clamp(1e-2, 1e3) } else { to.balance }
    }
}

/// For each element, the lowest cost per element of a set that holds it.
fn lowest_unit_costs(problem: &Problem) -> Vec<f64> {
    let mut lowest = vec![f64::MAX; problem.element_count()];
    for (elements, &cost) in problem.sets().zip(&problem.costs) {
        let unit_cost = cost as f64 / elements.len() as f64;
        for &element in elements {
            if unit_cost < lowest[element as usize] {
                lowest[element as usize] = unit_cost;
            }
        }
    }
    lowest
}

/// Sums in four lanes, because one chain of floating-point additions waits on itself.
#[inline]
fn sum_at(values: &[f64], ids: &[u32]) -> f64 {
    let (quads, rest) = ids.as_chunks::<4>();
    let mut sums = [0.0; 4];
    for quad in quads {
        for (sum, &id) in sums.iter_mut().zip(quad) {
            *sum += values[id as usize];
        }
    }
    rest.iter().fold((sums[0] + sums[1]) + (sums[2] + sums[3]), |sum, &id| sum + values[id as usize])
}
