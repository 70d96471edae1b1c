//! The problem, and smaller problems cut from it.

use rayon::prelude::*;

use crate::lists::Lists;

/// The highest cost of one set. It keeps every exact sum inside 128 bits.
pub const MAX_COST: u64 = 1 << 40;

/// Why sets, costs and demands do not make a problem.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ProblemError {
    /// The sets and the costs differ in number.
    #[error("{sets} sets have {costs} costs")]
    CostCount {
        /// The number of sets.
        sets: usize,
        /// The number of costs.
        costs: usize,
    },
    /// The cost of this set is 0 or above [`MAX_COST`].
    #[error("the cost of set {0} is not between 1 and {MAX_COST}")]
    Cost(usize),
    /// The elements of this set do not rise strictly, or one has no demand listed.
    #[error("the elements of set {0} are out of order or out of range")]
    Elements(usize),
}

#[derive(Clone, Debug)]
enum Sets<'a> {
    Borrowed(Vec<&'a [u32]>),
    Packed(Lists),
}

/// Choose sets, each at most once, so that every element lies in as many as it demands, at the least cost.
#[derive(Clone, Debug)]
pub struct Problem<'a> {
    sets: Sets<'a>,
    pub(crate) costs: Vec<u64>,
    pub(crate) demands: Vec<u32>,
    /// How many sets hold each element.
    pub(crate) degrees: Vec<u32>,
    /// The sum of the sets' sizes: what one pass over the problem costs.
    pub(crate) entries: usize,
}

impl<'a> Problem<'a> {
    /// Borrows `sets`, each a strictly rising list of indices into `demands`.
    ///
    /// A demand above the number of sets that hold the element is lowered to that number, so a cover always exists.
    pub fn new(sets: Vec<&'a [u32]>, costs: Vec<u64>, mut demands: Vec<u32>) -> Result<Self, ProblemError> {
        if sets.len() != costs.len() {
            return Err(ProblemError::CostCount { sets: sets.len(), costs: costs.len() });
        }
        if let Some(set) = costs.iter().position(|cost| !(1..=MAX_COST).contains(cost)) {
            return Err(ProblemError::Cost(set));
        }
        let malformed = |set: &&[u32]| {
            // No early exit, so that the comparison is vectorised.
            let rising = set.windows(2).fold(true, |rising, pair| rising & (pair[0] < pair[1]));
            !rising || set.last().is_some_and(|&last| last as usize >= demands.len())
        };
        if let Some(set) = sets.par_iter().position_first(malformed) {
            return Err(ProblemError::Elements(set));
        }
        let degrees = count_degrees(sets.iter().copied(), demands.len());
        for (demand, &degree) in demands.iter_mut().zip(&degrees) {
            *demand = degree.min(*demand);
        }
        let entries = sets.iter().map(|set| set.len()).sum();
        Ok(Problem { sets: Sets::Borrowed(sets), costs, demands, degrees, entries })
    }

    pub(crate) fn set_count(&self) -> usize {
        self.costs.len()
    }

    /// The elements of one set.
    #[inline]
    pub(crate) fn set(&self, set: usize) -> &[u32] {
        match &self.sets {
            Sets::Borrowed(sets) => sets[set],
            Sets::Packed(sets) => sets.get(set),
        }
    }

    /// How often each element must be covered, after any lowering.
    pub fn demands(&self) -> &[u32] {
        &self.demands
    }

    /// The total cost of some sets.
    pub(crate) fn cost_of(&self, sets: &[u32]) -> u64 {
        sets.iter().map(|&set| self.costs[set as usize]).sum()
    }

    pub(crate) fn element_count(&self) -> usize {
        self.demands.len()
    }

    pub(crate) fn sets(&self) -> impl Iterator<Item = &[u32]> + Clone {
        (0..self.set_count()).map(|set| self.set(set))
    }

    pub(crate) fn set_ids(&self) -> std::ops::Range<u32> {
        0..self.set_count() as u32
    }

    /// For each element, the sets that hold it.
    pub(crate) fn holders(&self) -> Lists {
        Lists::transposed(self.sets(), self.element_count())
    }

    /// Whether the sets can meet the demands. Only a problem cut from another can fail this.
    pub(crate) fn is_feasible(&self) -> bool {
        self.demands.iter().zip(&self.degrees).all(|(demand, degree)| demand <= degree)
    }

    /// The greatest common divisor of the costs: two covers differ in cost by a multiple of it.
    pub(crate) fn cost_step(&self) -> u64 {
        let gcd = |mut a: u64, &(mut b): &u64| {
            while a != 0 {
                (a, b) = (b % a, a);
            }
            b
        };
        self.costs.iter().fold(0, gcd).max(1)
    }

