//! Measures tests on a pool of threads, each as often as the settings say.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use super::checkpoints::Checkpoints;
use super::ignored_text::IgnoredText;
use super::repeat;
use crate::Result;
use crate::coverage::{Instruments, Meter, Objects};
use crate::locking::lock;
use crate::model::{Flaw, Kind, Observation, TestCase};
use crate::runner::{Session, file_in_name};
use crate::site::{last_lines, pool};
use crate::store::StoreWriter;

/// A kill loses at most the tests that ended in this long.
const CHECKPOINT_INTERVAL: Duration = Duration::from_millis(500);
/// The output of further tests that fail is only in the store.
const MOST_FAILURES_SHOWN: usize = 5;

/// Puts each of `tests` into `writer`. After an error, those that had ended are saved for the next run.
///
/// Gives the tests that were reported, in the order in which they ran. A whole file has become those in it.
pub(super) fn measure(
    session: &dyn Session,
    tests: &[TestCase],
    jobs: usize,
    instruments: &Instruments<'_>,
    writer: &StoreWriter,
) -> Result<Vec<TestCase>> {
    let phase = if writer.test_count() == 0 { "Running the tests" } else { "Running the remaining tests" };
    let is_counted = !tests.iter().any(TestCase::is_whole_file);
    instruments.progress.start(phase, is_counted.then_some(tests.len() as u64));
    let batches = if tests.is_empty() { Vec::new() } else { session.batches(tests, jobs) };
    let objects = Objects::default();
    let checkpoints = &Checkpoints::new(writer, instruments);
    let ignored_text = Mutex::new(IgnoredText::new(instruments.root()));
    let reported = Mutex::new(HashMap::new());
    let shown = AtomicUsize::new(0);
    let store = |runs| {
        let mut observation = repeat::combine(runs);
        lock(&ignored_text).remove_from(&mut observation, writer.catalogue());
        if observation.outcome.is_failure() && shown.fetch_add(1, Ordering::Relaxed) < MOST_FAILURES_SHOWN {
            let printed = observation.outputs.last().map(|output| last_lines(&output.text)).unwrap_or_default();
            instruments.progress.warn(&format!("{}: {}{printed}", observation.outcome, observation.name));
        }
        checkpoints.add(observation)
    };

    let (running, ended) = mpsc::channel::<()>();
    let measured = std::thread::scope(|scope| {
        scope.spawn(move || save_until(&ended, checkpoints));
        let _running = running;
        let new_meter = || Ok(Meter::new(instruments, &objects));
        pool::for_each(&batches, jobs, new_meter, |meter, batch| {
            let tests = measure_batch(session, batch, meter, instruments, &store)?;
            lock(&reported).insert(batch[0].name.clone(), tests);
            Ok(())
        })
    });
    match instruments.settle(writer).and(measured) {
        Ok(()) => checkpoints.save_baseline().and_then(|()| checkpoints.save()),
        Err(error) => checkpoints.save().and(Err(error)),
    }?;
    let mut reported = lock(&reported);
    Ok(batches.iter().filter_map(|batch| reported.remove(&batch[0].name)).flatten().collect())
}

fn save_until(ended: &Receiver<()>, checkpoints: &Checkpoints<'_>) {
    while ended.recv_timeout(CHECKPOINT_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        // A checkpoint that fails makes every later write fail too, so its error is not lost.
        if checkpoints.save().is_err() {
            return;
        }
    }
}

/// Gives `store` the runs of every test of the batch, each test as soon as it has had them all.
fn measure_batch(
    session: &dyn Session,
    batch: &[TestCase],
    meter: &mut Meter<'_>,
    instruments: &Instruments<'_>,
    store: &dyn Fn(Vec<Observation>) -> Result<()>,
) -> Result<Vec<TestCase>> {
    let settings = instruments.settings;
    let mut unfinished: HashMap<&str, (&TestCase, Vec<Observation>)> =
        batch.iter().map(|test| (test.name.as_str(), (test, Vec::new()))).collect();
    let wholes: HashSet<&str> = batch.iter().filter(|test| test.is_whole_file()).map(|test| &*test.name).collect();
    let mut reported = Vec::new();
    for _ in 0..settings.repeat {
        instruments.progress.check()?;
        session.measure(batch, meter, &mut |mut observation| {
            if !settings.opened {
                observation.profile[Kind::Opened] = None;
            }
            let Some((test, mut runs)) = unfinished.remove(observation.name.as_str()) else {
                let Some(&whole) = wholes.get(file_in_name(&observation.name)) else { return Ok(()) };
                unfinished.remove(whole);
                reported.push(TestCase {
                    name: observation.name.clone(),
                    file: observation.file.clone(),
                    ..TestCase::default()
                });
                return store(vec![observation]);
            };
            runs.push(observation);
            if runs.len() < settings.repeat as usize {
                unfinished.insert(&test.name, (test, runs));
                return Ok(());
            }
            reported.push(test.clone());
            store(runs)
        })?;
    }
    for test in batch {
        let Some((_, mut runs)) = unfinished.remove(test.name.as_str()) else { continue };
        runs.push(Observation {
            command: Some(test.command.clone()),
            doubts: vec![Flaw::Unreported.on_all()],
            ..Observation::named(&test.name)
        });
        store(runs)?;
    }
    Ok(reported)
}
