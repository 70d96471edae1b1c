//! Measures one test at a time: starts its programs under the coverage sources and the hook, and gathers what they left.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::gcda::{Gcda, Objects};
use super::gdb;
use super::hook::{Hook, Journal};
use super::instruments::Instruments;
use super::recording::Recording;
use super::source::CoverageSource;
use crate::model::{CallSequence, Criterion, Doubt, Kind, Observation, Outcome, Output, TestCase};
use crate::process::{Exit, Finished, Invocation};
use crate::{InFile, Result};

const UNWRITTEN: &str = "a process ended without writing its coverage";
const STRAYED: &str = "a process wrote its coverage into the build tree";
const UNWATCHED: &str = "it started a measured program with another environment";
const STRAGGLERS: &str = "it left processes running, which were killed";

/// Starts a process of a test, with or without coverage.
pub(crate) type Launch<'a> = &'a mut dyn FnMut(Invocation) -> Result<Finished>;

/// Each thread has its own.
pub(crate) struct Meter<'a> {
    instruments: &'a Instruments<'a>,
    objects: &'a Objects,
    pub(crate) recording: Recording<'a>,
}

/// One run of one test, with all the programs that its runner starts for it.
struct Trial<'a> {
    folder: PathBuf,
    /// By the clock that dates files.
    began: SystemTime,
    hook: Option<&'a Hook>,
    gcda: Gcda<'a>,
    programs: Vec<(Invocation, Exit)>,
    processes: Vec<u32>,
    killed_stragglers: bool,
}

impl Trial<'_> {
    fn run(&self, program: &Invocation, sources: &[Box<dyn CoverageSource + '_>]) -> Result<Finished> {
        let mut measured = self.gcda.attach(program.clone(), &self.folder)?;
        for source in sources {
            measured = source.attach(measured, &self.folder)?;
        }
        if let Some(hook) = self.hook {
            measured.env.extend(hook.environment(&self.folder, program.variable("LD_PRELOAD")));
        }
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

impl<'a> Meter<'a> {
    pub(crate) fn new(instruments: &'a Instruments<'a>, objects: &'a Objects) -> Self {
        Self { instruments, objects, recording: Recording::new(instruments) }
    }

    /// The limit for each test.
    pub(crate) fn timeout(&self) -> Option<Duration> {
        self.instruments.timeout
    }

    /// An empty folder for a runner's own files, which the caller removes.
    pub(crate) fn new_folder(&self) -> Result<PathBuf> {
        self.instruments.new_folder()
    }

    /// Measures a test that `execute` runs. All the programs that it launches add up. Counters of C and C++ are read
    /// whatever the `sources` are.
    pub(crate) fn observe(
        &mut self,
        test: &TestCase,
        mut sources: Vec<Box<dyn CoverageSource + '_>>,
        execute: impl FnOnce(Launch<'_>) -> Result<(Outcome, Finished)>,
    ) -> Result<Observation> {
        let mut trial = self.begin(self.instruments.hook.as_ref())?;
        let (outcome, finished) = execute(&mut |program| self.launch(&mut trial, program, &sources))?;
        self.instruments.check_room()?;
        let journal = trial.hook.map(|hook| hook.read(&trial.folder, &trial.processes)).transpose()?;

        let mut doubts = Vec::new();
        for source in &mut sources {
            doubts.extend(source.read(&trial.folder, outcome, &mut self.recording)?);
        }
        doubts.extend(self.doubts(&trial, journal.as_ref(), &finished));
        let cut_short =
            matches!(finished.exit.outcome(), Outcome::Crashed | Outcome::Timeout) || trial.killed_stragglers;
        match trial.gcda.read(&trial.folder, outcome, &mut self.recording) {
            Ok(found) => doubts.extend(found),
            // A process that is killed while it writes leaves half a file.
            Err(_) if cut_short => _ = self.recording.recorder.finish(),
            Err(error) => return Err(error),
        }
        if let Some(journal) = &journal {
            if trial.gcda.found && !cut_short && doubts.is_empty() && journal.blind {
                self.warn_of_blindness(test);
            }
            self.record_files(journal);
        }

        let mut observation = Observation {
            outcome,
            seconds: Some(finished.seconds),
            exit_code: finished.exit.code(),
            command: Some(test.command.clone()),
            profile: self.recording.recorder.finish(),
            outputs: vec![Output::new(&finished.printed())],
            doubts,
            ..Observation::named(&test.name)
        };
        if self.instruments.settings.calls {
            observation.calls = match journal.filter(Journal::sees_calls) {
                Some(journal) => journal.calls(),
                None if trial.gcda.found && !cut_short => self.calls_through_gdb(&trial, &mut observation)?,
                None => None,
            };
        }
        Ok(observation)
    }

    fn begin(&self, hook: Option<&'a Hook>) -> Result<Trial<'a>> {
        let folder = self.instruments.new_folder()?;
        if let Some(hook) = hook {
            hook.begin(&folder)?;
        }
        Ok(Trial {
            began: File::open(&folder).and_then(|folder| folder.metadata()?.modified()).in_file(&folder)?,
            folder,
            hook,
            gcda: Gcda::new(self.objects),
            programs: Vec::new(),
            processes: Vec::new(),
            killed_stragglers: false,
        })
    }

    fn launch(
        &self,
        trial: &mut Trial<'a>,
        mut program: Invocation,
        sources: &[Box<dyn CoverageSource + '_>],
    ) -> Result<Finished> {
        program.timeout = program.timeout.or(self.timeout());
        let mut finished = trial.run(&program, sources)?;
        if trial.disturbed(&finished) {
            let message = "a program cannot load the hook, so its tests run again without it. Set `opened = false` \
                           under [collect] to spare the first run.";
            self.instruments.warn_once("hook", message);
            if trial.programs.is_empty() {
                *trial = self.begin(None)?;
            }
            trial.hook = None;
            finished = trial.run(&program, sources)?;
        }
        trial.programs.push((program, finished.exit));
        trial.processes.push(finished.process);
        trial.killed_stragglers |= finished.killed_stragglers;
        Ok(finished)
    }

    fn warn_of_blindness(&self, test: &TestCase) {
        let message = format!(
            "`{}` runs a program that cannot be watched, such as a static one. If that ever ends without writing its \
             coverage, the loss goes unnoticed.",
            test.name
        );
        self.instruments.warn_once("blind", &message);
    }

    fn record_files(&mut self, journal: &Journal) {
        let Some(paths) = journal.opened() else { return };
        self.recording.recorder.measure(Kind::Opened);
        paths.for_each(|path| self.recording.opened(path));
        journal.missing.iter().for_each(|path| self.recording.looked_for(path));
    }

    /// The reasons to think that the test ran more than its counters show.
    fn doubts(&self, trial: &Trial<'_>, journal: Option<&Journal>, finished: &Finished) -> Vec<Doubt> {
        let blind = journal.is_none_or(|journal| journal.blind);
        let strayed = journal.is_some_and(|journal| journal.strayed)
            || (blind && self.objects.strayed(self.instruments.root(), trial.began));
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
            functions.map(|id| self.instruments.catalogue.point(Kind::Function, id).name.into()).collect();
        if names.is_empty() || trial.programs.is_empty() {
            return Ok(None);
        }
        names.sort_unstable();
        names.dedup();
        self.instruments.check_gdb()?;
        let calls = gdb::calls(&trial.programs, &names, &trial.folder)?;
        if calls.is_none() {
            observation.doubts.push(Doubt::on(Criterion::Calls, "under gdb it timed out or ended differently"));
        }
        Ok(calls)
    }
}
