//! Runs tests on mutants, and says what counts as a kill.
//!
//! A kill needs three runs: two that go wrong with the mutant, and then one that goes right without it. A test that
//! ever goes wrong without a mutant is flaky, and loses all its kills.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::allowance::Allowance;
use super::journal::{Entry, FirstRun, Journal, Normal, Rehearsal};
use super::population::Population;
use super::search::{Found, Judge, Rank};
use super::workshop::Workshop;
use crate::analysis::affected::Masks;
use crate::hashing::{Digest, digest};
use crate::locking::lock;
use crate::model::{Outcome, TestCase};
use crate::progress::Progress;
use crate::runner::{Mutation, TestResult};
use crate::site::{Locks, Turn, check_stop};
use crate::store::{Test, TestId};
use crate::switch::{Custody, MutantId, Reading, Setting, Switchboard, Watch};
use crate::{Error, Result};

/// A mutant may take this many times a test's usual steps and time, besides a fixed allowance.
const STEP_FACTOR: u64 = 10;
const TIME_FACTOR: f64 = 10.0;
const SPARE_SECONDS: f64 = 5.0;
/// How often a test must go right without a mutant before its first kill counts.
const FIRST_CONTROLS: usize = 4;
/// Tests are tried in groups that grow to this size. The journal is written after each.
const LARGEST_GROUP: usize = 256;

/// A test that can be tried.
pub(super) struct TriedTest {
    pub(super) id: TestId,
    /// Its full name.
    pub(super) name: String,
    /// The place of its suite's workshop among all.
    pub(super) workshop: usize,
    pub(super) case: TestCase,
    /// Whether the runner lists it in the copy.
    pub(super) is_listed: bool,
    /// How it ended when it was measured.
    outcome: Outcome,
    seconds: f64,
}

/// What all workers share.
pub(super) struct Shared<'a> {
    /// By rank.
    pub(super) tests: Vec<TriedTest>,
    pub(super) population: &'a Population,
    pub(super) workshops: &'a [Workshop],
    /// Set if output is compared.
    pub(super) masks: Option<Masks>,
    pub(super) journal: Mutex<Journal>,
    pub(super) locks: Locks,
    /// The folders that every test may write in. The first is the experiment's own.
    pub(super) ours: Vec<PathBuf>,
    /// The tests' temporary folder, if mutants are confined.
    pub(super) temporary: Option<PathBuf>,
    pub(super) deadline: Option<Instant>,
    pub(super) progress: &'a dyn Progress,
}

pub(super) struct Worker<'a> {
    pub(super) shared: &'a Shared<'a>,
    pub(super) board: Switchboard,
}

/// One run of one test.
struct Run {
    result: TestResult,
    reading: Reading,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Difference {
    None,
    Output,
    Outcome,
}

impl TriedTest {
    pub(super) fn new(id: TestId, measured: &Test, workshop: usize, case: Option<TestCase>) -> Self {
        Self {
            id,
            name: measured.name.clone(),
            workshop,
            is_listed: case.is_some(),
            case: case.unwrap_or_default(),
            outcome: measured.outcome,
            seconds: measured.seconds.unwrap_or(0.0),
        }
    }

    /// The switches slow a program down, and so does comparing.
    fn first_time_limit(&self) -> Duration {
        time_limit(TIME_FACTOR * self.seconds + SPARE_SECONDS)
    }
}

impl Shared<'_> {
    pub(super) fn is_out_of_time(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    pub(super) fn record(&self, entry: Entry) -> Result<()> {
        lock(&self.journal).add(entry)
    }

    /// For runs that may have a mutant on.
    pub(super) fn custody(&self, allowance: &Allowance) -> Custody {
        let confinement = self.temporary.is_some().then(|| allowance.confinement(&self.ours));
        Custody { temporary: self.temporary.clone(), confinement, watch: None }
    }

    fn allowance(&self, test: &TriedTest) -> Allowance {
        lock(&self.journal).memo.first_runs.get(&test.id).map(|run| run.allowance.clone()).unwrap_or_default()
    }

    fn has_lost(&self, test: &TriedTest, mutant: MutantId) -> bool {
        lock(&self.journal).memo.first_runs.get(&test.id).is_some_and(|run| run.lost.contains(&mutant))
    }

    /// All workers share one copy of the project, so a test never runs beside itself either.
    fn turn(&self, tests: &[&TestCase], alone: bool) -> Turn<'_> {
        let names = tests.iter().flat_map(|test| test.locks.iter().chain([&test.name])).cloned().collect();
        self.locks.take(names, alone || tests.iter().any(|test| test.serial))
    }

