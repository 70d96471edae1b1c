//! Which tests can kill which mutants, as one run of each test shows it.

use std::collections::HashMap;

use roaring::RoaringBitmap;

use super::journal::{Entry, FirstRun};
use super::population::Population;
use super::search::{Rank, Suspect, side_by_side};
use super::trial::{Shared, TriedTest, Worker};
use crate::locking::lock;
use crate::model::Kind;
use crate::store::Store;
use crate::switch::{Marks, MutantId, Switchboard};
use crate::{Error, Result};

pub(super) struct Reach {
    /// One for each open mutant, in their order.
    pub(super) suspects: Vec<Suspect>,
    /// The mutants whose code ran, whether or not they changed a value.
    pub(super) reached: RoaringBitmap,
}

/// Runs the tests that the journal lacks, until the time is over or a process uses the `stray` board.
pub(super) fn run_each_once<'a>(workers: &mut [Worker<'a>], stray: Option<&Switchboard>) -> Result<()> {
    let shared = workers[0].shared;
    let is_waiting = |test: &&TriedTest| !lock(&shared.journal).memo.first_runs.contains_key(&test.id);
    let with_rehearsal = |test: &'a TriedTest| (test, lock(&shared.journal).memo.rehearsals.get(&test.id).cloned());
    let mut waiting: Vec<_> = shared.tests.iter().filter(is_waiting).map(with_rehearsal).collect();
    // Tests with the same allowance can share a process.
    waiting.sort_by_cached_key(|(_, rehearsal)| rehearsal.as_ref().map(|it| it.allowance.clone()));
    let has_strayed = || stray.map_or(Ok(false), |board| board.read().map(|reading| reading.attached));
    shared.progress.start("Running each test once without a mutant", Some(waiting.len() as u64));
    side_by_side(&waiting, workers, |worker, (test, rehearsal)| {
        if shared.is_out_of_time() || has_strayed()? {
            return Ok(());
        }
        let first_run = if test.is_listed { worker.first_run(test, rehearsal.clone())? } else { FirstRun::default() };
        shared.progress.advance(1);
        if has_strayed()? { Ok(()) } else { shared.record(Entry::Ran(test.id, first_run)) }
    })?;
    Ok(())
}

impl Reach {
    /// `None` if some test has not had its first run.
    pub(super) fn gather(
        store: &Store,
        population: &Population,
        open: &[MutantId],
        worker: &mut Worker<'_>,
    ) -> Result<Option<Self>> {
        let shared = worker.shared;
        let start_ups = (0..shared.workshops.len()).map(|it| start_up(worker, it)).collect::<Result<Vec<_>>>()?;
        let places: HashMap<MutantId, usize> = open.iter().copied().zip(0..).collect();
        let mut suspects: Vec<Suspect> = open.iter().map(|&id| Suspect { id, ..Suspect::default() }).collect();
        let mut reached = start_ups.iter().fold(RoaringBitmap::new(), |all, marks| all | &marks.reached);
        let mut blind: Vec<Rank> = Vec::new();
        let mut journal = lock(&shared.journal);
        for (rank, test) in (0..).zip(&shared.tests) {
            let Some(run) = journal.memo.first_runs.get(&test.id) else { return Ok(None) };
            reached.extend(run.changed.iter().chain(&run.harmless));
            for &place in run.changed.iter().filter_map(|id| places.get(id)) {
                suspects[place].direct.insert(rank);
            }
            if !run.attached || run.normal.is_none() {
                blind.push(rank);
            }
        }

        // A test that broke off, or ran another build, says nothing of the mutants on the lines that it is known to run.
        let telling_points: Vec<_> = open.iter().map(|&id| population.telling_points(id)).collect();
        let mut missed_any = false;
        for rank in blind {
            let test = shared.tests[rank as usize].id;
            let lines = store.set(test, Kind::Line)?.unwrap_or_default();
            let missed = suspects.iter_mut().zip(&telling_points).filter(|(_, points)| !points.is_disjoint(&lines));
            for (suspect, _) in missed {
                suspect.direct.insert(rank);
                journal.memo.flaky.insert(test);
                missed_any = true;
            }
        }
        let is_any_hindered = journal.memo.first_runs.values().any(|run| run.is_hindered);
        if missed_any && !is_any_hindered && shared.tests.iter().all(|test| journal.memo.flaky.contains(test.id)) {
            journal.clear()?;
            return Err(Error::new("no test runs the mutated code and ends as it did when it was measured").cure(
                format!(
                    "Check that `{}` passes in a fresh copy of the project, and runs the programs of that copy.",
                    shared.tests[0].name
                ),
            ));
        }

        for (workshop, start_up) in start_ups.iter().enumerate() {
            let all: RoaringBitmap =
                (0..).zip(&shared.tests).filter(|it| it.1.workshop == workshop).map(|it| it.0).collect();
            for suspect in suspects.iter_mut().filter(|suspect| start_up.changed.contains(suspect.id)) {
                suspect.indirect |= &all - &suspect.direct;
            }
        }
        Ok(Some(Self { suspects, reached }))
    }
}

/// If no test of the workshop works, no mutant will be on in it, and its runner need not be confined.
fn start_up(worker: &mut Worker<'_>, workshop: usize) -> Result<Marks> {
    let shared = worker.shared;
    worker.board.custody = {
        let memo = &lock(&shared.journal).memo;
        let runs =
            shared.tests.iter().filter(|it| it.workshop == workshop).filter_map(|it| memo.first_runs.get(&it.id));
        let least = runs.filter(|run| run.normal.is_some()).map(|run| &run.allowance).min();
        least.map(|allowance| shared.custody(allowance)).unwrap_or_default()
    };
    shared.workshops[workshop].session().start_up(&worker.board)
}

pub(super) fn warn_of_unfinished(shared: &Shared<'_>) {
    let memo = &lock(&shared.journal).memo;
    let each = if shared.temporary.is_some() { 2 } else { 1 };
    let runs = |test: &TriedTest| match memo.first_runs.contains_key(&test.id) {
        true => each,
        false => usize::from(memo.rehearsals.contains_key(&test.id)),
    };
    shared.progress.warn(&format!(
        "the time ran out before any mutant was tried, after {} of the {} runs that the tests need first. The same command goes on from there.",
        shared.tests.iter().map(runs).sum::<usize>(),
        each * shared.tests.len()
    ));
}

pub(super) fn warn_of_untrusted(shared: &Shared<'_>) {
    let memo = &lock(&shared.journal).memo;
    let is_hindered = |test: &&TriedTest| memo.first_runs.get(&test.id).is_some_and(|run| run.is_hindered);
    let mut hindered = RoaringBitmap::new();
    for test in shared.tests.iter().filter(is_hindered) {
        hindered.insert(test.id);
        shared
            .progress
            .warn(&format!("{} does not run the same when confined, so it leaves mutants undecided.", test.name));
    }
    let causes = [
        (&(&memo.flaky - hindered), "are flaky, or do not work in suitecut's copy, and so kill nothing"),
        (&memo.noisy, "print something else on each run, so only their outcome counts"),
    ];
    for (tests, cause) in causes {
        if let Some(first) = shared.tests.iter().find(|test| tests.contains(test.id)) {
            shared.progress.warn(&format!("{} of the tests {cause}; the first is {}.", tests.len(), first.name));
        }
    }
}
