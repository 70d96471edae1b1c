//! The most that a budget can cover (budgeted maximum coverage: Khuller, Moss and Naor, 1999).
//!
//! The greedy rule and a local search find a selection. On a small problem an exhaustive search then proves or betters
//! it. Each has a fixed allowance of work.

use fastrand::Rng;

use crate::dominance::undominated_sets;
use crate::effort::Effort;
use crate::greedy;
use crate::options::Options;
use crate::problem::{Problem, Subproblem, count_degrees, pick};
use crate::selection::Selection;

/// The work of one local search, in passes over the problem, and its limit.
const PASSES: usize = 3_000;
const MOST_WORK: usize = 200_000_000;
const EXHAUSTIVE_WORK: usize = 50_000_000;
/// The exhaustive search is hopeless beyond this many sets, which also bounds its depth.
const MOST_SETS_TO_EXHAUST: usize = 2_000;

/// Sets that fit a budget.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Partial {
    /// The chosen sets, rising. Each covers an element that no other of them does.
    pub sets: Vec<u32>,
    /// Whether it is proven that nothing within the budget covers a greater worth.
    pub is_optimal: bool,
}

/// Sets of total cost at most `budget` that cover as great a worth as can be found.
///
/// An element with any demand is worth `worths[element]` once one set covers it. [`Options::start`] may exceed the
/// budget: a full cover is a good start. Of the other options, only the deadline and the interrupt apply.
///
/// # Panics
///
/// If `worths` lacks one for an element, or if the start names a set that the problem lacks.
pub fn maximize(problem: &Problem, worths: &[u64], budget: u64, options: &Options) -> Partial {
    let sub = affordable(problem, worths, budget, options.start);
    let problem = &sub.problem;
    let worths = &pick(worths, &sub.elements);
    let stop = options.stop();
    let search = |start: &[u32]| {
        let mut effort = stop.allow((PASSES * problem.entries).min(MOST_WORK));
        let sets = local_search(problem, worths, budget, start, &mut effort);
        (worth_of(problem, worths, &sets), sets)
    };
    let (grown, shrunk) =
        rayon::join(|| search(&greedy::within(problem, &[], worths, budget)), || search(&sub.lower(options.start)));
    let best = if shrunk.0 > grown.0 { shrunk } else { grown };

    let work = if problem.set_count() <= MOST_SETS_TO_EXHAUST { EXHAUSTIVE_WORK } else { 0 };
    let mut search = Exhaustive { problem, open: worths.clone(), taken: Vec::new(), best, effort: stop.allow(work) };
    let is_optimal = search.explore(&problem.set_ids().collect::<Vec<_>>(), 0, budget);
    let mut sets = sub.lift(&greedy::prune(problem, search.best.1));
    sets.sort_unstable();
    Partial { sets, is_optimal }
}

/// The sets that fit and that no other replaces, and those of `start` that fit, with what they can cover.
fn affordable(problem: &Problem, worths: &[u64], budget: u64, start: &[u32]) -> Subproblem {
    let fitting = problem.set_ids().filter(|&set| problem.costs[set as usize] <= budget);
    let degrees = count_degrees(fitting.clone().map(|set| problem.set(set as usize)), problem.element_count());
    let counts = |element: usize| problem.demands[element] > 0 && degrees[element] > 0 && worths[element] > 0;
    let demands: Vec<u32> = (0..degrees.len()).map(|element| u32::from(counts(element))).collect();
    let sub = problem.restrict(fitting, &demands);
    let mut sets = [undominated_sets(&sub.problem), sub.lower(start)].concat();
    sets.sort_unstable();
    sets.dedup();
    sub.problem.restrict(sets, &sub.problem.demands).within(&sub)
}

fn worth_of(problem: &Problem, worths: &[u64], sets: &[u32]) -> u64 {
    problem.demands_after(sets).iter().zip(worths).filter(|&(&demand, _)| demand == 0).map(|(_, worth)| worth).sum()
}

/// The best selection within the budget on a walk from `start`, topped up.
fn local_search(problem: &Problem, worths: &[u64], budget: u64, start: &[u32], effort: &mut Effort) -> Vec<u32> {
    let mut start = start.to_vec();
    start.sort_unstable();
    start.dedup();
    let mut selection = Selection::new(problem, &start, worths.to_vec());
    let mut rng = Rng::with_seed(1);
    selection.exchange(0, budget, &mut rng);
    let mut best = selection.sets.clone();
    let mut least_missing = selection.missing;
    while effort.remains() && least_missing > 0 {
        // Few samples wander, and many climb.
        let samples = 1 << rng.u32(..6);
        effort.spend(selection.exchange(samples, budget, &mut rng));
        if selection.missing < least_missing {
            (best, least_missing) = (selection.sets.clone(), selection.missing);
        }
    }
    greedy::within(problem, &best, worths, budget)
}

struct Exhaustive<'a> {
    problem: &'a Problem<'a>,
    /// The worth of each element, or 0 once it is covered.
    open: Vec<u64>,
    taken: Vec<u32>,
    best: (u64, Vec<u32>),
    effort: Effort<'a>,
}

/// What a set would add, and its cost.
struct Offer {
    set: u32,
    gain: u128,
    cost: u128,
}

impl Exhaustive<'_> {
    /// Tries every way to extend `taken`, which covers `worth`, from `sets`. Says whether the effort sufficed.
    fn explore(&mut self, sets: &[u32], worth: u64, budget: u64) -> bool {
        if worth > self.best.0 {
            self.best = (worth, self.taken.clone());
        }
        let offers = self.offers(sets, budget);
        let sets: Vec<u32> = offers.iter().map(|offer| offer.set).collect();
        let reachable = u128::from(self.open.iter().sum::<u64>());
        for (index, offer) in offers.iter().enumerate() {
            if u128::from(worth) + most_gain(&offers[index..], budget).min(reachable) <= u128::from(self.best.0) {
                break;
            }
            if !self.effort.remains() {
                return false;
            }
            let elements = self.problem.set(offer.set as usize);
            let saved = pick(&self.open, elements);
            elements.iter().for_each(|&element| self.open[element as usize] = 0);
            self.taken.push(offer.set);
            if !self.explore(&sets[index + 1..], worth + offer.gain as u64, budget - offer.cost as u64) {
                return false;
            }
            self.taken.pop();
            elements.iter().zip(saved).for_each(|(&element, worth)| self.open[element as usize] = worth);
        }
        true
    }

    /// The sets that fit and add something, by falling gain per cost.
    fn offers(&mut self, sets: &[u32], budget: u64) -> Vec<Offer> {
        let mut offers = Vec::new();
        self.effort.spend(self.open.len() + 100);
        for &set in sets {
            let elements = self.problem.set(set as usize);
            let cost = self.problem.costs[set as usize];
            self.effort.spend(elements.len() + 50);
            let gain: u64 = elements.iter().map(|&element| self.open[element as usize]).sum();
            if gain > 0 && cost <= budget {
                offers.push(Offer { set, gain: gain.into(), cost: cost.into() });
            }
        }
        offers.sort_by(|a, b| (b.gain * a.cost).cmp(&(a.gain * b.cost)));
        offers
    }
}

/// What the offers would add if they did not overlap and the last could be taken in part.
fn most_gain(offers: &[Offer], budget: u64) -> u128 {
    let mut gain = 0;
    let mut left = u128::from(budget);
    for offer in offers {
        if offer.cost >= left {
            return gain + offer.gain * left / offer.cost;
        }
        gain += offer.gain;
        left -= offer.cost;
    }
    gain
}