    /// `None` for a test that cannot be trusted to kill.
    fn normal(&self, test: &TriedTest) -> Option<Normal> {
        let memo = &lock(&self.journal).memo;
        let mut normal = memo.first_runs.get(&test.id)?.normal.filter(|_| !memo.flaky.contains(test.id))?;
        if memo.noisy.contains(test.id) {
            normal.output = None;
        }
        Some(normal)
    }

    fn output(&self, run: &Run) -> Option<Digest> {
        let masks = self.masks.as_ref()?;
        Some(match std::str::from_utf8(&run.result.output) {
            Ok(text) => digest(masks.apply(text).as_bytes()),
            Err(_) => {
                digest(masks.apply(&String::from_iter(run.result.output.iter().copied().map(char::from))).as_bytes())
            }
        })
    }

    fn difference(&self, normal: &Normal, run: &Run) -> Difference {
        let fails = normal.outcome == Outcome::Passed && run.result.outcome.is_failure();
        let ends_otherwise = run.result.outcome != normal.outcome || run.result.exit_code != normal.exit_code;
        if fails || run.reading.ran_away || (self.masks.is_some() && ends_otherwise) {
            Difference::Outcome
        } else if normal.output.is_some() && normal.output != self.output(run) {
            Difference::Output
        } else {
            Difference::None
        }
    }
}

