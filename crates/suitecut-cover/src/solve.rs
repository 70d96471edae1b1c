//! Chooses the method by the size of the problem.
//!
//! Most entries of a very large problem belong to common elements, which any cover of the rare ones covers by the way.
//! So such a problem is solved for its rarest elements first, and an element joins them once a cover misses it (row
//! generation). Leaving elements out only lowers the optimum, so each bound holds for the whole problem.

use crate::dual::Certificate;
use crate::options::{Options, Solution};
use crate::problem::Problem;
use crate::whole::{cheaper_cover, solve_whole};

/// A problem with more entries is very large.
const LARGE: usize = 50_000_000;
/// The first elements have one in so many of the entries.
const FIRST_SHARE: usize = 32;
/// While completing a cover adds more than one part in this many to its cost, the elements are too few for a long search.
const SETTLED: u64 = 200;

/// The cheapest cover that can be found within the limits, with a true lower bound.
///
/// # Panics
///
/// If [`Options::start`] names a set that the problem lacks.
pub fn solve(problem: &Problem, options: &Options) -> Solution {
    if problem.entries > LARGE { solve_rarest_first(problem, options) } else { solve_whole(problem, options) }
}

pub(crate) fn solve_rarest_first(problem: &Problem, options: &Options) -> Solution {
    let mut demands = rarest_demands(problem);
    let mut sets = options.start.to_vec();
    sets.sort_unstable();
    sets.dedup();
    let mut lower_bound = 0;
    let mut certificate = None;
    let mut is_settled = false;
    loop {
        let sub = problem.restrict(problem.set_ids(), &demands);
        let start = sub.lower(&sets);
        let rounds = if is_settled { options.rounds } else { Some(0) };
        // A cover of fewer elements is no cover, so only its bound is news.
        let cost = problem.cost_of(&sets);
        let pass_on =
            |_, bound: u64| options.observer.iter().for_each(|observer| observer(cost, bound.max(lower_bound)));
        let found = solve_whole(&sub.problem, &Options { rounds, start: &start, observer: Some(&pass_on), ..*options });
        if found.lower_bound >= lower_bound {
            lower_bound = found.lower_bound;
            certificate = Some(Certificate::widen(found.certificate, &sub.elements, problem.element_count()));
        }

        let mut cover = sub.lift(&found.sets);
        let missed = problem.remainder(&cover, |_| true);
        let completion =
            solve_whole(&missed.problem, &Options { rounds: Some(0), start: &[], observer: None, ..*options });
        cover.extend(missed.lift(&completion.sets));
        for &element in &missed.elements {
            demands[element as usize] = problem.demands[element as usize];
        }
        sets = cheaper_cover(problem, sets, cover);

        let cost = problem.cost_of(&sets);
        options.observer.iter().for_each(|observer| observer(cost, lower_bound));
        let rounds_are_spent = options.rounds.is_some_and(|rounds| rounds == 0 || is_settled);
        if cost == lower_bound || rounds_are_spent || options.stop().is_due() {
            return Solution { sets, cost, lower_bound, certificate: certificate.expect("no bound is below 0") };
        }
        is_settled = completion.cost <= found.cost / SETTLED;
    }
}

/// The demands of the rarest elements, and 0 for the others.
fn rarest_demands(problem: &Problem) -> Vec<u32> {
    let mut by_rarity: Vec<usize> =
        (0..problem.element_count()).filter(|&element| problem.demands[element] > 0).collect();
    by_rarity.sort_by_key(|&element| problem.degrees[element]);
    let mut demands = vec![0; problem.element_count()];
    let mut entries = 0;
    for element in by_rarity {
        demands[element] = problem.demands[element];
        entries += problem.degrees[element] as usize;
        if entries > problem.entries / FIRST_SHARE {
            break;
        }
    }
    demands
}
