//! Makes one seeded edit after another to the last commit, and looks for failures that `run --changed` would miss.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::checkout::Checkout;
use super::edit::{Edit, draw};
use super::ground::{Ground, Writes};
use super::history::{Commit, history};
use super::sides::{SELECTING, WHOLE, measure, run_changed, run_whole};
use super::steps::Steps;
use super::verdict::{Names, Overlooked, Verdict};
use crate::config::Project;
use crate::model::Outcome;
use crate::progress::Progress;
use crate::run::Ran;
use crate::site::{remove, unless_runaway};
use crate::store::Store;
use crate::{Error, Result, change};

/// A run may take this many times as long as the first, which had all to build, and some more for a busy machine.
const PATIENCE: u32 = 3;
const SPARE_TIME: Duration = Duration::from_secs(20);

#[derive(Debug, Clone)]
pub struct FaultPlan {
    pub edits: usize,
    pub seed: u64,
    /// Nothing keeps the edited code from writing outside the clones.
    pub unconfined: bool,
}

/// An edit, and what came of it.
#[derive(Debug, Clone)]
pub struct Fault {
    pub edit: Edit,
    /// How many tests, or other parts of the project's own command, began to fail.
    pub failures: usize,
    /// The share of the tests that `run --changed` chose, if the edit failed any and it came to a choice.
    pub share: Option<f64>,
    pub overlooked: Overlooked,
}

impl Fault {
    pub fn is_missed(&self) -> bool {
        !self.overlooked.missed.is_empty()
    }
}

/// Gives each fault to `done` as it is finished. An interrupt ends the work, and keeps those that are.
pub fn seed_faults(
    project: &Project,
    plan: &FaultPlan,
    progress: &dyn Progress,
    done: &dyn Fn(&Fault),
) -> Result<Vec<Fault>> {
    let commit = &history(&project.root, 0)?[0];
    progress.start("Copying the project", None);
    let ground = &Ground::new(&project.root, if plan.unconfined { Writes::Anywhere } else { Writes::InTheClones })?;
    let steps = &Steps::of(progress);
    let clone = |name| -> Result<Side> {
        let mut checkout = Checkout::new(project, ground, name, steps)?.with_own_caches()?;
        checkout.move_to(commit)?;
        Ok(Side { checkout, commit, ground, limit: SPARE_TIME, untracked: HashSet::new() })
    };
    let (mut whole, mut selecting) = (clone(WHOLE)?, clone(SELECTING)?);
    let edits = draw(&whole.checkout.project.root, plan.edits, plan.seed);
    if edits.is_empty() {
        return Err(Error::new("the last commit has no text in this project to edit").cure("Commit its files first."));
    } else if edits.len() < plan.edits {
        progress.warn(&format!("only {} different edits were found.", edits.len()));
    }

    progress.start("Building, running and measuring the tests", None);
    let cure =
        "It must build and test without writing outside its own folder. Run its tests once, to fetch what they need.";
    let failing = whole.prepare(|clone| run_whole(clone, steps)).map_err(|error| error.cure(cure))?;
    let failing = Verdict::of(Ok(failing))?.failures();
    if let Some(example) = failing.first() {
        let count = failing.len();
        progress.warn(&format!("what fails without an edit can show no fault: {count} in all, such as {example}."));
    }
    let store =
        selecting.prepare(|clone| run_whole(clone, steps).and_then(|_| measure(&clone.project, false, steps)))?;
    let mut trials = Trials { whole, selecting, store, failing, steps };

    progress.start("Trying the edits", Some(edits.len() as u64));
    let mut faults = Vec::new();
    for edit in edits {
        // The failures of a run that a signal has ended say nothing of the edit.
        let fault = match trials.try_one(edit).and_then(|fault| progress.check().map(|()| fault)) {
            Ok(fault) => fault,
            Err(_) if progress.interrupted() && !faults.is_empty() => break,
            Err(error) => return Err(error),
        };
        done(&fault);
        faults.push(fault);
        progress.advance(1);
    }
    Ok(faults)
}

