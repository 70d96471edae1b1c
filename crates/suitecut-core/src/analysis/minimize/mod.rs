//! The cheapest suite that meets a goal, with a bound that no suite can beat.

mod budget;
mod certify;
mod coverers;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

pub use budget::Budget;
pub use coverers::Coverers;
use smart_default::SmartDefault;
use suitecut_cover::{Solution, solve};

use super::faults::Faults;
pub use super::goal::{Cost, Goal};
use super::kills::findings;
use super::order::diverse_tests;
use super::set_cover::{SetCover, starting_from};
use crate::matrix::Matrix;
use crate::model::MutantStatus;
use crate::progress::Progress;
use crate::store::{Store, TestId};
use crate::{Criterion, Error, Result};

/// Measured times vary, so a test of the last list gives way only to one that saves more than this share.
const TIME_NOISE: f64 = 0.1;
/// Mutants and `order` each find faults that the other misses, so a list with kills is filled up to this share of the suite.
const FILLED_SHARE: f64 = 0.02;
/// An undecided mutant may need a test that the list lacks. If all are undecided, the list grows by this much of itself,
/// but not beyond that share of the suite.
const GROWTH_IN_DOUBT: f64 = 1.5;
const MOST_SHARE_IN_DOUBT: f64 = 0.2;

#[derive(Debug, Clone, SmartDefault)]
pub struct Options {
    pub goal: Goal,
    /// By default the budget's unit, or else [`Cost::natural`].
    pub cost: Option<Cost>,
    /// Spend up to this many times the cover's cost, on the tests that `order` would put next.
    pub margin: Option<f64>,
    pub budget: Option<Budget>,
    /// Without a margin or a budget, a list that keeps kills gets more tests by the rule of `order`.
    #[default(true)]
    pub fills_up: bool,
    /// The last list, whose tests are preferred.
    pub previous: Vec<TestId>,
    /// For the search beyond the first cover and bound.
    #[default(Duration::from_secs(10))]
    pub time_limit: Duration,
    /// A limit on the search that, unlike time, gives the same answer on any machine.
    pub rounds: Option<u32>,
}

/// All costs are in `unit`, and include the tests that must be kept.
#[derive(Debug, Clone)]
pub struct Minimized {
    /// Rising.
    pub kept: Vec<TestId>,
    pub unit: Cost,
    pub cost: u64,
    /// The cost of the cheapest list found that meets the goal.
    pub cover_cost: u64,
    /// No list that meets the goal costs less.
    pub lower_bound: u64,
    /// How many of the kept tests were added beyond the cover.
    pub extra: usize,
    /// Set if the budget was too small for the cover.
    pub shortfall: Option<Shortfall>,
    /// Each may need a test that the list lacks.
    pub undecided_mutants: usize,
    /// With [`Goal::keep_faults`], the faults that the kept tests do not detect.
    pub lost_faults: Vec<String>,
    proof: suitecut_cover::Certificate,
}

#[derive(Debug, Clone, Copy)]
pub struct Shortfall {
    /// Whether it is proven that no list within the budget covers more.
    pub is_best: bool,
}

impl Minimized {
    /// Whether the kept tests meet the goal, and no cheaper list does.
    pub fn is_optimal(&self) -> bool {
        self.shortfall.is_none() && self.cost == self.lower_bound
    }
}

/// An interrupt is no error: it ends the search early, with the best list so far.
pub fn minimize(store: &Store, matrix: &Matrix, options: &Options, progress: &dyn Progress) -> Result<Minimized> {
    let Options { goal, budget, .. } = options;
    if let Some(&test) = goal.keep.iter().find(|test| goal.exclude.contains(test)) {
        return Err(Error::new(format!("the test `{}` is both kept and excluded", matrix.name(test)))
            .cure("Narrow the pattern, or take the test off the exclude list."));
    }
    let unit = budget::unit(matrix, options.cost, *budget)?;
    let faults = Faults::kept_by(goal, store)?;
    let mut previous = options.previous.clone();
    previous.sort_unstable();
    let set_cover = SetCover::new(matrix, unit, goal, &faults, &previous);
    let required = unit.total(matrix, &set_cover.required);
    let allowance = budget.map_or(Ok(u64::MAX), |budget| budget.beyond(matrix, unit, &set_cover.required))?;

    let run = Run { matrix, set_cover: &set_cover, options, previous: &previous, unit, required, progress };
    let solution = run.cheapest_cover(allowance);
    let (sets, shortfall) = if solution.cost > allowance {
        progress.start("Filling the budget", None);
        let partial =
            budget::fill(matrix, &set_cover, allowance, starting_from(&solution.sets, &|| progress.interrupted()));
        (partial.sets, Some(Shortfall { is_best: partial.is_optimal }))
    } else {
        (run.preferred_cover(&solution, allowance), None)
    };

    let mut kept = [set_cover.required.clone(), set_cover.tests(&sets)].concat();
    let covering = kept.len();
    let spare = match shortfall {
        None => run.margin(&solution).min(allowance).saturating_sub(set_cover.cost_of(&sets)),
        // Coverage comes before depth, which gets what is left.
        Some(_) if goal.depth > 1 => allowance - set_cover.cost_of(&sets),
        Some(_) => 0,
    };
    run.spend(spare, &mut kept);
    let (undecided_mutants, undecided_share) = undecided(store)?;
    if options.fills_up && options.margin.is_none() && budget.is_none() && matrix.criteria().contains(Criterion::Mutant)
    {
        run.fill_up(undecided_share, &mut kept);
    }
    kept.sort_unstable();
    let detections = faults.first_detections(kept.iter().copied());
    let lost_faults = faults.names.iter().zip(detections).filter(|(_, test)| test.is_none());
    Ok(Minimized {
        unit,
        cost: unit.total(matrix, &kept),
        cover_cost: required
            + if shortfall.is_some() { solution.cost } else { solution.cost.min(set_cover.cost_of(&sets)) },
        lower_bound: required + solution.lower_bound,
        extra: kept.len() - covering,
        shortfall,
        undecided_mutants,
        lost_faults: lost_faults.map(|(name, _)| name.clone()).collect(),
        proof: solution.certificate,
        kept,
    })
}

