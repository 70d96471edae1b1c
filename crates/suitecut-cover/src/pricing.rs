//! The core of a wide problem: the few sets that the current prices make attractive.
//!
//! Iterating on the core and pricing all sets only now and then (Caprara, Fischetti and Toth, 1999) makes the cost of
//! an iteration depend on the number of elements and not on the number of sets.

use rayon::prelude::*;

use crate::effort::Effort;
use crate::problem::{Problem, Subproblem, flags};
use crate::relaxation::Relaxation;

/// The sets that each element brings into the core of the relaxation, beyond its demand.
const RELAXATION_BREADTH: u32 = 4;
const ITERATIONS_BETWEEN_PRICINGS: usize = 60;

/// The problem restricted to `required`, the sets that have a share, and for each element the `breadth` sets of lowest
/// reduced cost beyond those that it demands. It is feasible if the problem is.
pub(crate) fn core(problem: &Problem, relaxation: &Relaxation, breadth: u32, required: &[u32]) -> Subproblem {
    let rank = |set: u32| (relaxation.reduced_cost(problem, set as usize) as f32, set);
    let mut ranked: Vec<(f32, u32)> = problem.set_ids().into_par_iter().with_min_len(4096).map(rank).collect();
    ranked.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));

    let wanted = |(demand, &degree): (&u32, &u32)| demand.saturating_add(breadth).min(degree);
    let mut wanted: Vec<u32> = problem.demands.iter().zip(&problem.degrees).map(wanted).collect();
    let mut total: usize = wanted.iter().map(|&count| count as usize).sum();
    let mut is_member = flags(problem.set_count(), required);
    for (_, set) in ranked {
        if total == 0 {
            break;
        }
        for &element in problem.set(set as usize) {
            if wanted[element as usize] > 0 {
                wanted[element as usize] -= 1;
                total -= 1;
                is_member[set as usize] = true;
            }
        }
    }
    let members = problem.set_ids().filter(|&set| is_member[set as usize] || relaxation.shares[set as usize] > 0.0);
    problem.restrict(members, &problem.demands)
}

/// [`Relaxation::improve`], through a changing core if the problem is wide enough for that to pay.
pub(crate) fn relax(
    problem: &Problem,
    relaxation: &mut Relaxation,
    iterations: usize,
    target: f64,
    effort: &mut Effort,
) -> bool {
    if problem.set_count() <= (RELAXATION_BREADTH as usize + 1) * problem.element_count() {
        return relaxation.improve(problem, iterations, target, effort);
    }
    for _ in 0..iterations.div_ceil(ITERATIONS_BETWEEN_PRICINGS) {
        if effort.stop.is_due() {
            break;
        }
        let core = core(problem, relaxation, RELAXATION_BREADTH, &[]);
        effort.spend(3 * problem.entries + 30 * problem.set_count());
        let mut inner = relaxation.lower(&core);
        let solved = inner.improve(&core.problem, ITERATIONS_BETWEEN_PRICINGS, f64::INFINITY, effort);
        relaxation.adopt(&core, &inner);
        let is_member = flags(problem.set_count(), &core.sets);
        if solved && (0..is_member.len()).all(|set| is_member[set] || relaxation.reduced_cost(problem, set) >= 0.0) {
            return true;
        }
    }
    false
}