struct Trials<'a> {
    whole: Side<'a>,
    selecting: Side<'a>,
    store: Store,
    /// What fails without an edit.
    failing: Names,
    steps: &'a Steps<'a>,
}

impl Trials<'_> {
    fn try_one(&mut self, edit: Edit) -> Result<Fault> {
        let steps = self.steps;
        self.whole.checkout.apply(&edit)?;
        let truth = self.whole.run(|clone| run_whole(clone, steps))?;
        let failing = truth.failures();
        let (mut share, mut overlooked) = (None, Overlooked::default());
        if !failing.is_subset(&self.failing) {
            let ours = self.run_changed(&edit)?;
            let warn = |end: &str| {
                steps.warn(&format!("with {}:{} edited, `run --changed` {end}", edit.file, edit.line));
            };
            match (&truth, &ours) {
                (_, Verdict::Ran(ran)) => share = Some(ran.chosen.len() as f64 / ran.suite_size.max(1) as f64),
                (Verdict::Ran(_), Verdict::Error(error)) => {
                    warn(&format!("ends in an error: {}", error.cause().lines().next().unwrap_or_default()));
                }
                (Verdict::Ran(_) | Verdict::Error(_), Verdict::RanAway) => {
                    warn("had to be stopped, though the project's own command came to an end.");
                }
                _ => {}
            }
            overlooked = ours.overlooks(&self.store, [&self.failing, &failing], || self.whole.failures(steps))?;
        }
        self.whole.undo()?;
        // A test may also fail because of the time of day, or of what an earlier fault has left behind.
        if !overlooked.missed.is_empty() {
            self.failing.extend(self.whole.failures(steps)?);
            overlooked.excuse(|name| self.failing.contains(name));
        }
        let failures = failing.difference(&self.failing).filter(|name| !overlooked.flaky.contains(*name)).count();
        Ok(Fault { edit, failures, share, overlooked })
    }

    fn run_changed(&mut self, edit: &Edit) -> Result<Verdict> {
        let root = self.selecting.checkout.project.root.clone();
        let failed_before = change::last_failed(&root)?;
        self.selecting.checkout.apply(edit)?;
        let verdict = self.selecting.run(|clone| run_changed(&clone.project, self.steps))?;
        self.selecting.undo()?;
        // The tests that have just failed would be selected for the next edit too, and could hide a miss.
        let failed_now = change::last_failed(&root)?;
        let forgiven = failed_now.difference(&failed_before).map(|name| (name.as_str(), Outcome::Passed));
        change::note_outcomes(&root, forgiven)?;
        Ok(verdict)
    }
}

/// A clone in which faulty code runs.
struct Side<'a> {
    checkout: Checkout<'a>,
    commit: &'a Commit,
    ground: &'a Ground,
    limit: Duration,
    /// What it held before the first edit, besides the commit's files.
    untracked: HashSet<PathBuf>,
}

impl Side<'_> {
    /// For the work before the first edit.
    fn prepare<T>(&mut self, work: impl FnOnce(&mut Checkout) -> Result<T>) -> Result<T> {
        let began = Instant::now();
        let value = work(&mut self.checkout)?;
        self.limit += began.elapsed() * PATIENCE;
        self.untracked = self.checkout.untracked()?;
        Ok(value)
    }

    fn run(&mut self, command: impl FnOnce(&mut Checkout) -> Result<Ran>) -> Result<Verdict> {
        let ran = unless_runaway(self.limit, self.ground.path(), || command(&mut self.checkout));
        ran.transpose().map_or(Ok(Verdict::RanAway), Verdict::of)
    }

    /// Those of the project's own command.
    fn failures(&mut self, progress: &dyn Progress) -> Result<Names> {
        Ok(self.run(|clone| run_whole(clone, progress))?.failures())
    }

    /// Takes the edit back, and what its tests have done to the project's files.
    fn undo(&mut self) -> Result<()> {
        self.checkout.move_to(self.commit)?;
        self.checkout.untracked()?.difference(&self.untracked).try_for_each(|path| remove(path))
    }
}