impl Worker<'_> {
    /// Runs a test without a mutant, and free to do what it likes.
    pub(super) fn rehearse(&mut self, test: &TriedTest, watch: Option<Watch>) -> Result<Rehearsal> {
        self.board.custody = Custody { temporary: self.shared.temporary.clone(), confinement: None, watch };
        let mut run = self.run(test, Setting::Reach, test.first_time_limit(), false);
        if !run.as_ref().is_ok_and(|run| run.result.outcome == test.outcome) {
            // The hook or another test may have disturbed it. A runner that stays and did start is not worth a new start.
            if run.is_err() || !self.shared.workshops[test.workshop].session().is_resident() {
                self.board.custody.watch = None;
            }
            run = self.run(test, Setting::Reach, test.first_time_limit(), true);
        }
        let has_worked = run?.result.outcome == test.outcome;
        let reached = self.board.marks()?.reached.iter().collect();
        Ok(Rehearsal { allowance: Allowance::default(), has_worked, reached })
    }

    /// Runs a test without a mutant, to learn how it behaves and what it reaches when it is confined.
    pub(super) fn first_run(&mut self, test: &TriedTest, rehearsal: Option<Rehearsal>) -> Result<FirstRun> {
        let Some(Rehearsal { allowance, has_worked, reached }) = rehearsal else {
            return self.run_within(test, &Allowance::default());
        };
        if !has_worked {
            return Ok(FirstRun { changed: reached, ..FirstRun::default() });
        }
        let attempt = |worker: &mut Self, allowance: &Allowance| -> Result<FirstRun> {
            // The runner did start in the rehearsal, so it is the confinement that stops it.
            let run = worker.run_within(test, allowance);
            let mut run = run.or_else(|error| error.unless_interrupted().map(|_| FirstRun::default()))?;
            let again: HashSet<MutantId> = run.changed.iter().chain(&run.harmless).copied().collect();
            run.lost = reached.iter().copied().filter(|id| !again.contains(id)).collect();
            run.changed.extend(&run.lost);
            run.is_hindered = run.normal.is_none() || !run.lost.is_empty();
            Ok(run)
        };
        let mut run = attempt(self, &allowance)?;
        // The hook does not see the ports of a program that is static or written in Go.
        let mut wider = allowance.clone();
        if run.is_hindered && wider.ports.allow_own_servers() {
            let with_servers = attempt(self, &wider)?;
            if !with_servers.is_hindered {
                if attempt(self, &allowance)?.is_hindered {
                    return Ok(with_servers);
                }
                // It works without them too, so a failure was chance and the test is flaky.
                run.is_hindered = run.normal.is_some();
            }
        }
        Ok(run)
    }

    fn run_within(&mut self, test: &TriedTest, allowance: &Allowance) -> Result<FirstRun> {
        self.board.custody = self.shared.custody(allowance);
        let timeout = test.first_time_limit();
        let mut run = self.run(test, Setting::Compare, timeout, false)?;
        let mut marks = self.board.marks()?;
        if run.result.outcome != test.outcome {
            // Comparing evaluates code twice, which this test may not bear.
            run = self.run(test, Setting::Reach, timeout, true)?;
            marks.reached |= self.board.marks()?.reached;
            marks.changed = marks.reached.clone();
        }
        let normal = Normal {
            outcome: run.result.outcome,
            exit_code: run.result.exit_code,
            output: self.shared.output(&run),
            seconds: run.result.seconds,
            steps: run.reading.steps,
        };
        Ok(FirstRun {
            normal: (run.result.outcome == test.outcome).then_some(normal),
            attached: run.reading.attached,
            harmless: (&marks.reached - &marks.changed).iter().collect(),
            changed: marks.changed.iter().collect(),
            allowance: allowance.clone(),
            ..FirstRun::default()
        })
    }

    fn run(&mut self, test: &TriedTest, setting: Setting, timeout: Duration, alone: bool) -> Result<Run> {
        let _turn = self.shared.turn(&[&test.case], alone);
        let mutation = Mutation { board: &self.board, setting, timeout };
        let results = self.shared.workshops[test.workshop].session().run_mutated(&[&test.case], mutation)?;
        let result = results.into_iter().next().ok_or_else(|| Error::new("the runner did not run a test"))?;
        Ok(Run { result, reading: self.board.read()? })
    }

    fn setting(&self, id: MutantId, usual_steps: u64) -> Setting {
        Setting::Mutant {
            id,
            most_steps: usual_steps.saturating_mul(STEP_FACTOR) + self.shared.population.spare_steps(id),
        }
    }

    /// Whether the test kills the mutant. `None` if it turns out to be flaky.
    fn kills(&mut self, mutant: MutantId, test: &TriedTest) -> Result<Option<bool>> {
        let shared = self.shared;
        let Some(normal) = shared.normal(test) else { return Ok(None) };
        let timeout = time_limit(normal.seconds);
        self.board.custody = shared.custody(&shared.allowance(test));
        for _ in 0..2 {
            let run = self.run(test, self.setting(mutant, normal.steps), timeout, false)?;
            if shared.difference(&normal, &run) == Difference::None {
                return Ok(Some(false));
            }
        }
        let has_killed = lock(&shared.journal).memo.witnesses.contains(test.id);
        for _ in 0..if has_killed { 1 } else { FIRST_CONTROLS } {
            match shared.difference(&normal, &self.run(test, Setting::Plain, timeout, false)?) {
                Difference::None => {}
                Difference::Output => {
                    shared.record(Entry::Noisy(test.id))?;
                    return self.kills(mutant, test);
                }
                Difference::Outcome => return shared.record(Entry::Flaky(test.id)).map(|()| None),
            }
        }
        shared.record(Entry::Killed(mutant, test.id))?;
        Ok(Some(true))
    }

    /// How many of the first tests surely spare the mutant.
    fn sparing(&mut self, mutant: MutantId, tests: &[(Rank, Normal)]) -> Result<usize> {
        let test_at = |&(rank, _): &(Rank, Normal)| &self.shared.tests[rank as usize];
        let process_of = |test: &(Rank, Normal)| (test_at(test).workshop, self.shared.allowance(test_at(test)));
        let (workshop, allowance) = process_of(&tests[0]);
        let tests = tests.chunk_by(|a, b| process_of(a) == process_of(b)).next().unwrap_or_default();
        let session = self.shared.workshops[workshop].session();
        if self.shared.masks.is_some() || tests.len() < 2 || !session.is_resident() {
            return Ok(0);
        }
        let cases: Vec<&TestCase> = tests.iter().map(|&(rank, _)| &self.shared.tests[rank as usize].case).collect();
        // The count goes on from one test to the next.
        let usual_steps = tests.iter().map(|(_, normal)| normal.steps).sum();
        let seconds = tests.iter().map(|(_, normal)| normal.seconds).fold(0.0, f64::max);
        let setting = self.setting(mutant, usual_steps);
        let _turn = self.shared.turn(&cases, false);
        self.board.custody = self.shared.custody(&allowance);
        let results =
            session.run_mutated(&cases, Mutation { board: &self.board, setting, timeout: time_limit(seconds) })?;
        let passed = results.iter().take_while(|result| result.outcome == Outcome::Passed).count();
        // A test may pass although a process that it started ran away.
        Ok(if passed == cases.len() && self.board.read()?.ran_away { 0 } else { passed })
    }

    fn search(&mut self, mutant: MutantId, tests: &[Rank]) -> Result<Found> {
        let shared = self.shared;
        let (spared, killers) = {
            let memo = &lock(&shared.journal).memo;
            let known = |tests: Option<&_>| tests.cloned().unwrap_or_else(roaring::RoaringBitmap::new);
            (known(memo.spared.get(&mutant)), known(memo.killers.get(&mutant)))
        };
        let mut waiting = Vec::new();
        let mut otherwise = Found::Nobody;
        for &rank in tests {
            let test = &shared.tests[rank as usize];
            if shared.has_lost(test, mutant) {
                otherwise = Found::Unfinished;
            }
            match shared.normal(test) {
                None => otherwise = Found::Unfinished,
                Some(_) if killers.contains(test.id) => {
                    otherwise = Found::Witness(rank);
                    break;
                }
                Some(_) if spared.contains(test.id) => {}
                Some(normal) => waiting.push((rank, normal)),
            }
        }

        let mut waiting = &waiting[..];
        let mut group = 1;
        while !waiting.is_empty() {
            check_stop()?;
            if shared.is_out_of_time() {
                return Ok(Found::Late);
            }
            let tried = &waiting[..group.min(waiting.len())];
            let mut spared = self.sparing(mutant, tried)?;
            if let Some(&(rank, _)) = tried.get(spared) {
                match self.kills(mutant, &shared.tests[rank as usize])? {
                    Some(true) => return Ok(Found::Witness(rank)),
                    None if otherwise == Found::Nobody => otherwise = Found::Unfinished,
                    Some(false) | None => {}
                }
                spared += 1;
            }
            let ids = tried[..spared].iter().map(|&(rank, _)| shared.tests[rank as usize].id);
            shared.record(Entry::Spared(mutant, ids.collect()))?;
            waiting = &waiting[spared..];
            group = (4 * group).min(LARGEST_GROUP);
        }
        Ok(otherwise)
    }
}

impl Judge for Worker<'_> {
    fn first_killer(&mut self, mutant: MutantId, tests: &[Rank]) -> Result<Found> {
        let found = self.search(mutant, tests)?;
        self.shared.progress.advance(1);
        Ok(found)
    }
}

fn time_limit(usual_seconds: f64) -> Duration {
    Duration::try_from_secs_f64(TIME_FACTOR * usual_seconds + SPARE_SECONDS).unwrap_or(Duration::MAX)
}
