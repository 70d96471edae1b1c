//! Finds elements that other elements imply, and sets that other sets can replace.
//!
//! Both searches are sound and, on large problems, deliberately incomplete: each costs a few passes over the matrix
//! where comparing all pairs would be quadratic. What they miss costs the later search time, never correctness.

use std::cmp::Reverse;

use rayon::prelude::*;

use crate::problem::Problem;

/// How many of an element's sets are intersected to guess what it implies.
const SAMPLED_SETS: usize = 48;
/// How many guesses at what implies one element are put to the test.
const GUESSES: u8 = 3;
/// The comparisons that a search may make beyond its passes over the matrix.
const SPARE_WORK: usize = 20_000_000;
/// A set is compared with at least this many larger ones.
const FEWEST_RIVALS: usize = 64;

/// Clears the demand of each element that is covered whenever some rarer element is.
///
/// `f` implies `e` if every set with `f` holds `e` and `f` demands as much. Only an element earlier in the order of
/// rarity may imply a later one, so of equal elements the first stays.
pub(crate) fn clear_implied_elements(problem: &Problem, demands: &mut [u32]) {
    let mut by_rarity: Vec<usize> = (0..demands.len()).filter(|&element| demands[element] > 0).collect();
    by_rarity.sort_by_key(|&element| (problem.degrees[element], Reverse(demands[element])));
    let samples = sample_holders(problem, demands);
    let mut visited = vec![false; demands.len()];
    let mut guess_counts = vec![0; demands.len()];
    let mut guesses = vec![Vec::new(); demands.len()];
    let mut work_left = SPARE_WORK + 2 * problem.entries;

    for element in by_rarity {
        visited[element] = true;
        let demand = demands[element];
        let sample = &samples[element];
        let Some((&first, rest)) = sample.split_first().filter(|_| demand > 0 && work_left > 0) else { continue };
        let mut common = problem.set(first as usize).to_vec();
        let mut work = common.len();
        common.retain(|&other| {
            let other = other as usize;
            !visited[other] && (1..=demand).contains(&demands[other])
        });
        for &set in rest {
            work += common.len();
            common.retain(|other| problem.set(set as usize).binary_search(other).is_ok());
        }
        work_left = work_left.saturating_sub(work);
        for other in common {
            if sample.len() == problem.degrees[element] as usize {
                demands[other as usize] = 0;
            } else if guess_counts[other as usize] < GUESSES {
                guess_counts[other as usize] += 1;
                guesses[element].push(other);
            }
        }
    }

    for implied in &mut guesses {
        implied.retain(|&other| demands[other as usize] > 0);
    }
    refute_guesses(problem, &mut guesses);
    for &implied in guesses.iter().flatten() {
        demands[implied as usize] = 0;
    }
}

/// The first few sets of each element in demand.
fn sample_holders(problem: &Problem, demands: &[u32]) -> Vec<Vec<u32>> {
    let mut samples = vec![Vec::new(); demands.len()];
    let mut wanted: Vec<bool> = demands.iter().map(|&demand| demand > 0).collect();
    for (set, elements) in problem.sets().enumerate() {
        for &element in elements {
            if wanted[element as usize] {
                let sample = &mut samples[element as usize];
                sample.push(set as u32);
                wanted[element as usize] = sample.len() < SAMPLED_SETS;
            }
        }
    }
    samples
}

/// Keeps in `guesses[f]` only the elements that every set with `f` holds.
fn refute_guesses(problem: &Problem, guesses: &mut [Vec<u32>]) {
    let mut has_guess: Vec<bool> = guesses.iter().map(|implied| !implied.is_empty()).collect();
    if !has_guess.contains(&true) {
        return;
    }
    let mut last_holder = vec![usize::MAX; guesses.len()];
    let mut guessers = vec![0; guesses.len() + 1];
    for (set, elements) in problem.sets().enumerate() {
        let mut count = 0;
        for &element in elements {
            last_holder[element as usize] = set;
            guessers[count] = element as usize;
            count += usize::from(has_guess[element as usize]);
        }
        for &element in &guessers[..count] {
            guesses[element].retain(|&other| last_holder[other as usize] == set);
            has_guess[element] = !guesses[element].is_empty();
        }
    }
}

/// What the search for replaceable sets knows of a set without reading it. The order puts possible replacements first
/// and equal sets side by side, the cheapest and then the earliest in front.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Summary {
    size: Reverse<u32>,
    hash: u64,
    cost: u64,
    set: u32,
    /// One bit for each element: a subset has no bit that its superset lacks.
    signature: u64,
    rarest: u32,
    /// Where an element is demanded twice, a set and its superset may both be needed.
    replaceable: bool,
}

impl Summary {
    fn of(problem: &Problem, set: u32) -> Summary {
        let elements = problem.set(set as usize);
        let mut hash = 0u64;
        let mut signature = 0;
        let mut rarest = (u32::MAX, 0);
        let mut replaceable = true;
        for &element in elements {
            let mixed = (u64::from(element) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            hash = hash.rotate_left(23) ^ mixed;
            signature |= 1 << (mixed >> 58);
            rarest = rarest.min((problem.degrees[element as usize], element));
            replaceable &= problem.demands[element as usize] == 1;
        }
        let size = Reverse(elements.len() as u32);
        let cost = problem.costs[set as usize];
        Summary { size, hash, cost, set, signature, rarest: rarest.1, replaceable }
    }
}

/// The sets, in rising order, for which no superset of at most the same cost was found. No set may be empty.
///
/// A set is compared with its equal and with the largest surviving sets that hold its rarest element.
pub(crate) fn undominated_sets(problem: &Problem) -> Vec<u32> {
    let mut summaries: Vec<Summary> =
        problem.set_ids().into_par_iter().with_min_len(4096).map(|set| Summary::of(problem, set)).collect();
    summaries.par_sort_unstable();
    let most_rivals = (SPARE_WORK / summaries.len().max(problem.element_count()).max(1)).max(FEWEST_RIVALS);
    let mut rivals: Vec<Vec<(u64, u32)>> = vec![Vec::new(); problem.element_count()];
    // An element that is no set's rarest is never looked up.
    let mut has_room = vec![false; problem.element_count()];
    for summary in summaries.iter().filter(|summary| summary.replaceable) {
        has_room[summary.rarest as usize] = true;
    }

    let mut kept = Vec::new();
    for (position, summary) in summaries.iter().enumerate() {
        let elements = problem.set(summary.set as usize);
        let has_equal = || {
            let before = summaries[..position].last();
            before.is_some_and(|before| before.hash == summary.hash && problem.set(before.set as usize) == elements)
        };
        let replaces = |&(signature, rival): &(u64, u32)| {
            summary.signature & !signature == 0
                && problem.costs[rival as usize] <= summary.cost
                && elements.iter().all(|element| problem.set(rival as usize).binary_search(element).is_ok())
        };
        if summary.replaceable && (has_equal() || rivals[summary.rarest as usize].iter().any(replaces)) {
            continue;
        }
        kept.push(summary.set);
        for &element in elements {
            if has_room[element as usize] {
                rivals[element as usize].push((summary.signature, summary.set));
                has_room[element as usize] = rivals[element as usize].len() < most_rivals;
            }
        }
    }
    kept.sort_unstable();
    kept
}
