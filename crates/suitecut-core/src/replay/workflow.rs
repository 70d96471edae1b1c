//! Goes through the commits as a team would have: `select`, then `collect --changed`.

use std::collections::{BTreeSet, HashSet};
use std::sync::Mutex;

use super::cause::Cause;
use super::checkout::{Checkout, Commit, history};
use crate::change::{self, Request};
use crate::collect::{Plan, collect};
use crate::config::Project;
use crate::ecosystem::{ecosystem_of, kind_of};
use crate::locking::lock;
use crate::model::Kind;
use crate::progress::{Progress, Silent};
use crate::run::{RunPlan, run};
use crate::select::{Reason, Selection};

use crate::store::Store;
use crate::{Error, ErrorKind, Result};

/// A failure counts as missed only if it repeats this many more times.
const CONFIRMATIONS: usize = 2;

#[derive(Debug, Clone)]
pub struct ReplayPlan {
    pub commits: usize,
    /// Also run the whole suite on each commit.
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
    /// The part of the suite's time that the selected tests take, where the times are known.
    pub share_of_time: Option<f64>,
    pub cause: Cause,
    /// The reason that the most tests were selected for.
    pub reason: Option<String>,
    /// The tests that began to fail and were not selected. `None` unless the suite was run.
    pub missed: Option<Vec<String>>,
    /// Tests that were not selected and failed, but passed when they were run again.
    pub flaky: Vec<String>,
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
    let checkout = Checkout::new(&project.root, plan.unconfined, progress)?;
    let mut copy = checkout.site()?;
    for suite in project.suites() {
        ecosystem_of(kind_of(suite.runner()?)?).aim_at_copy(&suite, &mut copy)?;
    }
    let mut replay = Replay {
        project: Project { root: copy.root, env: copy.env, config: project.config.clone() },
        plan,
        steps: Steps { outer: progress, warned: Mutex::default() },
        store: None,
        failing: BTreeSet::new(),
        last_error: None,
    };

