//! Gives suspects to the failures that no hunk explains: those that failed when measured, and those that fail without the change.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use super::answer::Answer;
use super::bench::{HunkSet, TestNo};
use super::group::Basis;
use super::report::Report;
use super::spectra::Spectra;
use super::stop::Stop;
use super::trials::Trials;
use crate::change::note_outcomes;
use crate::collect::{Plan, collect};
use crate::config::Project;
use crate::model::Outcome;
use crate::mutate::Conditions;
use crate::progress::Progress;
use crate::site::unless_runaway;
use crate::store::{Store, TestId, work_folder};
use crate::{Error, InFile, Result};

/// Without a time limit, mutants get this long, or as long as the suite takes if that is more.
const MUTANTS_TIME: Duration = Duration::from_secs(30);

pub(super) struct OldFaults<'a> {
    pub(super) project: &'a Project,
    pub(super) store: &'a Store,
    /// The project's code may be as the store has it.
    pub(super) is_measured: bool,
    pub(super) conditions: Conditions,
    pub(super) deadline: Option<Instant>,
    pub(super) before: Vec<TestNo>,
    pub(super) unexplained: Vec<TestNo>,
}

impl OldFaults<'_> {
    /// Gives the tests that passed when the copy was measured.
    pub(super) fn explain(
        &self,
        answer: &mut Answer,
        trials: Option<&mut Trials>,
        stop: &mut Stop,
    ) -> Result<Vec<TestNo>> {
        let (report, progress) = (answer.report, stop.progress);
        let measure = |trials| stop.attempt("the failing runs were not measured", || self.measure_copy(trials));
        let fresh = trials.filter(|_| !self.unexplained.is_empty()).and_then(measure);
        let (project, store) = fresh.as_ref().map_or((self.project, self.store), |(project, store)| (project, store));
        // Beside a change that broke tests, the other failures are not worth the time of mutants.
        let is_main = answer.groups.iter().all(|group| group.basis != Basis::TakenBack);
        let without_change = if answer.change.hunks.is_empty() { Basis::NoChange } else { Basis::FailsWithoutChange };
        let failures: HashSet<&str> = report.failures().into_iter().map(|test| report.name(test)).collect();

        let has_passed = |&test: &TestNo| {
            fresh.is_some() && store.find(report.name(test)).is_some_and(|id| store.test(id).outcome == Outcome::Passed)
        };
        let (passed, unexplained): (Vec<TestNo>, Vec<TestNo>) = self.unexplained.iter().copied().partition(has_passed);

        for (basis, tests) in [(without_change, &unexplained), (Basis::FailedWhenMeasured, &self.before)] {
            let id_of = |&test: &TestNo| Some((store.find(report.name(test))?, test));
            let mut left: HashMap<TestId, TestNo> = tests.iter().filter_map(id_of).collect();
            let ids = Vec::from_iter(tests.iter().filter_map(id_of).map(|(id, _)| id));
            let mut groups = Vec::new();
            if !ids.is_empty() {
                let mut spectra = Spectra::new(store, &ids, |name| failures.contains(name))?;
                if is_main && (fresh.is_some() || self.is_measured) && !spectra.groups.is_empty() {
                    let refine = || spectra.refine(project, &self.conditions(store)?, progress);
                    stop.attempt("no mutant was tried on the suspect lines", refine);
                }
                for group in &spectra.groups {
                    let own = Vec::from_iter(group.tests.iter().filter_map(|id| left.remove(id)));
                    groups.push((own, spectra.suspects(group, &self.project.root)?));
                }
            }
            let unranked = tests.iter().filter(|test| id_of(test).is_none_or(|(id, _)| left.contains_key(&id)));
            groups.push((unranked.copied().collect(), Vec::new()));
            for (tests, lines) in groups.into_iter().filter(|(tests, _)| !tests.is_empty()) {
                // A file that could not be taken back is still a suspect.
                let is_open = |hunk| answer.clues.fixed.contains(&hunk);
                let files =
                    if basis == Basis::FailsWithoutChange { answer.guesses(&tests, is_open) } else { Vec::new() };
                answer.add(basis, &tests, [files, lines].concat(), &HunkSet::new());
            }
        }
        Ok(passed)
    }

    fn conditions(&self, store: &Store) -> Result<Conditions> {
        let suite = Duration::try_from_secs_f64(store.tests().iter().filter_map(|test| test.seconds).sum());
        let time_limit = match self.deadline {
            Some(deadline) => deadline.checked_duration_since(Instant::now()).ok_or_else(Error::interrupted)?,
            None => suite.unwrap_or_default().max(MUTANTS_TIME),
        };
        Ok(Conditions { time_limit: Some(time_limit), ..self.conditions.clone() })
    }

    /// As `collect --changed` in the copy, which gives the profiles of the failing runs.
    fn measure_copy(&self, trials: &mut Trials) -> Result<(Project, Store)> {
        trials.lab.take_back(&HunkSet::new())?;
        trials.lab.settle();
        let (project, report): (Project, &Report) = (trials.lab.project.clone(), trials.report);
        let output = project.default_store();
        work_folder::prepare(&project.root);
        std::fs::copy(self.store.path(), &output).in_file(&output)?;
        note_outcomes(&project.root, self.unexplained.iter().map(|&test| (report.name(test), Outcome::Failed)))?;
        let plan = Plan { runner: None, output, shard: None, times: None, changed: true };
        let measure = || collect(&project, &plan, &Quietly(trials.progress));
        let collected = unless_runaway(trials.time_left()?, trials.lab.folder(), measure)?;
        Ok((project, collected.ok_or_else(Error::interrupted)?.store))
    }
}

/// The warnings of a measurement that the user has not asked for would only puzzle them.
struct Quietly<'a>(&'a dyn Progress);

impl Progress for Quietly<'_> {
    fn start(&self, phase: &str, total: Option<u64>) {
        self.0.start(phase, total);
    }

    fn advance(&self, steps: u64) {
        self.0.advance(steps);
    }

    fn interrupted(&self) -> bool {
        self.0.interrupted()
    }
}
