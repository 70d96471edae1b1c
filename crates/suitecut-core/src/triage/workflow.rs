//! One `triage`, from the failures to their groups.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use itertools::Itertools;

use super::answer::Answer;
use super::bench::TestNo;
use super::causes::{Findings, Search};
use super::classes::classes;
use super::clues::Clues;
use super::group::{Basis, Triage};
use super::hunks::Change;
use super::lab::Lab;
use super::neighbours;
use super::old_faults::OldFaults;
use super::pollution::{Pollution, Verdicts};
use super::report::Report;
use super::sorting::Sorting;
use super::stop::Stop;
use super::ties::Ties;
use super::trials::{Log, Trials};
use crate::config::{CONFIG_FILE, Project};
use crate::ecosystem::languages;
use crate::model::Outcome;
use crate::mutate::Conditions;
use crate::progress::Progress;
use crate::run::{LastRun, Rerun, configured, is_session};
use crate::store::Store;
use crate::{Error, Result};

#[derive(Debug, Clone, Default)]
pub struct Plan {
    /// A JUnit report, in the place of the last run.
    pub junit: Option<PathBuf>,
    /// The git revision from which the change counts, in the place of the store.
    pub since: Option<String>,
    pub time_limit: Option<Duration>,
    /// A shell command that builds the project, in the place of the config's.
    pub build: Option<String>,
    /// Mutants run with all the rights of the user.
    pub unconfined: bool,
    /// The command's own files, which are no part of the change.
    pub outputs: Vec<PathBuf>,
}

/// What the runs have shown.
#[derive(Default)]
struct Evidence {
    sorting: Sorting,
    findings: Findings,
    verdicts: Verdicts,
}

