//! Runs tests on mutants in forks of a process that has collected them, since a start costs as much as hundreds of tests.
//!
//! A mutant in code that runs at import must be on from the start, so it gets a process of its own.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::events::{Event, Job, Listed, Orders, Request};
use super::process::{Launcher, Process};
use crate::model::{Outcome, TestCase};
use crate::runner::adapter::{Adapter, Resident};
use crate::runner::{Mutation, TestResult};
use crate::switch::{Marks, MutantId, Setting, Switchboard};
use crate::{Error, Result};

#[derive(Default)]
pub(super) struct Servers {
    /// Started while no mutant was on.
    plain: Option<Plain>,
    mutated: Option<Mutated>,
}

pub(super) struct Plain {
    adapter: Adapter,
    /// What its start reached, and took.
    pub(super) marks: Marks,
    steps: u64,
    time: Duration,
}

struct Mutated {
    id: MutantId,
    /// The only module that it has collected.
    module: Option<PathBuf>,
    /// It has ended if the mutant keeps pytest from starting.
    adapter: Adapter,
}

impl Mutated {
    fn is_alive(&self) -> bool {
        self.adapter.finished.is_none()
    }

    /// `None` if the process cannot start anew, or the mutant keeps it from that.
    fn start_anew(mut self, request: &Request, limit: Duration) -> Result<Option<Adapter>> {
        if self.is_alive() {
            self.adapter.order(request)?;
            self.adapter.gather(Duration::ZERO, Some(limit), |event| matches!(event, Event::Listed { .. }))?;
        }
        Ok(self.is_alive().then_some(self.adapter))
    }
}

impl Resident for Servers {
    const KEPT: usize = 4;
}

impl Servers {
    pub(super) fn plain(&mut self, launcher: &Launcher, board: &Switchboard) -> Result<&mut Plain> {
        if let Some(alive) = self.plain.take().filter(|plain| plain.adapter.finished.is_none()) {
            return Ok(self.plain.insert(alive));
        }
        board.set(Setting::Compare)?;
        let began = Instant::now();
        let (Process { adapter, .. }, listing) = launcher.try_to_collect(request(None), Some(board), None)?;
        if listing.is_none() {
            return Err(Error::new(format!(
                "{} does not start in suitecut's copy of the project{}",
                launcher.framework.name(),
                adapter.last_words()
            ))
            .cure("Check that the tests run in a fresh copy of the project."));
        }
        Ok(self.plain.insert(Plain {
            adapter,
            marks: board.marks()?,
            steps: board.read()?.steps,
            time: began.elapsed(),
        }))
    }

    pub(super) fn run(
        &mut self,
        launcher: &Launcher,
        tests: &[&TestCase],
        mutation: Mutation,
    ) -> Result<Vec<TestResult>> {
        let Mutation { board, setting, timeout, .. } = mutation;
        let plain = self.plain(launcher, board)?;
        let (id, most_steps, limit) = match setting {
            Setting::Mutant { id, most_steps } if plain.marks.changed.contains(id) => {
                (id, most_steps.saturating_add(10 * plain.steps), timeout.saturating_add(10 * plain.time))
            }
            _ => return board.set(setting).and_then(|()| run_in_fork(&mut plain.adapter, tests, timeout)),
        };
        // Most mutants fall to the first tests, so at first only their module is collected.
        let of_one_module = tests.chunk_by(|a, b| a.file == b.file).next().unwrap_or_default();
        let module = tests[0].file.as_ref().map(|file| launcher.root.join(file));
        let mutated = match self.mutated.take() {
            Some(earlier)
                if earlier.id == id && earlier.is_alive() && (earlier.module.is_none() || earlier.module == module) =>
            {
                earlier
            }
            earlier => {
                let module = module.filter(|_| earlier.as_ref().is_none_or(|it| it.id != id));
                let request = Request { root: launcher.root.clone(), keeps_start: true, ..request(module.clone()) };
                let start = || board.set(Setting::Mutant { id, most_steps });
                start()?;
                let adapter = match earlier.map(|it| it.start_anew(&request, limit)).transpose()?.flatten() {
                    Some(adapter) => adapter,
                    None => {
                        start().and_then(|()| launcher.try_to_collect(request, Some(board), Some(limit)))?.0.adapter
                    }
                };
                Mutated { id, module, adapter }
            }
        };
        let tests = if mutated.module.is_some() { of_one_module } else { tests };
        board.set(setting)?;
        run_in_fork(&mut self.mutated.insert(mutated).adapter, tests, timeout)
    }
}

fn request(module: Option<PathBuf>) -> Request {
    Request { job: Job::Serve, files: module.map(|module| vec![module]), ..Request::default() }
}

fn run_in_fork(adapter: &mut Adapter, tests: &[&TestCase], timeout: Duration) -> Result<Vec<TestResult>> {
    let named = Vec::from_iter(tests.iter().map(|test| Listed { name: test.name.clone(), ..Listed::default() }));
    adapter.rings = true;
    adapter.order(&Orders { tests: named.iter().collect(), is_ordered: true })?;
    let events = adapter.gather(Duration::ZERO, Some(timeout), |event| matches!(event, Event::Served {}))?;
    let ended = |event| if let Event::Ended(ended) = event { Some(TestResult::from(ended)) } else { None };
    let mut results = Vec::from_iter(events.into_iter().filter_map(ended));
    if let Some(next) = tests.get(results.len())
        && results.iter().all(|result| result.outcome == Outcome::Passed)
    {
        results.push(TestResult::untimed(&next.name, adapter.cut_short(), ""));
    }
    Ok(results)
}
