//! One run of one test, with all the programs that its runner starts for it.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use itertools::Itertools;

use super::gcda::{Objects, attach_counters};
use super::instruments::Instruments;
use super::llvm::attach_profiles;
use super::servers::Activity;
use super::source::CoverageSource;
use crate::hook::{Hook, Journal};
use crate::model::{Doubt, Flaw};
use crate::site::{Exit, Finished, Invocation, check_stop};
use crate::{InFile, Result};

/// How long processes in a session of their own may go on after the test has ended.
const LINGER: Duration = Duration::from_secs(3);
const NAP: Duration = Duration::from_millis(20);

pub(super) struct Trial<'a> {
    pub(super) folder: PathBuf,
    /// When the test began, by the clock that dates files.
    pub(super) began: SystemTime,
    pub(super) started: Instant,
    pub(super) hook: Option<&'a Hook>,
    pub(super) programs: Vec<(Invocation, Exit)>,
    pub(super) killed_stragglers: bool,
    /// Some of its processes go on running, and reporting to its journal.
    pub(super) left_server: bool,
    /// The servers' activity when the test began.
    pub(super) activity: Activity,
    instruments: &'a Instruments<'a>,
    objects: &'a Objects,
    processes: Vec<u32>,
}

impl<'a> Trial<'a> {
    pub(super) fn begin(
        instruments: &'a Instruments<'a>,
        objects: &'a Objects,
        hook: Option<&'a Hook>,
    ) -> Result<Self> {
        let folder = instruments.new_folder()?;
        if let Some(hook) = hook {
            hook.begin(&folder)?;
        }
        Ok(Self {
            began: File::open(&folder).and_then(|folder| folder.metadata()?.modified()).in_file(&folder)?,
            started: Instant::now(),
            folder,
            hook,
            programs: Vec::new(),
            killed_stragglers: false,
            left_server: false,
            activity: instruments.servers.activity(),
            instruments,
            objects,
            processes: Vec::new(),
        })
    }

    pub(super) fn launch(
        &mut self,
        mut program: Invocation,
        sources: &[Box<dyn CoverageSource + '_>],
    ) -> Result<Finished> {
        program.timeout = program.timeout.or(self.instruments.timeout);
        let mut finished = self.run(&program, sources)?;
        if self.hook.is_some_and(|hook| hook.disturbed(&finished)) {
            let message = "a program cannot load the hook, so its tests run again without it, and are not judged. To have \
                           them judged by the coverage that they leave, set `opened = false` under [collect].";
            self.instruments.warn_once("hook", message);
            if self.programs.is_empty() {
                *self = Self::begin(self.instruments, self.objects, None)?;
            }
            self.hook = None;
            finished = self.run(&program, sources)?;
        }
        self.programs.push((program, finished.exit));
        self.processes.push(finished.process);
        self.killed_stragglers |= finished.killed_stragglers;
        Ok(finished)
    }

    fn run(&self, program: &Invocation, sources: &[Box<dyn CoverageSource + '_>]) -> Result<Finished> {
        let mut measured = attach_profiles(attach_counters(program.clone(), &self.folder), &self.folder);
        for source in sources {
            measured = source.attach(measured, &self.folder)?;
        }
        match self.hook {
            Some(hook) => hook.watch(&self.folder, measured).run(),
            None => measured.run(),
        }
    }

    /// Waits a little for processes that have left the test's group, and gives the account of them all.
    pub(super) fn end(&mut self) -> Result<Option<Journal>> {
        let Some(hook) = self.hook else { return Ok(None) };
        let ended = Instant::now();
        loop {
            let journal = hook.read(&self.folder, &self.processes)?;
            let is_over = journal.living().is_empty();
            // The last process may have done more, and ended, since the journal was read.
            if is_over && !journal.has_grown() {
                return Ok(Some(journal));
            }
            if ended.elapsed() > LINGER {
                self.left_server = true;
                return Ok(Some(journal));
            }
            check_stop()?;
            std::thread::sleep(NAP);
        }
    }

    /// The reasons to think that the test ran more than its counters show.
    pub(super) fn doubts(&self, journal: Option<&Journal>) -> Vec<Doubt> {
        let mut gaps = journal.map(Journal::gaps).unwrap_or_default();
        let blind = journal.is_none_or(Journal::is_blind);
        if blind && self.objects.strayed(self.instruments.root(), self.began) {
            gaps.insert(0, Flaw::CountersInBuildTree);
        }
        let gave_up_hook = self.hook.is_none() && self.instruments.hook.is_some();
        if gave_up_hook {
            gaps.push(Flaw::UnwatchedProcess);
        }
        if self.left_server {
            gaps.push(Flaw::LeftProcess);
        }
        if blind && self.killed_stragglers {
            gaps.push(Flaw::KilledProcesses);
        }
        gaps.into_iter().unique().map(Flaw::on_all).collect()
    }
}

impl Drop for Trial<'_> {
    fn drop(&mut self) {
        // What stays goes with the whole scratch folder.
        if !self.left_server {
            let _ = fs::remove_dir_all(&self.folder);
        }
    }
}
