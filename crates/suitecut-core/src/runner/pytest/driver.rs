//! Runs tests in one pytest process, and starts another for the rest whenever a test crashes or hangs.

use std::collections::{BTreeSet, HashSet};
use std::time::{Duration, Instant, SystemTime};

use super::events::{Ended, Event, Job, Listed, Orders, Request};
use super::session::{Launcher, Session, ended_well, last_words};
use crate::Result;
use crate::model::Outcome;
use crate::process::{Exit, Finished};

/// What a job does with the events of its pytest processes.
pub(super) trait Listener {
    fn session_began(&mut self, _session: &Session) {}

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
    /// For each test.
    pub(super) timeout: Option<Duration>,
    pub(super) deadline: Option<Instant>,
}

impl Driver<'_> {
    /// `ready` is a process that has collected these tests already.
    pub(super) fn drive(
        &self,
        tests: &[&Listed],
        mut ready: Option<Session>,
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
        while !waiting.is_empty() && self.deadline.is_none_or(|deadline| Instant::now() < deadline) {
            let remaining: Vec<&Listed> = tests.iter().copied().filter(|test| waiting.contains(&*test.name)).collect();
            let mut session = ready.take().map_or_else(|| self.collect(&remaining), Ok)?;
            session.order(&Orders { tests: remaining, deadline: self.deadline.map(unix_time) })?;
            let waited_before = waiting.len();
            self.follow(&mut session, &mut waiting, listener)?;
            if waiting.len() == waited_before {
                // Tests that this process did not find stay unreported.
                let failed = session.finished().filter(|finished| !ended_well(finished));
                return failed.map_or(Ok(()), |finished| Err(self.launcher.failure(finished)));
            }
        }
        listener.caught_up(true)
    }

    fn collect(&self, tests: &[&Listed]) -> Result<Session> {
        let mut request = self.request.clone();
        // A measurement collects everything, so that what is imported before the first test is always the same.
        if request.job == Job::Run && !request.keeps_coverage {
            let files: BTreeSet<_> = tests.iter().map(|test| test.file.clone()).collect();
            request.files = Some(files.into_iter().collect());
        }
        Ok(self.launcher.collect(request)?.0)
    }

    fn follow(&self, session: &mut Session, waiting: &mut HashSet<&str>, listener: &mut dyn Listener) -> Result<()> {
        listener.session_began(session);
        let mut running = None::<(String, Instant)>;
        let mut has_failure = false;
        let finished = loop {
            for event in session.news()? {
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
            if let Some(finished) = session.finished() {
                break finished;
            }
            listener.caught_up(false)?;
            if running.as_ref().zip(self.timeout).is_some_and(|((_, since), limit)| since.elapsed() >= limit) {
                session.stop();
            }
        };
        match running.filter(|(name, _)| waiting.remove(&**name)) {
            Some((name, since)) => {
                let outcome = if finished.exit == Exit::TimedOut { Outcome::Timeout } else { Outcome::Crashed };
                let seconds = since.elapsed().as_secs_f64();
                listener.hear(Event::Finished(Ended::unmeasured(name, outcome, seconds, last_words(finished))))?;
            }
            None if !has_failure && !ended_well(finished) => listener.session_failed(finished),
            None => {}
        }
        listener.caught_up(true)
    }
}

fn unix_time(instant: Instant) -> f64 {
    let time = SystemTime::now() + instant.saturating_duration_since(Instant::now());
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or(Duration::ZERO).as_secs_f64()
}
