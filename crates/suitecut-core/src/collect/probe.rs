//! What a runner measures with: one thread's instruments for one test at a time.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::hook::{Hook, Journal};
use super::process::{Exit, Finished, Invocation};
use super::rig::Rig;
use super::runner::{Runner, TestCase};
use super::{gdb, repeat};
use crate::config::WORK_FOLDER;
use crate::formats::Readers;
use crate::model::{CallSequence, Criterion, Doubt, Kind, Observation, Outcome, Output, Recorder};
use crate::{InFile, Result};

const UNWRITTEN: &str = "a process ended without writing its coverage";
const STRAYED: &str = "a process wrote its coverage into the build tree";
const UNWATCHED: &str = "it started a measured program with another environment";
const STRAGGLERS: &str = "it left processes running, which were killed";

pub struct Probe<'a> {
    rig: &'a Rig<'a>,
    recorder: Recorder<'a>,
    /// The runner's own, for this batch.
    folder: PathBuf,
    trial: Trial<'a>,
    /// The runs so far of each test of the batch that is not stored yet.
    runs: HashMap<String, Vec<Observation>>,
}

/// One run of one test.
struct Trial<'a> {
    folder: PathBuf,
    /// By the clock that dates files.
    began: SystemTime,
    hook: Option<&'a Hook>,
    programs: Vec<(Invocation, Exit)>,
    processes: Vec<u32>,
    killed_stragglers: bool,
}

impl<'a> Trial<'a> {
    fn begin(rig: &Rig<'_>, hook: Option<&'a Hook>) -> Result<Self> {
        let folder = rig.new_folder()?;
        hook.map_or(Ok(()), |hook| hook.begin(&folder))?;
        let began = File::open(&folder).and_then(|folder| folder.metadata()?.modified()).in_file(&folder)?;
        Ok(Self { folder, began, hook, programs: Vec::new(), processes: Vec::new(), killed_stragglers: false })
    }

    fn counters(&self) -> PathBuf {
        self.folder.join("counters")
    }

    fn environment(&self, preloaded: Option<OsString>) -> Vec<(OsString, OsString)> {
        let counters = [("GCOV_PREFIX".into(), self.counters().into()), ("GCOV_PREFIX_STRIP".into(), "0".into())];
        let hook = self.hook.map(|hook| hook.environment(&self.folder, preloaded));
        counters.into_iter().chain(hook.into_iter().flatten()).collect()
    }

    fn run(&self, invocation: &Invocation) -> Result<Finished> {
        let mut measured = invocation.clone();
        measured.env.extend(self.environment(invocation.variable("LD_PRELOAD")));
        measured.run()
    }

    fn disturbed(&self, finished: &Finished) -> bool {
        self.hook.is_some_and(|hook| hook.disturbed(finished))
    }
}

impl Drop for Trial<'_> {
    fn drop(&mut self) {
        // What a daemon keeps from being removed now goes with the whole scratch folder.
        let _ = fs::remove_dir_all(&self.folder);
    }
}

impl<'a> Probe<'a> {
    pub(super) fn new(rig: &'a Rig<'a>) -> Result<Self> {
        let (recorder, trial) = (Recorder::new(rig.writer.catalogue()), Trial::begin(rig, rig.hook.as_ref())?);
        Ok(Self { rig, recorder, folder: PathBuf::new(), trial, runs: HashMap::new() })
    }

    /// Measures a batch as often as the recipe says, and stores every test of it.
    pub(super) fn measure(&mut self, runner: &dyn Runner, batch: &[TestCase]) -> Result<()> {
        self.runs = batch.iter().map(|test| (test.name.clone(), Vec::new())).collect();
        for _ in 0..self.rig.recipe.repeat {
            self.rig.progress.check()?;
            self.folder = self.rig.new_folder()?;
            runner.measure(batch, self)?;
            let _ = fs::remove_dir_all(&self.folder);
        }
        for test in batch {
            let Some(mut runs) = self.runs.remove(&test.name) else { continue };
            let (command, doubts) = (Some(test.command.clone()), vec![Doubt::on_all("the runner did not report it")]);
            runs.push(Observation { command, doubts, ..Observation::named(&test.name) });
            self.rig.add(repeat::combine(runs, self.recorder.catalogue()))?;
        }
        Ok(())
    }

    /// An empty folder for the runner's files. It is removed after the batch.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The limit for each test.
    pub fn timeout(&self) -> Option<Duration> {
        self.rig.timeout
    }

    pub(crate) fn readers(&self) -> &'a Readers<'a> {
        &self.rig.readers
    }

