//! The method for a problem with all its elements: reduce, split, search each part, and put the parts together.

use rayon::prelude::*;

use crate::dual::Certificate;
use crate::effort::Stop;
use crate::greedy;
use crate::options::{Options, Solution};
use crate::part::Part;
use crate::problem::{Problem, flags};
use crate::reduce::{Reduced, components, reduce};

pub(crate) fn solve_whole(problem: &Problem, options: &Options) -> Solution {
    let stop = options.stop();
    let only_interrupt = Stop { deadline: None, ..stop };
    let is_start = flags(problem.set_count(), options.start);

    let reduced = reduce(problem, only_interrupt);
    let mut sets = reduced.forced_sets();
    let forced_cost = problem.cost_of(&sets);
    let Reduced { forced, rest } = reduced;
    let mut parts: Vec<Part> = components(rest)
        .into_par_iter()
        .map(|sub| {
            let start: Vec<u32> =
                sub.problem.set_ids().filter(|&set| is_start[sub.sets[set as usize] as usize]).collect();
            Part::new(sub, &start, only_interrupt)
        })
        .collect();
    let total = |parts: &[Part], each: fn(&Part) -> u64| forced_cost + parts.iter().map(each).sum::<u64>();

    for round in 0..options.rounds.unwrap_or(u32::MAX) {
        if let Some(observer) = options.observer {
            observer(total(&parts, Part::cost), total(&parts, |part| part.bound));
        }
        if stop.is_due() || parts.iter().all(Part::is_solved) {
            break;
        }
        parts.par_iter_mut().filter(|part| !part.is_solved()).for_each(|part| part.search(round, stop));
    }

    let mut multipliers = vec![0; problem.element_count()];
    for part in &parts {
        sets.extend(part.sub.lift(&part.best));
        for (&element, &multiplier) in part.sub.elements.iter().zip(&part.dual.multipliers) {
            multipliers[element as usize] = multiplier;
        }
    }
    let start: Vec<u32> = problem.set_ids().filter(|&set| is_start[set as usize]).collect();
    let sets = cheaper_cover(problem, start, sets);
    Solution {
        cost: problem.cost_of(&sets),
        sets,
        lower_bound: total(&parts, |part| part.bound),
        certificate: Certificate::lift(problem, multipliers, &forced),
    }
}

/// `found`, unless `start` is a cover that costs no more. The result is pruned and rising.
pub(crate) fn cheaper_cover(problem: &Problem, start: Vec<u32>, found: Vec<u32>) -> Vec<u32> {
    let is_cover = problem.demands_after(&start).iter().all(|&demand| demand == 0);
    let found = greedy::prune(problem, found);
    let start = is_cover.then(|| greedy::prune(problem, start));
    let mut sets = start.filter(|start| problem.cost_of(start) <= problem.cost_of(&found)).unwrap_or(found);
    sets.sort_unstable();
    sets
}