/// How many mutants are undecided, and their share of those that tests may reach.
fn undecided(store: &Store) -> Result<(usize, f64)> {
    let findings = findings(store)?;
    let count = |wanted| findings.iter().filter(|finding| finding.status == wanted).count();
    let undecided = count(MutantStatus::Undecided);
    let reached = undecided + count(MutantStatus::Killed) + count(MutantStatus::Survived);
    Ok((undecided, undecided as f64 / reached.max(1) as f64))
}

struct Run<'a> {
    matrix: &'a Matrix,
    set_cover: &'a SetCover<'a>,
    options: &'a Options,
    /// Rising.
    previous: &'a [TestId],
    unit: Cost,
    /// The cost of the required tests, which the set_cover leaves out.
    required: u64,
    progress: &'a dyn Progress,
}

impl Run<'_> {
    /// The search also ends once no cover can fit the allowance.
    fn cheapest_cover(&self, allowance: u64) -> Solution {
        let deadline = Instant::now().checked_add(self.options.time_limit);
        self.progress.start("Finding a first cover", None);
        let start = self.set_cover.sets_of(self.previous);
        let proven = AtomicU64::new(0);
        let interrupt = || self.progress.interrupted() || proven.load(Ordering::Relaxed) > allowance;
        let observer = |cost: u64, bound: u64| {
            proven.store(bound, Ordering::Relaxed);
            let gap = 100.0 * (cost - bound) as f64 / (self.required + cost).max(1) as f64;
            self.progress.start(&format!("Searching: within {gap:.2} % of the optimum (Ctrl-C keeps this)"), None);
        };
        let mut options = starting_from(&start, &interrupt);
        (options.deadline, options.rounds) = (deadline, self.options.rounds);
        options.observer = Some(&observer);
        solve(&self.set_cover.problem(), &options)
    }

    /// Among the covers about as cheap as `cheapest`, one near the last list; or, under a margin, the widest.
    fn preferred_cover(&self, cheapest: &Solution, allowance: u64) -> Vec<u32> {
        let interrupt = || self.progress.interrupted();
        let options = starting_from(&cheapest.sets, &interrupt);
        let (sets, limit) = if !self.previous.is_empty() {
            // By count, all the discounts of a cover together come to less than one test.
            let discount = if self.unit == Cost::Time { TIME_NOISE } else { 1.0 / (cheapest.sets.len() + 2) as f64 };
            let was_kept = |set: usize| self.previous.binary_search(&self.set_cover.candidates[set]).is_ok();
            (self.set_cover.leaning_cover(|set| if was_kept(set) { discount } else { 0.0 }, options), allowance)
        } else if self.options.margin.is_some() {
            (self.set_cover.widest_cover(options), allowance.min(self.margin(cheapest)))
        } else {
            return cheapest.sets.clone();
        };
        if self.set_cover.cost_of(&sets) <= limit { sets } else { cheapest.sets.clone() }
    }

    /// What the margin allows beyond the required tests.
    fn margin(&self, cheapest: &Solution) -> u64 {
        let times = |factor| budget::whole_part(factor * (self.required + cheapest.cost) as f64);
        self.options.margin.map_or(0, times).saturating_sub(self.required)
    }

    /// The limits hold for the number of tests and for their cost.
    fn fill_up(&self, undecided_share: f64, kept: &mut Vec<TestId>) {
        let all = Vec::from_iter(0..self.matrix.tests().len() as TestId);
        let limit = |unit: Cost| {
            let [list, suite] = [&kept[..], &all].map(|tests| unit.total(self.matrix, tests) as f64);
            let in_doubt = (list * (1.0 + GROWTH_IN_DOUBT * undecided_share)).min(MOST_SHARE_IN_DOUBT * suite);
            budget::whole_part(in_doubt.max(FILLED_SHARE * suite).max(list))
        };
        let (most, spare) = (limit(Cost::Count) as usize, limit(self.unit) - self.unit.total(self.matrix, kept));
        if most > kept.len() {
            self.spend(spare, kept);
            kept.truncate(most);
        }
    }

    /// Adds tests to `kept` by the rule of `order`, those of the last list first.
    fn spend(&self, mut spare: u64, kept: &mut Vec<TestId>) {
        if spare == 0 {
            return;
        }
        let mut is_open = vec![true; self.matrix.tests().len()];
        kept.iter().chain(&self.options.goal.exclude).for_each(|&test| is_open[test as usize] = false);
        let open = (0..is_open.len() as TestId).filter(|&test| is_open[test as usize]);
        let (old, new): (Vec<_>, _) = open.partition(|test| self.previous.binary_search(test).is_ok());
        for tests in [old, new] {
            let added = diverse_tests(self.matrix, kept, &tests, self.unit, spare, self.progress);
            spare -= self.unit.total(self.matrix, &added);
            kept.extend(added);
        }
    }
}
