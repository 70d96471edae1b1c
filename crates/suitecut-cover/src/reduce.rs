//! Shrinks a problem without changing its optimum, and splits it into independent parts.
//!
//! The rules are the classic ones (Garfinkel and Nemhauser, *Integer Programming*, 1972). Invariant: the forced sets
//! and an optimal cover of what is left make an optimal cover. The cost is a bounded number of passes over the matrix.

use crate::dominance::{clear_implied_elements, undominated_sets};
use crate::effort::Stop;
use crate::problem::{ABSENT, Problem, Subproblem};

/// Rounds go on while each removes this share of the entries, which bounds their total cost...
const WORTHWHILE_SHRINKAGE: f64 = 0.15;
/// ...or, on small problems, until this many entries have been visited.
const SPARE_WORK: usize = 500_000;

/// A set that every cover of the remaining problem needs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Forced {
    pub(crate) set: u32,
    /// An element whose demand cannot be met without the set.
    pub(crate) witness: u32,
}

#[derive(Debug)]
pub(crate) struct Reduced {
    /// In the order in which they were found.
    pub(crate) forced: Vec<Forced>,
    pub(crate) rest: Subproblem,
}

impl Reduced {
    pub(crate) fn forced_sets(&self) -> Vec<u32> {
        self.forced.iter().map(|forced| forced.set).collect()
    }
}

/// Applies the rules in rounds until they stop paying. The problem must be feasible.
pub(crate) fn reduce(problem: &Problem, stop: Stop) -> Reduced {
    let Reduced { mut forced, mut rest } = force_and_imply(problem);
    let mut work = 0;
    while rest.problem.entries > 0 && !stop.is_due() {
        let entries = rest.problem.entries;
        let kept = undominated_sets(&rest.problem);
        if kept.len() < rest.problem.set_count() {
            rest = rest.problem.restrict(kept, &rest.problem.demands).within(&rest);
        }
        let next = force_and_imply(&rest.problem);
        forced.extend(next.forced.iter().map(|forced| Forced {
            set: rest.sets[forced.set as usize],
            witness: rest.elements[forced.witness as usize],
        }));
        rest = next.rest.within(&rest);

        work += entries;
        let shrinkage = 1.0 - rest.problem.entries as f64 / entries as f64;
        if shrinkage == 0.0 || (shrinkage < WORTHWHILE_SHRINKAGE && work > SPARE_WORK) {
            break;
        }
    }
    Reduced { forced, rest }
}

/// Takes the sets of each element that has none to spare, and drops the elements then covered or implied.
fn force_and_imply(problem: &Problem) -> Reduced {
    let is_tight: Vec<bool> = problem.demands.iter().zip(&problem.degrees).map(|(need, have)| need == have).collect();
    let any_tight = is_tight.contains(&true);
    let mut forced = Vec::new();
    let mut open = Vec::new();
    for set in problem.set_ids() {
        let elements = if any_tight { problem.set(set as usize) } else { &[] };
        match elements.iter().find(|&&element| is_tight[element as usize]) {
            Some(&witness) => forced.push(Forced { set, witness }),
            None => open.push(set),
        }
    }
    let mut demands = problem.demands_after(&forced.iter().map(|forced| forced.set).collect::<Vec<_>>());
    // An implication that holds among all sets also holds among the open ones.
    clear_implied_elements(problem, &mut demands);
    Reduced { forced, rest: problem.restrict(open, &demands) }
}

/// Splits a problem into parts that share no element.
pub(crate) fn components(whole: Subproblem) -> Vec<Subproblem> {
    let problem = &whole.problem;
    let mut parents: Vec<u32> = (0..problem.element_count() as u32).collect();
    let mut count = parents.len();
    for elements in problem.sets() {
        let first = root(&mut parents, elements[0]);
        for &element in &elements[1..] {
            let other = root(&mut parents, element);
            count -= usize::from(other != first);
            parents[other as usize] = first;
        }
        if count == 1 {
            break;
        }
    }
    if count == 1 {
        return vec![whole];
    }

    let mut part_of_root = vec![ABSENT; parents.len()];
    let mut parts: Vec<(Vec<u32>, Vec<u32>)> = Vec::new();
    let mut renumbered = Vec::with_capacity(parents.len());
    for element in 0..parents.len() as u32 {
        let part = &mut part_of_root[root(&mut parents, element) as usize];
        if *part == ABSENT {
            *part = parts.len() as u32;
            parts.push(Default::default());
        }
        let (_, elements) = &mut parts[*part as usize];
        renumbered.push(elements.len() as u32);
        elements.push(element);
    }
    for (set, elements) in problem.sets().enumerate() {
        parts[part_of_root[root(&mut parents, elements[0]) as usize] as usize].0.push(set as u32);
    }
    let cut = |(sets, elements)| problem.cut(sets, elements, &renumbered, &problem.demands).within(&whole);
    parts.into_iter().map(cut).collect()
}

/// Union-find with path halving.
fn root(parents: &mut [u32], mut element: u32) -> u32 {
    while parents[element as usize] != element {
        parents[element as usize] = parents[parents[element as usize] as usize];
        element = parents[element as usize];
    }
    element
}
