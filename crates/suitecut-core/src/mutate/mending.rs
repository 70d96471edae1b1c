//! Looks for mutants that make failing tests pass. Their lines are likely to hold the fault.

use std::collections::HashMap;

use globset::GlobSet;

use super::experiment::{Conditions, Experiment};
use super::operators::Set;
use super::population::Population;
use super::question::{Answers, Question};
use super::search::{Suspect, side_by_side};
use super::trial::{TriedTest, Worker};
use crate::Result;
use crate::config::Project;
use crate::model::{Mutant, Outcome};
use crate::progress::Progress;
use crate::site::check_stop;
use crate::store::{Store, TestId};
use crate::switch::MutantId;

/// So many broken tests are enough to estimate the share of all that a mutant breaks.
const MOST_BROKEN: usize = 8;
/// A mutant that mends none of so many tests is given up.
const MOST_IN_VAIN: usize = 6;

pub(crate) struct Patient {
    /// The points of the lines to mutate, likeliest first.
    pub(crate) lines: Vec<u32>,
    /// They failed when they were measured.
    pub(crate) failing: Vec<TestId>,
    /// A sample, in a random order.
    pub(crate) passing: Vec<TestId>,
}

pub(crate) struct Mending {
    pub(crate) mutant: Mutant,
    /// The point of its line.
    pub(crate) line: u32,
    /// The failing tests that pass with it. There is at least one.
    pub(crate) mended: Vec<TestId>,
    /// About this share of the passing tests fails with it.
    pub(crate) broken: f64,
}

pub(crate) fn try_mending(
    project: &Project,
    store: &Store,
    patient: &Patient,
    conditions: &Conditions,
    progress: &dyn Progress,
) -> Result<Vec<Mending>> {
    let population = Population::find(store, &project.root, Set::Choosing, &GlobSet::empty(), progress)?;
    let ranks: HashMap<u32, usize> = patient.lines.iter().copied().zip(0..).collect();
    let rank = |id: MutantId| population.own_points(id).iter().find_map(|point| ranks.get(&point).copied());
    let mut open = Vec::from_iter(population.ids().filter(|&id| rank(id).is_some()));
    open.sort_by_cached_key(|&id| rank(id));
    let question = Question {
        built: open.clone(),
        enough: Some(open.len()),
        open,
        order: [&patient.failing[..], &patient.passing].concat(),
        failing: patient.failing.iter().copied().collect(),
        ..Question::default()
    };
    let folder = "triage-mutants".into();
    let mut mendings = Vec::new();
    let experiment = Experiment { project, store, population: &population, conditions, folder, progress };
    experiment.run_with(&question, |reach, workers| {
        progress.start("Looking for mutants that mend the tests", Some(reach.suspects.len() as u64));
        let effects = side_by_side(&reach.suspects, workers, |worker, suspect| worker.effect_of(suspect))?;
        for (Suspect { id, .. }, effect) in reach.suspects.iter().zip(effects) {
            mendings.extend(effect.zip(rank(*id)).map(|((mended, broken), rank)| Mending {
                mutant: population.mutant(*id).clone(),
                line: patient.lines[rank],
                mended,
                broken: broken / patient.passing.len().max(1) as f64,
            }));
        }
        Ok(Answers::new())
    })?;
    Ok(mendings)
}

impl Worker<'_> {
    /// The tests that a mutant mends, and about how many it breaks. `None` if it mends none, or the time is over.
    fn effect_of(&mut self, suspect: &Suspect) -> Result<Option<(Vec<TestId>, f64)>> {
        let shared = self.shared;
        shared.progress.advance(1);
        let tests = suspect.direct.iter().chain(&suspect.indirect).map(|rank| &shared.tests[rank as usize]);
        let usable = tests.filter(|test| shared.normal(test).is_some());
        let (failing, passing): (Vec<_>, Vec<_>) = usable.partition(|test| test.outcome.is_failure());
        let mut mended = Vec::new();
        for (tried, test) in failing.into_iter().enumerate() {
            if tried == MOST_IN_VAIN && mended.is_empty() {
                break;
            }
            mended.extend((!shared.is_out_of_time() && self.passes_with(suspect.id, test)?).then_some(test.id));
        }
        if mended.is_empty() {
            return Ok(None);
        }
        let (mut tried, mut broken) = (0, 0);
        while tried < passing.len() && broken < MOST_BROKEN {
            if shared.is_out_of_time() {
                return Ok(None);
            }
            broken += usize::from(!self.passes_with(suspect.id, passing[tried])?);
            tried += 1;
        }
        Ok(Some((mended, (broken * passing.len()) as f64 / tried.max(1) as f64)))
    }

    fn passes_with(&mut self, mutant: MutantId, test: &TriedTest) -> Result<bool> {
        check_stop()?;
        let Some(normal) = self.shared.normal(test) else { return Ok(false) };
        self.confine_to(test);
        // The rehearsal of a failing test cannot show whether it minds the complaint.
        self.board.custody.writes_counters |= test.outcome.is_failure();
        let run = self.run_with(mutant, &[test], &[normal])?.remove(0);
        Ok(run.result.outcome == Outcome::Passed && !run.reading.ran_away)
    }
}