    /// For coverage other than .gcda files. [`Probe::observe`] finishes it.
    pub(crate) fn recorder(&mut self) -> &mut Recorder<'a> {
        &mut self.recorder
    }

    /// Runs a program of the current test. All that run before [`Probe::observe`] add up.
    pub fn run(&mut self, mut invocation: Invocation) -> Result<Finished> {
        invocation.timeout = invocation.timeout.or(self.rig.timeout);
        let mut finished = self.trial.run(&invocation)?;
        if self.trial.disturbed(&finished) {
            let message = "a program cannot load the hook, so its tests run again without it. Set `opened = false` \
                           under [collect] to spare the first run.";
            self.rig.warn_once("hook", message);
            if self.trial.programs.is_empty() {
                self.trial = Trial::begin(self.rig, None)?;
            }
            self.trial.hook = None;
            finished = self.trial.run(&invocation)?;
        }
        self.trial.programs.push((invocation, finished.exit));
        self.trial.processes.push(finished.process);
        self.trial.killed_stragglers |= finished.killed_stragglers;
        Ok(finished)
    }

    /// Records that the current test read a file or listed a folder, if that absolute path is part of the project.
    /// What the test has removed again was its own.
    pub fn opened(&mut self, path: &Path) {
        if path.starts_with(self.rig.root()) && path.exists() {
            self.looked_for(path);
        }
    }

    fn looked_for(&mut self, path: &Path) {
        let Ok(inside) = path.strip_prefix(self.rig.root()) else { return };
        if self.rig.recipe.opened && !inside.starts_with(WORK_FOLDER) {
            let stored = if inside.as_os_str().is_empty() { ".".into() } else { inside.to_string_lossy() };
            let file = self.recorder.catalogue().file(&stored);
            self.recorder.opened(file);
        }
    }

    /// Ends the current test, whose own program ended as `finished`, and gathers all that it left.
    pub(crate) fn observe(&mut self, test: &TestCase, finished: &Finished) -> Result<Observation> {
        self.rig.check_room()?;
        let trial = std::mem::replace(&mut self.trial, Trial::begin(self.rig, self.rig.hook.as_ref())?);
        let journal = trial.hook.map(|hook| hook.read(&trial.folder, &trial.processes)).transpose()?;
        let (outcome, mut doubts) = (finished.exit.outcome(), self.doubts(&trial, journal.as_ref(), finished));

        let cut_short = matches!(outcome, Outcome::Crashed | Outcome::Timeout) || trial.killed_stragglers;
        let counted = match self.rig.counters.read(self.rig, &trial.counters(), &mut self.recorder) {
            Ok(found) => found.map(|found| doubts.extend(found)).is_some(),
            // A process that is killed while it writes leaves half a file.
            Err(_) if cut_short => {
                self.recorder.finish();
                false
            }
            Err(error) => return Err(error),
        };
        if counted && doubts.is_empty() && journal.as_ref().is_some_and(|journal| journal.blind) {
            let message = format!(
                "`{}` runs a program that cannot be watched, such as a static one. If that ever ends without writing \
                 its coverage, the loss goes unnoticed.",
                test.name
            );
            self.rig.warn_once("blind", &message);
        }
        if let Some(journal) = &journal
            && let Some(paths) = journal.opened()
        {
            self.recorder.measure(Kind::Opened);
            paths.for_each(|path| self.opened(path));
            journal.missing.iter().for_each(|path| self.looked_for(path));
        }
        let mut observation = Observation {
            outcome,
            seconds: Some(finished.seconds),
            exit_code: finished.exit.code(),
            command: Some(test.command.clone()),
            profile: self.recorder.finish(),
            outputs: vec![Output::new(&finished.printed())],
            doubts,
            ..Observation::named(&test.name)
        };
        if self.rig.recipe.calls {
            observation.calls = match journal.filter(Journal::sees_calls) {
                Some(journal) => journal.calls(),
                None if counted && !cut_short => self.calls_through_gdb(&trial, &mut observation)?,
                None => None,
            };
        }
        Ok(observation)
    }

    /// Hands over one run of a test of this batch.
    pub fn report(&mut self, mut observation: Observation) -> Result<()> {
        if !self.rig.recipe.opened {
            observation.profile[Kind::Opened] = None;
        }
        let Some((name, mut runs)) = self.runs.remove_entry(&observation.name) else { return Ok(()) };
        runs.push(observation);
        if runs.len() < self.rig.recipe.repeat as usize {
            self.runs.insert(name, runs);
            return Ok(());
        }
        self.rig.add(repeat::combine(runs, self.recorder.catalogue()))
    }

    /// The reasons to think that the test ran more than its counters show.
    fn doubts(&self, trial: &Trial<'_>, journal: Option<&Journal>, finished: &Finished) -> Vec<Doubt> {
        let blind = journal.is_none_or(|journal| journal.blind);
        let strayed = journal.is_some_and(|journal| journal.strayed)
            || (blind && self.rig.counters.strayed(self.rig.root(), trial.began));
        let reasons = [
            (strayed, STRAYED),
            (journal.is_some_and(Journal::lacks_coverage), UNWRITTEN),
            (journal.is_some_and(|journal| journal.unwatched), UNWATCHED),
            (blind && (trial.killed_stragglers || finished.killed_stragglers), STRAGGLERS),
            (trial.disturbed(finished), "a program could not load the hook"),
        ];
        reasons.into_iter().filter(|&(holds, _)| holds).map(|(_, reason)| Doubt::on_all(reason)).collect()
    }

    fn calls_through_gdb(&self, trial: &Trial<'_>, observation: &mut Observation) -> Result<Option<CallSequence>> {
        let functions = observation.profile[Kind::Function].iter().flat_map(|hits| &hits.points);
        let mut names: Vec<String> =
            functions.map(|id| self.recorder.catalogue().point(Kind::Function, id).name.into()).collect();
        if names.is_empty() || trial.programs.is_empty() {
            return Ok(None);
        }
        names.sort_unstable();
        names.dedup();
        self.rig.check_gdb()?;
        let calls = gdb::calls(&trial.programs, &names, &trial.folder)?;
        if calls.is_none() {
            observation.doubts.push(Doubt::on(Criterion::Calls, "under gdb it timed out or ended differently"));
        }
        Ok(calls)
    }
}
