//! Goes through the commits as a team would have: it selects the tests for each, and then brings the store up to date.

use itertools::Itertools;

use super::cause::Cause;
use super::checkout::Checkout;
use super::ground::{Ground, Writes};
use super::history::{Commit, history};
use super::sides::{SELECTING, WHOLE, measure, run_changed, run_whole};
use super::steps::Steps;
use super::verdict::{Names, Overlooked, Verdict};
use crate::change::{self, Request};
use crate::config::Project;
use crate::progress::Progress;
use crate::run::Ran;
use crate::select::{Reason, Selection};
use crate::site::with_cpu_time;
use crate::store::Store;
use crate::{Error, Result};

#[derive(Debug, Clone)]
pub struct ReplayPlan {
    pub commits: usize,
    /// Also run the selection and the whole suite on each commit, and time them.
    pub check: bool,
    /// Nothing keeps builds and tests from writing in the project.
    pub unconfined: bool,
}

/// What selection did for one commit.
#[derive(Debug, Clone)]
pub struct Replayed {
    pub commit: String,
    pub subject: String,
    /// How many tests the suite had.
    pub tests: usize,
    pub selected: Vec<String>,
    /// The part of the tests' own time that the selected ones take, where the times are known.
    pub share_of_time: Option<f64>,
    pub cause: Cause,
    /// The reason that the most tests were selected for.
    pub reason: Option<String>,
    /// These two are `None` unless the tests were run.
    pub overlooked: Option<Overlooked>,
    pub cost: Option<Cost>,
}

/// In seconds of CPU time, with that of all the programs that were started.
#[derive(Debug, Clone, Copy, derive_more::Add)]
pub struct Cost {
    /// The project's own incremental build and whole suite.
    pub own: f64,
    /// `run --changed`, with its build.
    pub run: f64,
    /// Keeping the store current, on top of that.
    pub upkeep: f64,
}

impl Cost {
    /// Below 1, time is saved. `None` if the project's own command was too quick to be timed.
    pub fn ratio(self) -> Option<f64> {
        (self.own > 0.0).then(|| self.run / self.own)
    }

    pub fn ratio_with_upkeep(self) -> Option<f64> {
        Self { run: self.run + self.upkeep, ..self }.ratio()
    }
}

impl Replayed {
    /// From 0 to 1. A commit that could not be measured saves nothing.
    pub fn share(&self) -> f64 {
        if self.tests == 0 { 1.0 } else { self.selected.len() as f64 / self.tests as f64 }
    }
}

/// Replays the last commits, oldest first, and gives each to `done` as it is finished.
pub fn replay(
    project: &Project,
    plan: &ReplayPlan,
    progress: &dyn Progress,
    done: &dyn Fn(&Replayed),
) -> Result<Vec<Replayed>> {
    let commits = history(&project.root, plan.commits)?;
    if commits.len() <= plan.commits {
        progress.warn(&format!("the history has only {} commits after its first.", commits.len() - 1));
    }
    progress.start("Copying the project", None);
    let ground =
        Ground::new(&project.root, if plan.unconfined { Writes::Anywhere } else { Writes::OutsideTheProject })?;
    let steps = Steps::of(progress);
    let clone = |name| Checkout::new(project, &ground, name, &steps);
    let selecting = if plan.check { clone(SELECTING)?.with_own_caches()? } else { clone(SELECTING)? };
    let whole = plan.check.then(|| clone(WHOLE)?.with_own_caches()).transpose()?;
    let mut replay = Replay { selecting, whole, steps: &steps, store: None, failing: Names::new(), last_error: None };

    progress.start("Replaying the commits", Some(commits.len() as u64));
    // The first is no change to anything. It gives the store, and the builds that the next one starts from.
    replay.take(&commits[0])?;
    let mut replayed = Vec::new();
    for commit in &commits[1..] {
        progress.advance(1);
        if commit.moves_a_submodule(&project.root)? {
            progress.warn(&format!("{:.8} moves a submodule, and that part of it is not replayed.", commit.id));
        }
        replayed.push(replay.take(commit)?);
        replayed.last().into_iter().for_each(done);
    }

    match replay.last_error {
        Some(error) if replayed.iter().all(|commit| commit.cause == Cause::Unmeasured) => Err(error),
        _ => Ok(replayed),
    }
}

/// What is carried from one commit to the next.
struct Replay<'a> {
    selecting: Checkout<'a>,
    /// Only for a check.
    whole: Option<Checkout<'a>>,
    steps: &'a Steps<'a>,
    /// Of the latest commit that could be measured.
    store: Option<Store>,
    /// What failed when the whole suite last ran.
    failing: Names,
    last_error: Option<Error>,
}

