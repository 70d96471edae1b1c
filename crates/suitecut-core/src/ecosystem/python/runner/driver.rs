//! Measures tests in one process, and starts another for the rest whenever a test crashes or hangs.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::events::{Ended, Event, Job, Listed, Orders, Request};
use super::measuring::Measuring;
use super::process::{Launcher, Process};
use crate::Result;
use crate::model::Outcome;
use crate::site::{Exit, Finished};

pub(super) struct Driver<'a> {
    pub(super) launcher: &'a Launcher,
    /// For each test.
    pub(super) timeout: Option<Duration>,
    /// For a run that is only compared: the files to collect. Its tests run in the order given.
    pub(super) only_files: Option<Vec<PathBuf>>,
}

impl Driver<'_> {
    /// `ready` is a process that has collected these tests already.
    pub(super) fn drive(&self, tests: &[&Listed], mut ready: Option<Process>, measuring: &mut Measuring) -> Result<()> {
        let mut waiting = HashSet::new();
        for test in tests {
            match &test.error {
                Some(error) => {
                    let ended = Ended::unmeasured(test.name.clone(), Outcome::Failed, 0.0, error.clone());
                    measuring.hear(Event::Ended(ended));
                }
                None => _ = waiting.insert(test.name.as_str()),
            }
        }
        while !waiting.is_empty() {
            let remaining: Vec<&Listed> = tests.iter().copied().filter(|test| waiting.contains(&*test.name)).collect();
            let mut process = ready.take().map_or_else(|| self.collect(), Ok)?;
            process.adapter.order(&Orders { tests: remaining, is_ordered: self.only_files.is_some() })?;
            let waited_before = waiting.len();
            self.follow(&mut process, &mut waiting, measuring)?;
            if waiting.len() == waited_before {
                // Tests that this process did not find stay unreported.
                let is_sound = process.adapter.finished.as_ref().is_none_or(ended_well);
                return if is_sound { Ok(()) } else { Err(self.launcher.failure(&process.adapter)) };
            }
        }
        measuring.caught_up(true)
    }

    fn collect(&self) -> Result<Process> {
        Ok(self
            .launcher
            .collect(Request { job: Job::Measure, files: self.only_files.clone(), ..Request::default() })?
            .0)
    }

    fn follow(
        &self,
        Process { adapter, early, .. }: &mut Process,
        waiting: &mut HashSet<&str>,
        measuring: &mut Measuring,
    ) -> Result<()> {
        measuring.process_began(&adapter.folder);
        let mut running = None::<(String, Instant)>;
        let mut has_failure = false;
        let finished = loop {
            for event in early.drain(..).chain(adapter.unhurried_news()?) {
                match event {
                    Event::Started { name } => running = Some((name, Instant::now())),
                    Event::Ended(ended) => {
                        running = None;
                        if waiting.remove(&*ended.name) {
                            has_failure |= ended.outcome.is_failure();
                            measuring.hear(Event::Ended(ended));
                        }
                    }
                    other => measuring.hear(other),
                }
            }
            if let Some(finished) = adapter.finished.clone() {
                break finished;
            }
            measuring.caught_up(false)?;
            if running.as_ref().zip(self.timeout).is_some_and(|((_, since), limit)| since.elapsed() >= limit) {
                adapter.stop()?;
            }
        };
        match running.filter(|(name, _)| waiting.remove(&**name)) {
            Some((name, since)) => {
                let seconds = since.elapsed().as_secs_f64();
                let ended = Ended::unmeasured(name, adapter.cut_short(), seconds, adapter.last_words());
                measuring.hear(Event::Ended(ended));
            }
            None if !has_failure && !ended_well(&finished) => {
                measuring.session_failed(self.launcher.framework.name(), &finished)
            }
            None => {}
        }
        measuring.caught_up(true)
    }
}

/// pytest exits with 5 if it had no test to run.
fn ended_well(finished: &Finished) -> bool {
    matches!(finished.exit, Exit::Code(0 | 5))
}