    /// The demands that are left once `taken` is chosen.
    pub(crate) fn demands_after(&self, taken: &[u32]) -> Vec<u32> {
        let mut demands = self.demands.clone();
        for &element in taken.iter().flat_map(|&set| self.set(set as usize)) {
            demands[element as usize] = demands[element as usize].saturating_sub(1);
        }
        demands
    }

    /// The problem of meeting `demands` with `sets` alone, less the elements and sets that then play no part.
    pub(crate) fn restrict(&self, sets: impl IntoIterator<Item = u32>, demands: &[u32]) -> Subproblem {
        let elements: Vec<u32> = (0..demands.len() as u32).filter(|&element| demands[element as usize] > 0).collect();
        let mut renumbered = vec![ABSENT; demands.len()];
        for (new, &old) in elements.iter().enumerate() {
            renumbered[old as usize] = new as u32;
        }
        self.cut(sets, elements, &renumbered, demands)
    }

    /// What is left to decide once `taken` is chosen and the sets for which `allowed` fails are ruled out.
    pub(crate) fn remainder(&self, taken: &[u32], allowed: impl Fn(usize) -> bool) -> Subproblem {
        let is_taken = flags(self.set_count(), taken);
        let open = self.set_ids().filter(|&set| !is_taken[set as usize] && allowed(set as usize));
        self.restrict(open, &self.demands_after(taken))
    }

    /// Copies `sets` with their elements renumbered. `elements` is the inverse of `renumbered`.
    pub(crate) fn cut(
        &self,
        sets: impl IntoIterator<Item = u32>,
        elements: Vec<u32>,
        renumbered: &[u32],
        demands: &[u32],
    ) -> Subproblem {
        let mut lists = Lists::new();
        let mut kept = Vec::new();
        let mut entries = 0;
        let mut buffer = vec![0; elements.len() + 1];
        let first = elements.first().copied().unwrap_or(ABSENT);
        for set in sets {
            // Whether an element stays is unpredictable, so write always and advance without a branch.
            let mut size = 0;
            let all = self.set(set as usize);
            for &element in &all[all.partition_point(|&element| element < first)..] {
                let new = renumbered[element as usize];
                buffer[size] = new;
                size += usize::from(new != ABSENT);
            }
            if size > 0 {
                lists.push(&buffer[..size]);
                kept.push(set);
                entries += size;
            }
        }
        let problem = Problem {
            degrees: count_degrees((0..kept.len()).map(|set| lists.get(set)), elements.len()),
            sets: Sets::Packed(lists),
            costs: pick(&self.costs, &kept),
            demands: pick(demands, &elements),
            entries,
        };
        Subproblem { problem, sets: kept, elements }
    }
}

/// Stands for an id that has no counterpart.
pub(crate) const ABSENT: u32 = u32::MAX;

/// A problem cut from a parent, with the parent's id for each of its sets and elements.
#[derive(Clone, Debug)]
pub(crate) struct Subproblem {
    pub(crate) problem: Problem<'static>,
    pub(crate) sets: Vec<u32>,
    pub(crate) elements: Vec<u32>,
}

impl Subproblem {
    /// Makes the ids refer to the problem from which `parent` was cut.
    pub(crate) fn within(self, parent: &Subproblem) -> Subproblem {
        Subproblem { sets: pick(&parent.sets, &self.sets), elements: pick(&parent.elements, &self.elements), ..self }
    }

    /// The parent's ids of some of this problem's sets.
    pub(crate) fn lift(&self, sets: &[u32]) -> Vec<u32> {
        pick(&self.sets, sets)
    }

    /// This problem's ids of those of the parent's sets that it has. Its sets must be in the parent's order.
    pub(crate) fn lower(&self, sets: &[u32]) -> Vec<u32> {
        sets.iter().filter_map(|set| self.sets.binary_search(set).ok()).map(|set| set as u32).collect()
    }
}

/// The values at `ids`.
pub(crate) fn pick<T: Copy>(values: &[T], ids: &[u32]) -> Vec<T> {
    ids.iter().map(|&id| values[id as usize]).collect()
}

/// `len` flags, of which those at `ids` are set.
pub(crate) fn flags(len: usize, ids: &[u32]) -> Vec<bool> {
    let mut flags = vec![false; len];
    for &id in ids {
        flags[id as usize] = true;
    }
    flags
}

pub(crate) fn count_degrees<'a>(sets: impl Iterator<Item = &'a [u32]>, elements: usize) -> Vec<u32> {
    let mut degrees = vec![0; elements];
    sets.flatten().for_each(|&element| degrees[element as usize] += 1);
    degrees
}
