//! Runs tests in one pytest process, and starts another for the rest whenever a test crashes or hangs.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::time::Instant;

use super::events::{Ended, Event, Job, Listed, Orders, Request};
use super::process::{Launcher, Process};
use crate::Result;
use crate::model::Outcome;
use crate::runner::RunOptions;
use crate::site::{Exit, Finished};

/// What a job does with the events of its pytest processes.
pub(super) trait Listener {
    /// A process has begun, and reports to this folder.
    fn process_began(&mut self, _folder: &Path) {}

    /// The end of a test that was asked for, or what the tracer sends.
    fn hear(&mut self, event: Event) -> Result<()>;

    /// All events so far have been heard.
    fn caught_up(&mut self, _is_over: bool) -> Result<()> {
        Ok(())
    }

    /// pytest has failed although no test did, as it does for a hook or for a coverage threshold.
    fn session_failed(&mut self, finished: &Finished);
}

pub(super) struct Driver<'a> {
    pub(super) launcher: &'a Launcher,
    pub(super) request: Request,
    pub(super) options: RunOptions,
}

impl Driver<'_> {
    /// `ready` is a process that has collected these tests already.
    pub(super) fn drive(
        &self,
        tests: &[&Listed],
        mut ready: Option<Process>,
        listener: &mut dyn Listener,
    ) -> Result<()> {
        let mut waiting = HashSet::new();
        for test in tests {
            match &test.error {
                Some(error) => {
                    let ended = Ended::unmeasured(test.name.clone(), Outcome::Failed, 0.0, error.clone());
                    listener.hear(Event::Finished(ended))?;
                }
                None => _ = waiting.insert(test.name.as_str()),
            }
        }
        while !waiting.is_empty() && self.options.deadline.is_none_or(|deadline| Instant::now() < deadline) {
            let remaining: Vec<&Listed> = tests.iter().copied().filter(|test| waiting.contains(&*test.name)).collect();
            let mut process = ready.take().map_or_else(|| self.collect(&remaining), Ok)?;
            process.adapter.order(&Orders { tests: remaining, deadline: self.options.unix_deadline() })?;
            let waited_before = waiting.len();
            self.follow(&mut process, &mut waiting, listener)?;
            if waiting.len() == waited_before {
                // Tests that this process did not find stay unreported.
                let is_sound = process.adapter.finished.as_ref().is_none_or(ended_well);
                return if is_sound { Ok(()) } else { Err(self.launcher.failure(&process.adapter)) };
            }
        }
        listener.caught_up(true)
    }

    fn collect(&self, tests: &[&Listed]) -> Result<Process> {
        let mut request = self.request.clone();
        // A measurement collects everything, so that what is imported before the first test is always the same.
        if request.job == Job::Run && !request.keeps_coverage {
            let files: BTreeSet<_> = tests.iter().map(|test| test.file.clone()).collect();
            request.files = Some(files.into_iter().collect());
        }
        Ok(self.launcher.collect(request)?.0)
    }

    fn follow(
        &self,
        Process { adapter, early, .. }: &mut Process,
        waiting: &mut HashSet<&str>,
        listener: &mut dyn Listener,
    ) -> Result<()> {
        listener.process_began(&adapter.folder);
        let mut running = None::<(String, Instant)>;
        let mut has_failure = false;
        let finished = loop {
            for event in early.drain(..).chain(adapter.news()?) {
                match event {
                    Event::Started { name } => running = Some((name, Instant::now())),
                    Event::Finished(ended) => {
                        running = None;
                        if waiting.remove(&*ended.name) {
                            has_failure |= ended.outcome.is_failure();
                            listener.hear(Event::Finished(ended))?;
                        }
                    }
                    other => listener.hear(other)?,
                }
            }
            if let Some(finished) = adapter.finished.clone() {
                break finished;
            }
            listener.caught_up(false)?;
            if running.as_ref().zip(self.options.timeout).is_some_and(|((_, since), limit)| since.elapsed() >= limit) {
                adapter.stop()?;
            }
        };
        match running.filter(|(name, _)| waiting.remove(&**name)) {
            Some((name, since)) => {
                let seconds = since.elapsed().as_secs_f64();
                let ended = Ended::unmeasured(name, adapter.cut_short(), seconds, adapter.last_words());
                listener.hear(Event::Finished(ended))?;
            }
            None if !has_failure && !ended_well(&finished) => listener.session_failed(&finished),
            None => {}
        }
        listener.caught_up(true)
    }
}

/// pytest exits with 5 if it had no test to run.
fn ended_well(finished: &Finished) -> bool {
    matches!(finished.exit, Exit::Code(0 | 5))
}