/// An interrupt is no error: the answer is then the best so far.
pub fn triage(project: &Project, store: &Store, plan: &Plan, progress: &dyn Progress) -> Result<Triage> {
    let deadline = plan.time_limit.and_then(|limit| Instant::now().checked_add(limit));
    store.require_whole()?;
    let last_run = if plan.junit.is_some() { None } else { Some(last_run(&project.root)?) };
    let cases = plan.junit.as_deref().map(Report::cases_in).transpose()?.unwrap_or_default();
    let mut ran = last_run.iter().flat_map(|run| &run.tests);
    if !cases.iter().any(|case| case.has_failed()) && !ran.any(|test| test.outcome.is_failure()) {
        return Ok(Triage::default());
    }
    let earlier = last_run.as_ref().and_then(|run| run.earlier_store(&project.root, store));
    let earlier = earlier.map(|path| Store::open(&path)).transpose()?;
    let store = earlier.as_ref().unwrap_or(store);
    let project = &with_runners(project, store, plan)?;

    progress.start("Reading the change", None);
    let change = Change::read(&project.root, store, plan.since.as_deref(), &exempt(project, plan))?;
    let mut stop = Stop { is_stopped: false, progress };
    let is_old = |name: &String| store.find(name).is_some_and(|id| store.test(id).outcome.is_failure());
    let lab =
        stop.attempt("no cause can be confirmed", || open_lab(project, store, &change, last_run.as_ref(), progress));
    let ended =
        last_run.as_ref().map(|run| run.ended).or_else(|| plan.junit.as_ref()?.metadata().ok()?.modified().ok());
    let is_stale = ended.is_some_and(|ended| is_edited_since(&project.root, store, &change, ended));
    let report = match (last_run, &lab) {
        (Some(run), _) => Report::new(run.tests, store),
        (None, Some((_, rerun))) => {
            Report::of_cases(cases, &Vec::from_iter(rerun.tests().chain(rerun.wholes().into_keys()).unique()), store)
        }
        (None, None) => Report::of_cases(cases, &Vec::from_iter(store.tests().iter().map(|it| it.name.clone())), store),
    };

    let (mut before, mut failing): (Vec<TestNo>, Vec<TestNo>) =
        report.failures().into_iter().partition(|&test| plan.since.is_none() && is_old(&report.tests[test].name));
    let strangers = Vec::from_iter(failing.extract_if(.., |test| report.strangers.contains(test)));
    let (clues, ties) = (Clues::gather(store, &change, &report, &failing)?, Ties::of(&change));
    let mut trials =
        lab.map(|(lab, rerun)| Trials { lab, rerun, store, report: &report, deadline, progress, log: Log::default() });
    let mut evidence = Evidence::default();
    if let Some(trials) = trials.as_mut().filter(|_| !failing.is_empty() || !before.is_empty()) {
        stop.attempt("not every failure was tried", || evidence.gather(trials, [&failing, &before], &clues, &ties));
    }

    let Evidence { sorting, findings, verdicts } = evidence;
    let spoiled = verdicts.polluted.iter().flat_map(|it| &it.tests);
    let have_passed: HashSet<_> = spoiled.chain(&verdicts.passing).chain(&verdicts.flaky).collect();
    before.retain(|test| !have_passed.contains(test));
    let mut answer = Answer { report: &report, change: &change, clues: &clues, ties: &ties, groups: Vec::new() };
    answer.add_causes(&findings.causes);
    for Pollution { tests, after } in verdicts.polluted.iter().filter(|it| !it.tests.is_empty()) {
        answer.add_plain(Basis::FailsAfterOthers, tests);
        answer.groups.last_mut().expect("a group was just added").after = report.names(after);
    }
    let (mended, passing) = if is_stale { (verdicts.passing, Vec::new()) } else { (Vec::new(), verdicts.passing) };

    let (old, unexplained): (Vec<_>, Vec<_>) =
        findings.unexplained.iter().partition(|&&test| is_old(&report.tests[test].name));
    before.extend(old);
    let conditions = Conditions { unconfined: plan.unconfined, ..Conditions::default() };
    let is_measured = plan.since.is_some() || !change.files.iter().any(|file| languages().is_code(&file.path));
    let old_faults = OldFaults { project, store, is_measured, conditions, deadline, before, unexplained };
    let passed = old_faults.explain(&mut answer, trials.as_mut(), &mut stop)?;
    let flaky =
        [sorting.flaky, findings.flaky, verdicts.flaky, passing, passed, Vec::from_iter(report.retried.clone())];
    answer.add_plain(Basis::PassesAndFails, &flaky.concat());
    answer.add_plain(Basis::NoSuchTest, &strangers);

    let mended = report.names(&mended);
    let placed: HashSet<&String> = answer.groups.iter().flat_map(|group| &group.tests).chain(&mended).collect();
    failing.retain(|&test| !placed.contains(&report.tests[test].name));
    answer.add_guesses(&failing);
    Ok(Triage {
        groups: answer.finish(&project.root, store),
        mended,
        hunks: change.hunks.len(),
        runs: trials.map_or(0, |trials| trials.log.runs),
        is_stopped: stop.is_stopped,
    })
}

