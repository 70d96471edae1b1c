//! The bookkeeping of a local search: what each set would gain if added, or lose if removed, by element weights.
//!
//! A move costs about the number of sets that share an element with the one moved.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fastrand::Rng;

use crate::lists::Lists;
use crate::problem::{ABSENT, Problem};

/// What a step costs beside the entries that it visits.
const WORK_PER_STEP: usize = 200;

/// A selected set's loss per cost, the step at which it was added, and the set.
type Removal = (u32, u64, u32);

pub(crate) struct Selection<'a> {
    problem: &'a Problem<'a>,
    holders: Lists,
    pub(crate) sets: Vec<u32>,
    pub(crate) cost: u64,
    /// The weight of the uncovered elements.
    pub(crate) missing: u64,
    step: u64,
    work: usize,

    /// For each set: its position in `sets`, or `ABSENT`.
    positions: Vec<u32>,
    /// For each set: the weight of its elements that are uncovered.
    gains: Vec<u64>,
    /// For each selected set: the weight of its elements that have no set to spare.
    losses: Vec<u64>,
    moved_at: Vec<u64>,
    inverse_costs: Vec<f32>,

    /// For each element: the selected sets that hold it.
    selected_holders: Vec<Vec<u32>>,
    weights: Vec<u64>,
    uncovered: Vec<u32>,
    uncovered_positions: Vec<u32>,

    /// Holds a current entry for each selected set that is not in `touched`, among outdated ones.
    removals: BinaryHeap<Reverse<Removal>>,
    touched: Vec<u32>,
    is_touched: Vec<bool>,
}

impl<'a> Selection<'a> {
    pub(crate) fn new(problem: &'a Problem<'a>, start: &[u32], weights: Vec<u64>) -> Self {
        let sets = problem.set_count();
        let elements = problem.element_count();
        let mut selection = Selection {
            problem,
            holders: problem.holders(),
            sets: Vec::new(),
            missing: weights.iter().sum(),
            cost: 0,
            step: 0,
            work: 0,
            positions: vec![ABSENT; sets],
            gains: problem.sets().map(|set| set.iter().map(|&element| weights[element as usize]).sum()).collect(),
            losses: vec![0; sets],
            moved_at: vec![0; sets],
            inverse_costs: problem.costs.iter().map(|&cost| 1.0 / cost as f32).collect(),
            selected_holders: vec![Vec::new(); elements],
            weights,
            uncovered: (0..elements as u32).collect(),
            uncovered_positions: (0..elements as u32).collect(),
            removals: BinaryHeap::new(),
            touched: Vec::new(),
            is_touched: vec![false; sets],
        };
        start.iter().for_each(|&set| selection.add(set));
        selection
    }

    /// One step: adds the best set for one of `samples` uncovered elements, then removes the sets that are missed
    /// least until the cost is at most `limit` and none is idle. Returns the work done.
    pub(crate) fn exchange(&mut self, samples: usize, limit: u64, rng: &mut Rng) -> usize {
        self.step += 1;
        let added = self.best_addition(samples, rng);
        if added != ABSENT {
            self.add(added);
        }
        while let Some(set) = self.least_missed(added)
            && (self.cost > limit || self.losses[set as usize] == 0)
        {
            self.remove(set);
        }
        self.touch(added);
        std::mem::take(&mut self.work) + WORK_PER_STEP
    }

    /// The unselected holder that gains most per cost. One just removed comes last, the oldest first.
    fn best_addition(&mut self, samples: usize, rng: &mut Rng) -> u32 {
        let tenure = rng.u64(2..5);
        let merit = |set: u32| {
            let set = set as usize;
            let is_rested = self.moved_at[set] == 0 || self.moved_at[set] + tenure <= self.step;
            let ratio = if is_rested { self.gains[set] as f32 * self.inverse_costs[set] } else { 0.0 };
            (ratio.to_bits(), Reverse(self.moved_at[set]))
        };
        let elements = (0..samples).filter_map(|_| rng.choice(&self.uncovered));
        let holders = elements.flat_map(|&element| {
            let holders = self.holders.get(element as usize);
            self.work += 2 * holders.len();
            holders.iter().copied()
        });
        holders.filter(|&set| self.positions[set as usize] == ABSENT).max_by_key(|&set| merit(set)).unwrap_or(ABSENT)
    }