/// The tests that were chosen for a commit.
struct Chosen {
    tests: usize,
    /// Sorted. Besides those of the selection, these are the new tests that the runner found by itself.
    names: Vec<String>,
    selection: Selection,
}

impl Replay<'_> {
    fn take(&mut self, commit: &Commit) -> Result<Replayed> {
        self.whole.iter_mut().chain([&mut self.selecting]).try_for_each(|clone| clone.move_to(commit))?;
        let (chosen, checked) = match self.whole.take() {
            Some(mut whole) => {
                let (chosen, overlooked, cost) = self.check(&mut whole)?;
                self.whole = Some(whole);
                (chosen, Some((overlooked, cost)))
            }
            None => (self.select()?, None),
        };
        let failure = self.last_error.as_ref().and_then(|error| Some(error.cause().lines().next()?.to_owned()));
        let ((), upkeep) = with_cpu_time(|| self.measure())?;

        let (overlooked, cost) = checked.map(|(overlooked, cost)| (overlooked, Cost { upkeep, ..cost })).unzip();
        let stored = || self.store.iter().flat_map(Store::tests).map(|test| test.name.clone());
        let (tests, selected, cause, reason) = match chosen {
            Some(Chosen { tests, names, selection }) => {
                let (cause, reason) = Cause::of(&selection, &names);
                (tests, names, cause, reason.map(Reason::to_string))
            }
            // Without a selection, a team runs every test.
            None => (stored().count(), stored().collect(), Cause::Unmeasured, failure),
        };
        let of_time = self.store.as_ref().and_then(|store| share_of_time(&selected, store));
        let share_of_time = if cause == Cause::Unmeasured { Some(1.0) } else { of_time };
        let (commit, subject) = (commit.id.clone(), commit.subject.clone());
        Ok(Replayed { commit, subject, tests, selected, share_of_time, cause, reason, overlooked, cost })
    }

    fn select(&mut self) -> Result<Option<Chosen>> {
        let Some(store) = &self.store else { return Ok(None) };
        let selection = change::select(&self.selecting.project, store, &Request::default(), self.steps);
        Ok(self.tolerate(selection)?.map(|selection| Chosen {
            tests: selection.suite,
            names: selection.tests.iter().map(|test| test.name.clone()).collect(),
            selection,
        }))
    }

    /// Runs and times both sides.
    fn check(&mut self, whole: &mut Checkout) -> Result<(Option<Chosen>, Overlooked, Cost)> {
        let steps = self.steps;
        let (truth, own) = with_cpu_time(|| Verdict::of(run_whole(whole, steps)))?;
        let (ours, run) = with_cpu_time(|| {
            Verdict::of(match self.store {
                Some(_) => self.selecting.configure().and_then(|()| run_changed(&self.selecting.project, steps)),
                None => run_whole(&mut self.selecting, steps),
            })
        })?;

        let failing = truth.failures();
        let run_again = || Ok(Verdict::of(run_whole(whole, steps))?.failures());
        let overlooked = self.store.as_ref().map(|store| ours.overlooks(store, [&self.failing, &failing], run_again));
        let overlooked = overlooked.transpose()?.unwrap_or_default();
        // A broken build says nothing about the tests that failed before it.
        if matches!(truth, Verdict::Ran(_)) {
            self.failing.clear();
        }
        self.failing.extend(failing.difference(&overlooked.flaky).cloned());

        let chosen = match (truth, ours) {
            (Verdict::Error(error), _) | (_, Verdict::Error(error)) => self.tolerate(Err(error))?,
            (_, Verdict::Ran(ran)) => Chosen::in_run(*ran),
            (_, Verdict::RanAway) => None,
        };
        let cost = Cost { own, run: if chosen.is_some() { run } else { own }, upkeep: 0.0 };
        Ok((chosen, overlooked, cost))
    }

    fn measure(&mut self) -> Result<()> {
        let measured = measure(&self.selecting.project, self.store.is_some(), self.steps);
        self.store = self.tolerate(measured)?.or(self.store.take());
        Ok(())
    }

    /// One broken commit does not end the replay.
    fn tolerate<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        result.map(Some).or_else(|error| {
            self.last_error = Some(error.unless_interrupted()?);
            Ok(None)
        })
    }
}

impl Chosen {
    fn in_run(Ran { suite_size, chosen, selection, .. }: Ran) -> Option<Self> {
        Some(Self { tests: suite_size, names: chosen.into_iter().sorted().dedup().collect(), selection: selection? })
    }
}

fn share_of_time(selected: &[String], store: &Store) -> Option<f64> {
    let whole: f64 = store.tests().iter().filter_map(|test| test.seconds).sum();
    let selected = selected.iter().filter_map(|name| store.test(store.find(name)?).seconds);
    (whole > 0.0).then(|| (selected.fold(0.0, |sum, seconds| sum + seconds) / whole).min(1.0))
}
