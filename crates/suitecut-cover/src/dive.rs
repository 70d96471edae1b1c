//! Turns the relaxation into a cover by taking its largest shares and solving it again for what is left.

use fastrand::Rng;

use crate::effort::Effort;
use crate::greedy;
use crate::lists::Lists;
use crate::pricing::relax;
use crate::problem::{Problem, flags};
use crate::relaxation::Relaxation;

/// A share from which a set is taken whatever else is.
const NEARLY_WHOLE: f64 = 0.95;
const ITERATIONS_PER_LEVEL: usize = 60;
/// The part of the fractional shares that one level of a dive decides.
const TAKEN_PER_LEVEL: f64 = 0.05;
/// The most sets that are taken out of a cover at once.
const LARGEST_REGION: usize = 200;

/// Dives from scratch, then again and again from the best cover less one region of it. It stops early at `bound`.
pub(crate) fn improve(
    problem: &Problem,
    relaxation: &Relaxation,
    mut best: Vec<u32>,
    bound: u64,
    rng: &mut Rng,
    effort: &mut Effort,
) -> Vec<u32> {
    let holders = problem.holders();
    let mut start = Vec::new();
    while effort.remains() && problem.cost_of(&best) > bound {
        let cover = dive(problem, relaxation, start, rng, effort);
        if problem.cost_of(&cover) <= problem.cost_of(&best) {
            best = cover;
        }
        start = without_region(problem, &holders, &relaxation.shares, &best, rng);
    }
    best
}

/// `cover` less some sets that could be replaced together: each shares a promising set's elements with another.
fn without_region(problem: &Problem, holders: &Lists, shares: &[f64], cover: &[u32], rng: &mut Rng) -> Vec<u32> {
    let size = ((cover.len() as f64 * (0.2 + 0.5 * rng.f64())) as usize).clamp(1, LARGEST_REGION);
    let mut any = |ids: &[u32]| ids[rng.usize(..ids.len())] as usize;
    let mut is_kept = flags(problem.set_count(), cover);
    let mut freed = vec![any(cover) as u32];
    is_kept[freed[0] as usize] = false;
    for _ in 0..50 * size {
        if freed.len() == size {
            break;
        }
        let from = any(&freed);
        let element = any(problem.set(from));
        let bridges = (0..4).map(|_| any(holders.get(element)));
        let bridge = bridges.max_by(|&a, &b| shares[a].total_cmp(&shares[b])).unwrap_or(from);
        let mut kept = holders.get(any(problem.set(bridge))).iter().filter(|&&set| is_kept[set as usize]);
        if let (Some(&only), None) = (kept.next(), kept.next()) {
            is_kept[only as usize] = false;
            freed.push(only);
        }
    }
    cover.iter().copied().filter(|&set| is_kept[set as usize]).collect()
}

/// A cover that extends `start`. The problem must be feasible.
///
/// Each level takes at least a fixed fraction of the sets still to be chosen, so the dive costs a constant times its
/// first level.
fn dive(problem: &Problem, relaxation: &Relaxation, start: Vec<u32>, rng: &mut Rng, effort: &mut Effort) -> Vec<u32> {
    let mut cover = start;
    let mut rest = problem.remainder(&cover, |_| true);
    let mut relaxation = relaxation.lower(&rest);
    effort.spend(problem.entries);
    while rest.problem.element_count() > 0 && !effort.stop.is_due() {
        relax(&rest.problem, &mut relaxation, ITERATIONS_PER_LEVEL, f64::INFINITY, effort);
        let taken = largest_shares(&rest.problem, &relaxation.shares, rng);
        cover.extend(rest.lift(&taken));
        let next = rest.problem.remainder(&taken, |_| true);
        effort.spend(4 * rest.problem.entries);
        relaxation = relaxation.lower(&next);
        rest = next.within(&rest);
    }
    cover.extend(rest.lift(&greedy::guided(&rest.problem, &relaxation)));
    greedy::prune(problem, cover)
}

/// The nearly whole sets, and a few of the largest fractions that compete with none of the others for an element.
fn largest_shares(problem: &Problem, shares: &[f64], rng: &mut Rng) -> Vec<u32> {
    let is_whole = |&set: &u32| shares[set as usize] >= NEARLY_WHOLE;
    let (mut taken, fractions): (Vec<u32>, Vec<u32>) = problem.set_ids().partition(is_whole);
    let mass: f64 = fractions.iter().map(|&set| shares[set as usize]).sum();
    let quota = taken.len() + (mass * TAKEN_PER_LEVEL).ceil().max(1.0) as usize;

    let has_share = |&set: &u32| shares[set as usize] > 0.0;
    let jitter = |set: u32| (shares[set as usize] * (1.0 + 0.2 * rng.f64()), set);
    let mut ranked: Vec<(f64, u32)> = fractions.into_iter().filter(has_share).map(jitter).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut claimed = vec![false; problem.element_count()];
    let least = ranked.first().map_or(0.0, |first| 0.6 * first.0);
    for (share, set) in ranked {
        if taken.len() == quota || share < least {
            break;
        }
        let elements = problem.set(set as usize);
        if 4 * elements.iter().filter(|&&element| claimed[element as usize]).count() <= elements.len() {
            elements.iter().for_each(|&element| claimed[element as usize] = true);
            taken.push(set);
        }
    }
    if taken.is_empty() { greedy::complete(problem, &[]) } else { taken }
}
