//! The search on one independent part of a reduced problem, in rounds of growing effort.

use fastrand::Rng;

use crate::branch::Tree;
use crate::dual::Dual;
use crate::effort::{Effort, Stop};
use crate::pricing::{core, relax};
use crate::problem::Subproblem;
use crate::relaxation::Relaxation;
use crate::{dive, greedy, local_search};

/// The iterations of the relaxation behind the first cover and bound.
const FIRST_ITERATIONS: usize = 120;
const ITERATIONS_PER_ROUND: usize = 300;
/// The local search's work on the first cover, in passes over its core.
const FIRST_PASSES: usize = 50;
const PASSES_PER_ROUND: usize = 500;
const MOST_WORK_PER_ROUND: usize = 100_000_000;
/// The breadths of the cores: the local search pays for each set at every step, while a dive prices them.
const NARROW: u32 = 4;
const WIDE: u32 = 20;
/// Rounds double in effort this many times. After that they only restart the heuristics from other points.
const DOUBLINGS: u32 = 5;

#[derive(Debug)]
pub(crate) struct Part {
    pub(crate) sub: Subproblem,
    /// The cheapest cover found.
    pub(crate) best: Vec<u32>,
    /// The best multipliers found.
    pub(crate) dual: Dual,
    /// No cover costs less: the bound of `dual`, or more by branching.
    pub(crate) bound: u64,
    relaxation: Relaxation,
    is_relaxed: bool,
    tree: Option<Tree>,
    rng: Rng,
}

impl Part {
    /// Finds a first cover and bound, at the cost of a fixed number of passes. `start` need not be a cover.
    pub(crate) fn new(sub: Subproblem, start: &[u32], stop: Stop) -> Self {
        let problem = &sub.problem;
        let mut relaxation = Relaxation::new(problem);
        let dual = Dual::from_prices(problem, &relaxation.prices);
        let is_relaxed = relax(problem, &mut relaxation, FIRST_ITERATIONS, f64::INFINITY, &mut stop.allow(usize::MAX));
        let core = core(problem, &relaxation, NARROW, start);
        let best = core.lift(&greedy::complete(&core.problem, &core.lower(start)));
        let guided = core.lift(&greedy::guided(&core.problem, &relaxation.lower(&core)));
        let mut part = Part { sub, best, dual, bound: 0, relaxation, is_relaxed, tree: None, rng: Rng::with_seed(1) };
        part.offer(guided);
        part.raise_bound();
        let mut effort = stop.allow(FIRST_PASSES * core.problem.entries);
        let polished = part.polish(&core, &mut Rng::with_seed(0), &mut effort);
        part.offer(polished);
        part
    }

    pub(crate) fn cost(&self) -> u64 {
        self.sub.problem.cost_of(&self.best)
    }

    pub(crate) fn is_solved(&self) -> bool {
        self.bound >= self.cost()
    }

    /// Improves the bound, then runs the local search beside the dives and the tree. The two halves share nothing
    /// until both end, so the result does not depend on whether they had a thread each.
    pub(crate) fn search(&mut self, round: u32, stop: Stop) {
        let growth = 1 << round.min(DOUBLINGS);
        self.refine_relaxation(round, stop);
        if self.is_solved() || stop.is_due() {
            return;
        }
        let narrow = core(&self.sub.problem, &self.relaxation, NARROW + 2 * (round % 3), &self.best);
        let wide = core(&self.sub.problem, &self.relaxation, WIDE, &self.best);
        let work = (PASSES_PER_ROUND * narrow.problem.entries).min(MOST_WORK_PER_ROUND) * growth;
        let mut tree = self.tree.take();
        let mut polish_rng = self.rng.fork();
        let mut dive_rng = self.rng.fork();
        let (polished, branched) = rayon::join(
            || self.polish(&narrow, &mut polish_rng, &mut stop.allow(work)),
            || {
                let dived = self.rebuild(&wide, &mut dive_rng, &mut stop.allow(work / 2));
                self.branch(&mut tree, dived, &mut stop.allow(work / 2))
            },
        );
        self.tree = tree;
        self.offer(polished);
        self.offer(branched);
        if let Some(tree) = &self.tree {
            self.bound = self.bound.max(tree.bound(self.cost()));
        }
    }

    /// Goes on with the relaxation in the early rounds, until it is solved or stops raising the bound.
    fn refine_relaxation(&mut self, round: u32, stop: Stop) {
        if self.is_relaxed || round > DOUBLINGS {
            return;
        }
        let problem = &self.sub.problem;
        let before = self.dual.value;
        let target = (self.cost() - problem.cost_step()) as f64 + 1e-3;
        let solved = relax(problem, &mut self.relaxation, ITERATIONS_PER_ROUND, target, &mut stop.allow(usize::MAX));
        self.raise_bound();
        self.is_relaxed = solved || (round >= 2 && (self.dual.value - before) * 100_000 < before);
    }

    fn polish(&self, core: &Subproblem, rng: &mut Rng, effort: &mut Effort) -> Vec<u32> {
        let prices = &self.relaxation.prices;
        core.lift(&local_search::improve(&core.problem, &core.lower(&self.best), prices, self.bound, rng, effort))
    }

    fn rebuild(&self, core: &Subproblem, rng: &mut Rng, effort: &mut Effort) -> Vec<u32> {
        let relaxation = self.relaxation.lower(core);
        let best = core.lower(&self.best);
        core.lift(&dive::improve(&core.problem, &relaxation, best, self.bound, rng, effort))
    }

    fn branch(&self, tree: &mut Option<Tree>, mut best: Vec<u32>, effort: &mut Effort) -> Vec<u32> {
        let problem = &self.sub.problem;
        let cost = problem.cost_of(&best);
        if cost > self.bound && effort.remains() {
            let tree = tree.get_or_insert_with(|| Tree::new(problem, &self.relaxation, &self.dual, cost));
            tree.explore(problem, &mut best, effort);
        }
        best
    }

    fn offer(&mut self, cover: Vec<u32>) {
        if self.sub.problem.cost_of(&cover) < self.cost() {
            self.best = cover;
        }
    }

    fn raise_bound(&mut self) {
        let dual = Dual::from_prices(&self.sub.problem, &self.relaxation.prices);
        if dual.value > self.dual.value {
            self.dual = dual;
        }
        self.bound = self.bound.max(self.dual.bound(self.sub.problem.cost_step()));
    }
}