    /// The selected set, other than `spared`, that loses least per cost. `spared` must be touched afterwards.
    fn least_missed(&mut self, spared: u32) -> Option<u32> {
        if self.removals.len() > 4 * self.sets.len() + 64 {
            self.removals = self.sets.iter().map(|&set| Reverse(self.removal(set))).collect();
        }
        while let Some(set) = self.touched.pop() {
            self.is_touched[set as usize] = false;
            self.removals.push(Reverse(self.removal(set)));
            self.work += 20;
        }
        while let Some(&Reverse(entry)) = self.removals.peek() {
            let set = entry.2;
            if set != spared && self.positions[set as usize] != ABSENT && entry == self.removal(set) {
                return Some(set);
            }
            self.removals.pop();
        }
        None
    }

    fn removal(&self, set: u32) -> Removal {
        let ratio = self.losses[set as usize] as f32 * self.inverse_costs[set as usize];
        (ratio.to_bits(), self.moved_at[set as usize], set)
    }

    fn touch(&mut self, set: u32) {
        if set != ABSENT && !std::mem::replace(&mut self.is_touched[set as usize], true) {
            self.touched.push(set);
        }
    }

    fn add(&mut self, set: u32) {
        self.positions[set as usize] = self.sets.len() as u32;
        self.sets.push(set);
        self.cost += self.problem.costs[set as usize];
        self.moved_at[set as usize] = self.step;
        self.losses[set as usize] = self.gains[set as usize];
        self.touch(set);
        self.work += 4 * self.problem.set(set as usize).len();
        for &element in self.problem.set(set as usize) {
            let element = element as usize;
            let count = self.selected_holders[element].len();
            let demand = self.problem.demands[element] as usize;
            if count + 1 == demand {
                self.change_gains(element, self.weights[element].wrapping_neg());
                self.missing -= self.weights[element];
                take_out(&mut self.uncovered, &mut self.uncovered_positions, element as u32);
            } else if count == demand {
                self.change_losses(element, self.weights[element].wrapping_neg());
            }
            self.selected_holders[element].push(set);
        }
    }

    fn remove(&mut self, set: u32) {
        take_out(&mut self.sets, &mut self.positions, set);
        self.cost -= self.problem.costs[set as usize];
        self.moved_at[set as usize] = self.step;
        self.work += 4 * self.problem.set(set as usize).len();
        for &element in self.problem.set(set as usize) {
            let element = element as usize;
            let holders = &mut self.selected_holders[element];
            if let Some(position) = holders.iter().position(|&holder| holder == set) {
                holders.swap_remove(position);
            }
            let count = holders.len();
            let demand = self.problem.demands[element] as usize;
            if count + 1 == demand {
                self.change_gains(element, self.weights[element]);
                self.uncovered_positions[element] = self.uncovered.len() as u32;
                self.uncovered.push(element as u32);
                self.missing += self.weights[element];
            } else if count == demand {
                self.change_losses(element, self.weights[element]);
            }
        }
    }

    pub(crate) fn raise_weights(&mut self, increments: &[u64]) {
        for position in 0..self.uncovered.len() {
            let element = self.uncovered[position] as usize;
            self.weights[element] += increments[element];
            self.missing += increments[element];
            self.change_gains(element, increments[element]);
            self.change_losses(element, increments[element]);
        }
    }

    /// `change` is in two's complement, as in `change_losses`.
    fn change_gains(&mut self, element: usize, change: u64) {
        let holders = self.holders.get(element);
        self.work += holders.len();
        for &set in holders {
            self.gains[set as usize] = self.gains[set as usize].wrapping_add(change);
        }
    }

    fn change_losses(&mut self, element: usize, change: u64) {
        for position in 0..self.selected_holders[element].len() {
            let set = self.selected_holders[element][position];
            self.losses[set as usize] = self.losses[set as usize].wrapping_add(change);
            self.touch(set);
        }
    }
}

/// Removes `item` from an unordered list in which `positions` finds each item.
fn take_out(items: &mut Vec<u32>, positions: &mut [u32], item: u32) {
    let position = std::mem::replace(&mut positions[item as usize], ABSENT);
    items.swap_remove(position as usize);
    if let Some(&moved) = items.get(position as usize) {
        positions[moved as usize] = position;
    }
}