impl Evidence {
    /// The tests that failed `before` are only asked whether they can pass, since they may have been spoiled then too.
    fn gather(
        &mut self,
        trials: &mut Trials,
        [failing, before]: [&[TestNo]; 2],
        clues: &Clues,
        ties: &Ties,
    ) -> Result<()> {
        let Trials { store, report, progress, .. } = *trials;
        progress.start("Finding what makes each test pass", Some(failing.len() as u64));
        let mut unreached = failing.to_vec();
        unreached.retain(|&test| !clues.runs_any(test, 0..clues.bearing.len()));
        let ending = before.iter().copied().filter(|&test| report.tests[test].outcome != Outcome::Timeout);
        let asked = Vec::from_iter(failing.iter().copied().chain(ending));
        self.sorting.sort(&classes(store, report, &asked)?, &unreached, trials)?;
        let Sorting { steady, passing, flaky } = &self.sorting;
        if !failing.is_empty() && [steady, passing, flaky].iter().all(|tests| tests.is_empty()) {
            let trouble = trials.log.trouble.as_deref().unwrap_or("the runner does not know them");
            return Err(Error::new(format!("in a copy of the project, the failing tests do not run: {trouble}")));
        }

        self.findings.open = steady.iter().copied().filter(|test| !before.contains(test)).collect();
        self.findings.open.sort_by(|&a, &b| report.tests[a].seconds.total_cmp(&report.tests[b].seconds));
        Search::new(trials, clues, ties, &mut self.findings).run()?;

        let victims = [&self.sorting.passing[..], &self.findings.passing].concat();
        let Some(&last) = victims.iter().max() else { return Ok(()) };
        progress.start("Running the tests that passed after those before them", None);
        let all = [report.before(last), vec![last]].concat();
        self.verdicts.find(&victims, &all, &|victim| neighbours::weigh(store, report, clues, victim), trials)
    }
}

fn last_run(root: &Path) -> Result<LastRun> {
    LastRun::read(root)?.ok_or_else(|| {
        Error::new("no run of the tests has come to its end here")
            .cure("Run `suitecut run` first, or name a report of your own runner with --junit FILE.")
    })
}

/// The project with the runner that `run` takes, and with the plan's build.
fn with_runners(project: &Project, store: &Store, plan: &Plan) -> Result<Project> {
    let mut complete = project.clone();
    if project.config.suite.is_empty() {
        let suite = configured(project, Some(store))?.remove(0);
        (complete.config.runner, complete.config.build) = (suite.runner, suite.build);
    }
    if let Some(command) = &plan.build {
        let config = &mut complete.config;
        config.runner.iter_mut().chain(&mut config.suite).for_each(|runner| runner.set_text("build", command));
        config.build = None;
    }
    Ok(complete)
}

/// The command's own files, and those that say what the tests are.
fn exempt(project: &Project, plan: &Plan) -> BTreeSet<String> {
    let root = &project.root;
    let runners = project.config.runner.iter().chain(&project.config.suite);
    let settings = runners.filter_map(|runner| runner.text("tests")).chain([CONFIG_FILE]).map(|path| root.join(path));
    let within = |path: PathBuf| Some(path.canonicalize().ok()?.strip_prefix(root).ok()?.to_str()?.to_owned());
    plan.outputs.iter().chain(&plan.junit).cloned().chain(settings).filter_map(within).collect()
}

fn open_lab<'a>(
    project: &Project,
    store: &Store,
    change: &'a Change,
    last_run: Option<&LastRun>,
    progress: &dyn Progress,
) -> Result<(Lab<'a>, Rerun)> {
    progress.start("Making a copy of the project", None);
    let lab = Lab::open(project, store, change)?;
    let mut rerun = Rerun::new(&lab.project, store)?;
    let ran = last_run.iter().flat_map(|run| &run.tests);
    rerun.learn(ran.clone().map(|test| &*test.name))?;
    let known: HashSet<String> = rerun.tests().chain(rerun.wholes().into_keys()).collect();
    if last_run.is_none() || ran.clone().any(|test| !known.contains(&test.name) && !is_session(&test.name)) {
        progress.start("Building and listing the tests", None);
        // What keeps them from being listed shows again when they are run.
        rerun.list().or_else(|error| error.unless_interrupted().map(drop))?;
    }
    Ok((lab, rerun))
}

/// A test that passes after such an edit may simply be mended.
fn is_edited_since(root: &Path, store: &Store, change: &Change, time: SystemTime) -> bool {
    let new_code = change.files.iter().map(|file| &file.path).filter(|path| languages().is_code(path));
    let mut paths =
        store.files().iter().map(|file| &file.path).filter(|it| Path::new(it).is_relative()).chain(new_code);
    paths.any(|path| root.join(path).metadata().and_then(|it| it.modified()).is_ok_and(|written| written > time))
}
