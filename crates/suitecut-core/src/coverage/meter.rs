//! Measures one test at a time: starts its programs under the coverage sources and the hook, and gathers what they left.

use crate::hook::How;
use crate::surroundings::{Spelling, spelled_names};
use std::path::Path;

use itertools::Itertools;

use super::gcda::{Objects, PREFIX};
use super::gdb;
use super::instruments::Instruments;
use super::llvm::read_other_profiles;
use super::recording::Recording;
use super::source::CoverageSource;
use super::trial::Trial;
use crate::Result;
use crate::hook::{Access, Journal};
use crate::locking::lock;
use crate::model::{CallSequence, Criterion, Doubt, Flaw, Kind, Observation, Outcome, Output, TestCase};
use crate::site::{Finished, Invocation};

/// Starts a process of a test, with or without coverage.
pub(crate) type Launch<'a> = &'a mut dyn FnMut(Invocation) -> Result<Finished>;

/// Measures tests, one after another. Each thread has its own.
pub(crate) struct Meter<'a> {
    pub(crate) instruments: &'a Instruments<'a>,
    objects: &'a Objects,
    pub(crate) recording: Recording<'a>,
}

impl<'a> Meter<'a> {
    pub(crate) fn new(instruments: &'a Instruments<'a>, objects: &'a Objects) -> Self {
        Self { instruments, objects, recording: Recording::new(instruments) }
    }

    /// Records the .gcda files that the hook has sent to a folder.
    pub(crate) fn read_counters(&mut self, prefix: &Path) -> Result<Vec<Doubt>> {
        Ok(self.objects.read_counters(prefix, &mut self.recording)?.unwrap_or_default())
    }

    /// Measures a test that `execute` runs. All the programs that it launches add up. Counters of C and C++ are read
    /// whatever the `sources` are.
    pub(crate) fn observe(
        &mut self,
        test: &TestCase,
        mut sources: Vec<Box<dyn CoverageSource + '_>>,
        execute: impl FnOnce(Launch<'_>) -> Result<(Outcome, Finished)>,
    ) -> Result<Observation> {
        let mut trial = Trial::begin(self.instruments, self.objects, self.instruments.hook.as_ref())?;
        let (outcome, finished) = execute(&mut |program| trial.launch(program, &sources))?;
        self.recording.journal = trial.end()?;
        self.instruments.check_room()?;

        let mut doubts = Vec::new();
        for source in &mut sources {
            doubts.extend(source.read(&trial.folder, outcome, &mut self.recording)?);
        }
        doubts.extend(read_other_profiles(&trial.folder, &mut self.recording)?);
        let journal = self.recording.journal.take();
        doubts.extend(trial.doubts(journal.as_ref()));
        let cut_short = matches!(finished.exit.outcome(), Outcome::Crashed | Outcome::Timeout)
            || trial.killed_stragglers
            || trial.left_server;
        let counters = self.objects.read_counters(&trial.folder.join(PREFIX), &mut self.recording);
        let has_counters = matches!(counters, Ok(Some(_)));
        match counters {
            Ok(found) => doubts.extend(found.unwrap_or_default()),
            // A process that is killed while it writes leaves half a file.
            Err(_) if cut_short => _ = self.recording.recorder.finish(),
            Err(error) => return Err(error),
        }
        if let Some(journal) = &journal {
            doubts.extend(self.objects.read_held(journal, &trial.folder, &mut self.recording)?);
            doubts.extend(self.record_surroundings(test, &trial, journal, &sources)?);
        }

        let mut observation = Observation {
            outcome,
            seconds: Some(finished.seconds),
            exit_code: finished.exit.code(),
            command: Some(test.command.clone()),
            profile: self.recording.recorder.finish(),
            outputs: vec![Output::new(&finished.printed())],
            doubts: doubts.into_iter().unique().collect(),
            ..Observation::named(&test.name)
        };
        if self.instruments.settings.calls {
            observation.calls = match journal.filter(Journal::sees_calls) {
                Some(journal) => journal.calls(),
                None if has_counters && !cut_short => self.calls_through_gdb(&trial, &mut observation)?,
                None => None,
            };
        }
        Ok(observation)
    }

    /// Records the files that a test used, and what it shares with other tests through files and servers.
    fn record_surroundings(
        &mut self,
        test: &TestCase,
        trial: &Trial<'_>,
        journal: &Journal,
        sources: &[Box<dyn CoverageSource + '_>],
    ) -> Result<Option<Doubt>> {
        let instruments = self.instruments;
        let Some(hook) = trial.hook else { return Ok(None) };
        let served = instruments.servers.served(&test.name, &trial.activity, hook)?;
        if served.with_code {
            instruments.doubt(vec![test.name.clone()], Flaw::Served);
        }
        if trial.left_server {
            let mut others = instruments.servers.add(&trial.folder, journal, trial.started);
            others.retain(|other| *other != test.name);
            instruments.doubt(others, Flaw::Served);
        }

        let seen: Vec<&Access> = journal.sections().iter().flat_map(|section| &section.accesses).collect();
        let dependents = lock(&instruments.leftovers).add(&test.name, trial.began, &seen, instruments.scratch());
        instruments.doubt(dependents, Flaw::ReadLeftover);

        let Some(accesses) = journal.accesses() else {
            let message = format!(
                "`{}` runs a program that cannot be watched, so a change to any file that is not measured selects it.",
                test.name
            );
            instruments.warn_once("blind", &message);
            return Ok(None);
        };
        let commands = trial.programs.iter().flat_map(|(program, _)| &program.args).map(|word| word.as_encoded_bytes());
        for (_, name) in
            commands.chain([test.command.as_bytes()]).flat_map(|text| spelled_names(text, Spelling::Script))
        {
            self.recording.surrounding(name.as_ref(), How::Variable);
        }
        let is_input = |access: &&Access| !sources.iter().any(|source| source.is_of_a_build(access));
        Ok(self.recording.accessed(accesses.chain(&served.accesses).filter(is_input)))
    }

    fn calls_through_gdb(&self, trial: &Trial<'_>, observation: &mut Observation) -> Result<Option<CallSequence>> {
        let functions = observation.profile[Kind::Function].iter().flat_map(|hits| &hits.points);
        let names = functions.map(|id| self.instruments.catalogue.point(Kind::Function, id).name.into());
        let names: Vec<String> = names.sorted_unstable().dedup().collect();
        if names.is_empty() || trial.programs.is_empty() {
            return Ok(None);
        }
        self.instruments.check_gdb()?;
        let calls = gdb::calls(&trial.programs, &names, &trial.folder)?;
        if calls.is_none() {
            observation.doubts.push(Flaw::DebuggerFailed.on(Criterion::Calls));
        }
        Ok(calls)
    }
}
