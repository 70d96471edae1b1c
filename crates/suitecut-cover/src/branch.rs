//! Branch and bound, depth first, which can be paused and resumed.
//!
//! A node is reduced, bounded by its relaxation, stripped of the sets that its reduced costs decide, and split on one
//! set. Invariant: if a cover cheaper than the best known exists, an open node holds one of the least cost.

use std::sync::Arc;

use crate::dual::Dual;
use crate::effort::Effort;
use crate::greedy;
use crate::pricing::relax;
use crate::problem::{Problem, Subproblem};
use crate::reduce::reduce;
use crate::relaxation::Relaxation;

const ITERATIONS_PER_NODE: usize = 100;
/// The tree stops growing when its open nodes hold this many entries.
const MOST_STORED_ENTRIES: usize = 40_000_000;

/// A state of the search that both children of a node share.
#[derive(Debug)]
struct Frame {
    /// The undecided sets, with ids that refer to the tree's problem.
    rest: Subproblem,
    relaxation: Relaxation,
    taken: Vec<u32>,
    /// What is proven of each set of `rest`: in every cover worth finding, or in none.
    verdicts: Vec<Option<bool>>,
}

#[derive(Debug)]
struct Node {
    frame: Arc<Frame>,
    /// The set of the frame on which this node was split from its sibling, and whether it is taken.
    decision: Option<(usize, bool)>,
    /// No cover in this node costs less.
    bound: u64,
}

#[derive(Debug)]
pub(crate) struct Tree {
    open: Vec<Node>,
    step: u64,
}

impl Tree {
    /// A tree of the covers that cost less than `best_cost`, which must exceed the bound of `dual`.
    pub(crate) fn new(problem: &Problem, relaxation: &Relaxation, dual: &Dual, best_cost: u64) -> Self {
        let step = problem.cost_step();
        let verdicts: Vec<_> =
            (0..problem.set_count()).map(|set| dual.verdict(problem, set, best_cost - step)).collect();
        let taken: Vec<u32> = problem.set_ids().filter(|&set| verdicts[set as usize] == Some(true)).collect();
        let rest = problem.remainder(&taken, |set| verdicts[set].is_none());
        let frame = Frame { relaxation: relaxation.lower(&rest), taken, verdicts: vec![None; rest.sets.len()], rest };
        Tree { open: vec![Node { frame: Arc::new(frame), decision: None, bound: dual.bound(step) }], step }
    }

    /// The least cost of any cover, given the best cost known.
    pub(crate) fn bound(&self, best_cost: u64) -> u64 {
        self.open.iter().map(|node| node.bound).fold(best_cost, u64::min)
    }

    /// Works through open nodes, and replaces `best` with any cheaper cover.
    pub(crate) fn explore(&mut self, problem: &Problem, best: &mut Vec<u32>, effort: &mut Effort) {
        while effort.remains()
            && self.open.iter().map(|node| node.frame.rest.problem.entries).sum::<usize>() <= MOST_STORED_ENTRIES
            && let Some(node) = self.open.pop()
        {
            if node.bound < problem.cost_of(best) {
                self.expand(problem, &node, best, effort);
            }
        }
    }

    fn expand(&mut self, problem: &Problem, node: &Node, best: &mut Vec<u32>, effort: &mut Effort) {
        effort.spend(20 * node.frame.rest.problem.entries + 5_000);
        let Some(mut frame) = node.enter(effort) else { return };
        let rest = &frame.rest.problem;
        let spent = problem.cost_of(&frame.taken);
        let Some(allowed) = problem.cost_of(best).checked_sub(spent + self.step) else { return };
        if rest.element_count() > 0 {
            relax(rest, &mut frame.relaxation, ITERATIONS_PER_NODE, allowed as f64 + 1e-3, effort);
        }
        let dual = Dual::from_prices(rest, &frame.relaxation.prices);
        let bound = node.bound.max(spent + dual.bound(rest.cost_step()));
        if bound >= problem.cost_of(best) {
            return;
        }

        let completion = greedy::guided(rest, &frame.relaxation);
        if rest.cost_of(&completion) <= allowed {
            *best = greedy::prune(problem, [frame.taken.clone(), frame.rest.lift(&completion)].concat());
        }
        if bound >= problem.cost_of(best) {
            return;
        }

        let allowed = problem.cost_of(best) - spent - self.step;
        frame.verdicts = (0..rest.set_count()).map(|set| dual.verdict(rest, set, allowed)).collect();
        let decisions = match frame.most_doubtful_set() {
            Some(set) => vec![Some((set, false)), Some((set, true))],
            None => vec![None],
        };
        let frame = Arc::new(frame);
        self.open.extend(decisions.into_iter().map(|decision| Node { frame: Arc::clone(&frame), decision, bound }));
    }
}

impl Node {
    /// Applies the frame's verdicts and this node's decision, then reduces. `None` if no cover is left.
    fn enter(&self, effort: &Effort) -> Option<Frame> {
        let Frame { rest, relaxation, taken, verdicts } = &*self.frame;
        let verdict = |set: usize| self.decision.filter(|decision| decision.0 == set).map(|d| d.1).or(verdicts[set]);
        let mut decided: Vec<u32> = rest.problem.set_ids().filter(|&set| verdict(set as usize) == Some(true)).collect();
        let open = rest.problem.remainder(&decided, |set| verdict(set).is_none());
        if !open.problem.is_feasible() {
            return None;
        }
        let reduced = reduce(&open.problem, effort.stop);
        decided.extend(open.lift(&reduced.forced_sets()));
        let next = reduced.rest.within(&open);
        Some(Frame {
            relaxation: relaxation.lower(&next),
            taken: [taken.clone(), rest.lift(&decided)].concat(),
            verdicts: Vec::new(),
            rest: next.within(rest),
        })
    }
}

impl Frame {
    /// The undecided set whose share is furthest from whole, weighed by its cost.
    fn most_doubtful_set(&self) -> Option<usize> {
        let doubt = |set: usize| {
            let share = self.relaxation.shares[set];
            (share * (1.001 - share) * self.rest.problem.costs[set] as f64).to_bits()
        };
        (0..self.verdicts.len()).filter(|&set| self.verdicts[set].is_none()).max_by_key(|&set| doubt(set))
    }
}