    progress.start("Replaying the commits", Some(commits.len() as u64));
    checkout.move_to(&commits[0])?;
    replay.begin()?;
    let mut replayed = Vec::new();
    for commit in &commits[1..] {
        progress.advance(1);
        checkout.move_to(commit)?;
        if checkout.moves_a_submodule(commit)? {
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
    project: Project,
    plan: &'a ReplayPlan,
    steps: Steps<'a>,
    /// Of the latest commit that could be measured.
    store: Option<Store>,
    /// The tests that failed when the whole suite last ran.
    failing: BTreeSet<String>,
    last_error: Option<Error>,
}

impl Replay<'_> {
    /// Measures the commit before the first that is replayed.
    fn begin(&mut self) -> Result<()> {
        let measured = self.measure();
        if self.tolerate(measured)?.is_some() && self.plan.check {
            let checked = self.check(|_| true);
            self.tolerate(checked)?;
        }
        Ok(())
    }

    fn take(&mut self, commit: &Commit) -> Result<Replayed> {
        let selection = match &self.store {
            Some(store) => {
                let selection = change::select(&self.project, store, &Request::default(), &self.steps);
                self.tolerate(selection)?
            }
            None => None,
        };
        let Some(selection) = selection else { return self.take_unmeasured(commit) };

        let mut missed = None;
        let mut flaky = Vec::new();
        if self.plan.check {
            let checked = self.check(|name| selection.find(name).is_some());
            match self.tolerate(checked)? {
                Some(unselected) => {
                    missed = Some(unselected.failed);
                    flaky = unselected.flaky;
                }
                // A suite that cannot be built or listed fails `run` too, whatever is selected.
                None => return self.take_unmeasured(commit),
            }
        }
        let measured = self.measure();
        self.tolerate(measured)?;
        let (cause, reason) = Cause::of(&selection);
        let reason = reason.map(Reason::to_string);
        Ok(Replayed {
            commit: commit.id.clone(),
            subject: commit.subject.clone(),
            tests: selection.suite,
            selected: selection.tests.iter().map(|test| test.name.clone()).collect(),
            share_of_time: self.store.as_ref().and_then(|store| share_of_time(&selection, store)),
            cause,
            reason,
            missed,
            flaky,
        })
    }

    /// Without a selection, a team runs every test.
    fn take_unmeasured(&mut self, commit: &Commit) -> Result<Replayed> {
        let reason = self.last_error.as_ref().and_then(|error| Some(error.cause().lines().next()?.to_owned()));
        if self.store.is_none() {
            self.begin()?;
        }
        let selected: Vec<String> = self.store.iter().flat_map(Store::tests).map(|test| test.name.clone()).collect();
        Ok(Replayed {
            commit: commit.id.clone(),
            subject: commit.subject.clone(),
            tests: selected.len(),
            selected,
            share_of_time: Some(1.0),
            cause: Cause::Unmeasured,
            reason,
            missed: self.plan.check.then(Vec::new),
            flaky: Vec::new(),
        })
    }

    /// One broken commit does not end the replay.
    fn tolerate<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Ok(value) => Ok(Some(value)),
            Err(error) if error.kind() == ErrorKind::Interrupted => Err(error),
            Err(error) => {
                self.last_error = Some(error);
                Ok(None)
            }
        }
    }

    fn measure(&mut self) -> Result<()> {
        let project = &self.project;
        let plan = Plan {
            runner: None,
            output: project.default_store(),
            shard: None,
            times: None,
            changed: self.store.is_some(),
        };
        let store = collect(project, &plan, &self.steps)?.store;
        self.refuse_the_original(&store)?;
        self.store = Some(store);
        Ok(())
    }

    /// Tests that run the user's own checkout would see no commit's change, and so would seem never to be needed.
    fn refuse_the_original(&self, store: &Store) -> Result<()> {
        let is_of_the_copy = |path: &str| std::path::Path::new(path).is_relative();
        let mut files = store.points(Kind::Line)?.iter().filter_map(|point| point.file);
        if files.any(|file| is_of_the_copy(store.file_path(file))) {
            return Ok(());
        }
        Err(Error::new("in a copy of the project, the tests run none of the copy's code")
            .cure("Give the config and the tests' commands paths relative to the project, and a `build` command."))
    }

    /// Runs the whole suite, and gives the new failures among the tests that are not selected.
    fn check(&mut self, is_selected: impl Fn(&str) -> bool) -> Result<Unselected> {
        let failures = || -> Result<BTreeSet<String>> {
            let ran = run(&self.project, None, &RunPlan::default(), &Silent)?;
            Ok(ran.results.failures().map(|result| result.name.clone()).collect())
        };
        let failing = failures()?;
        let mut suspects = Vec::from_iter(failing.difference(&self.failing).filter(|name| !is_selected(name)).cloned());
        let mut flaky = Vec::new();
        // The whole suite runs again, since a test may fail only after another.
        for _ in 0..CONFIRMATIONS {
            if !suspects.is_empty() {
                let again = failures()?;
                flaky.extend(suspects.extract_if(.., |name| !again.contains(name)));
            }
        }
        self.failing = failing.into_iter().filter(|name| !flaky.contains(name)).collect();
        flaky.sort();
        Ok(Unselected { failed: suspects, flaky })
    }
}

struct Unselected {
    failed: Vec<String>,
    flaky: Vec<String>,
}

fn share_of_time(selection: &Selection, store: &Store) -> Option<f64> {
    let whole: f64 = store.tests().iter().filter_map(|test| test.seconds).sum();
    let selected = selection.tests.iter().filter_map(|test| store.test(store.find(&test.name)?).seconds);
    (whole > 0.0).then(|| (selected.fold(0.0, |sum, seconds| sum + seconds) / whole).min(1.0))
}

/// The progress of one commit's steps: their phases are not shown, and each warning only once.
struct Steps<'a> {
    outer: &'a dyn Progress,
    warned: Mutex<HashSet<String>>,
}

impl Progress for Steps<'_> {
    fn warn(&self, message: &str) {
        if lock(&self.warned).insert(message.into()) {
            self.outer.warn(message);
        }
    }

    /// The commit's own row says why.
    fn measures_all(&self, _: &dyn std::fmt::Display) {}

    fn interrupted(&self) -> bool {
        self.outer.interrupted()
    }
}
