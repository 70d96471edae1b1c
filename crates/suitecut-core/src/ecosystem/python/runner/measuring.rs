//! Makes observations of the events of a measurement.

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

use super::events::{Ended, Event};
use crate::Result;
use crate::coverage::Meter;
use crate::ecosystem::python::coverage::PythonTracer;
use crate::hook::Hook;
use crate::model::{Observation, Output, TestCase};
use crate::runner::Observed;
use crate::site::Finished;

/// The hook's journal is read from its start each time, so events wait until that costs little beside the run.
const SHORTEST_WAIT: Duration = Duration::from_secs(1);
const WAIT_PER_READING: u32 = 50;

pub(super) struct Measuring<'m, 'r> {
    tests: HashMap<&'m str, &'m TestCase>,
    meter: &'m mut Meter<'r>,
    observed: Observed<'m>,
    hook: Option<&'m Hook>,
    tracer: Option<PythonTracer<'m>>,
    waiting: Vec<Event>,
    next_reading: Instant,
}

impl<'m, 'r> Measuring<'m, 'r> {
    pub(super) fn new(
        tests: &'m [TestCase],
        hook: Option<&'m Hook>,
        meter: &'m mut Meter<'r>,
        observed: Observed<'m>,
    ) -> Self {
        let tests = tests.iter().map(|test| (test.name.as_str(), test)).collect();
        let next_reading = Instant::now() + SHORTEST_WAIT;
        Self { tests, meter, observed, hook, tracer: None, waiting: Vec::new(), next_reading }
    }

    fn observe(&mut self, ended: Ended) -> Result<()> {
        let Some(test) = self.tests.get(&*ended.name) else { return Ok(()) };
        let measured = self.tracer.as_mut().zip(ended.scope);
        let (profile, doubts) =
            measured.map(|(tracer, scope)| tracer.take_test(scope, &mut self.meter.recording)).unwrap_or_default();
        (self.observed)(Observation {
            outcome: ended.outcome,
            seconds: Some(ended.seconds),
            command: Some(test.command.clone()),
            file: test.file.clone(),
            outputs: vec![Output::new(ended.output.as_bytes())],
            profile,
            doubts,
            ..Observation::named(&test.name)
        })
    }

    /// A process has begun, and reports to this folder.
    pub(super) fn process_began(&mut self, folder: &Path) {
        self.tracer = Some(PythonTracer::new(folder, self.hook));
    }

    /// The end of a test that was asked for, or what the tracer sends.
    pub(super) fn hear(&mut self, event: Event) {
        self.waiting.push(event);
    }

    /// All events so far have been heard.
    pub(super) fn caught_up(&mut self, is_over: bool) -> Result<()> {
        let began = Instant::now();
        if self.waiting.is_empty() || (!is_over && began < self.next_reading) {
            return Ok(());
        }
        let is_whole = self.tracer.as_mut().map_or(Ok(true), PythonTracer::read_journal)?;
        self.next_reading = Instant::now() + SHORTEST_WAIT.max(began.elapsed() * WAIT_PER_READING);
        if !is_whole && !is_over {
            return Ok(());
        }
        for event in std::mem::take(&mut self.waiting) {
            match (event, &mut self.tracer) {
                (Event::Ended(ended), _) => self.observe(ended)?,
                (Event::Module(module), Some(tracer)) => tracer.add_module(module, &mut self.meter.recording),
                (Event::Scope(scope), Some(tracer)) => tracer.add_scope(&scope, self.meter)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// The runner has failed although no test did, as it does for a hook.
    pub(super) fn session_failed(&mut self, runner: &'static str, finished: &Finished) {
        self.meter.instruments.run_failed(runner, self.tests.keys().map(|&name| name.into()).collect(), finished);
    }
}
