//! Hands batches of tests to threads, in order, and keeps apart those that must not run together.

use std::collections::{HashSet, VecDeque};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::process::check_stop;
use crate::model::TestCase;
use crate::{Error, Result};

/// How far past batches that wait for a lock a free thread looks. It keeps the cost of a choice constant.
const LOOK_AHEAD: usize = 256;

struct Queue<'a> {
    waiting: VecDeque<&'a [TestCase]>,
    running: usize,
    serial_is_running: bool,
    held: HashSet<&'a str>,
    failure: Option<Error>,
}

struct Pool<'a> {
    queue: Mutex<Queue<'a>>,
    changed: Condvar,
}

/// A running batch. Dropping it frees its locks, also in a panic.
struct Turn<'a, 'pool> {
    pool: &'pool Pool<'a>,
    batch: &'a [TestCase],
}

/// Calls `work` on each batch from up to `jobs` threads, each with a state from `init`. After an error or an
/// interrupt no further batch starts, and the first error is returned.
pub(crate) fn for_each<S>(
    batches: &[&[TestCase]],
    jobs: usize,
    init: impl Fn() -> Result<S> + Sync,
    work: impl Fn(&mut S, &[TestCase]) -> Result<()> + Sync,
) -> Result<()> {
    let waiting = batches.iter().copied().collect();
    let queue = Queue { waiting, running: 0, serial_is_running: false, held: HashSet::new(), failure: None };
    let pool = Pool { queue: Mutex::new(queue), changed: Condvar::new() };
    let worker = || {
        let mut state = init()?;
        while let Some(turn) = pool.next() {
            // Recorded before the turn ends, so that no batch starts in between.
            pool.record(check_stop().and_then(|()| work(&mut state, turn.batch)));
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        for _ in 0..jobs.max(1).min(batches.len()) {
            let started = std::thread::Builder::new().spawn_scoped(scope, || pool.record(worker()));
            pool.record(started.map(drop).map_err(|error| Error::new(error).cure("Run fewer tests at once with -j.")));
        }
    });
    pool.queue().failure.take().map_or(Ok(()), Err)
}

fn locks(batch: &[TestCase]) -> impl Iterator<Item = &str> {
    batch.iter().flat_map(|test| &test.locks).map(String::as_str)
}

fn is_serial(batch: &[TestCase]) -> bool {
    batch.iter().any(|test| test.serial)
}

impl<'a> Queue<'a> {
    /// The first batch that may start now. None overtakes a serial one, which would otherwise starve.
    fn take(&mut self) -> Option<&'a [TestCase]> {
        let is_free = |batch| locks(batch).all(|lock| !self.held.contains(lock));
        let index = self.waiting.iter().take(LOOK_AHEAD).position(|batch| is_serial(batch) || is_free(batch))?;
        let serial = is_serial(self.waiting[index]);
        if self.serial_is_running || (serial && self.running > 0) {
            return None;
        }
        let batch = self.waiting.remove(index)?;
        self.running += 1;
        self.serial_is_running = serial;
        self.held.extend(locks(batch));
        Some(batch)
    }
}

impl<'a> Pool<'a> {
    fn queue(&self) -> MutexGuard<'_, Queue<'a>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn next(&self) -> Option<Turn<'a, '_>> {
        let mut queue = self.queue();
        while queue.failure.is_none() && !queue.waiting.is_empty() {
            if let Some(batch) = queue.take() {
                return Some(Turn { pool: self, batch });
            }
            queue = self.changed.wait(queue).unwrap_or_else(PoisonError::into_inner);
        }
        None
    }

    fn record(&self, result: Result<()>) {
        if let Err(error) = result {
            self.queue().failure.get_or_insert(error);
        }
    }
}

impl Drop for Turn<'_, '_> {
    fn drop(&mut self) {
        let mut queue = self.pool.queue();
        queue.running -= 1;
        queue.serial_is_running = false;
        for lock in locks(self.batch) {
            queue.held.remove(lock);
        }
        self.pool.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tests(count: usize) -> Vec<TestCase> {
        let mut random = fastrand::Rng::with_seed(7);
        let test = |number: usize| TestCase {
            name: number.to_string(),
            serial: random.u8(..10) == 0,
            locks: ["a", "b"].into_iter().filter(|_| random.u8(..3) == 0).map(String::from).collect(),
            ..TestCase::default()
        };
        (0..count).map(test).collect()
    }

    #[test]
    fn runs_each_test_once_and_never_two_that_exclude_each_other() {
        let tests = tests(200);
        let running = Mutex::new(Vec::<TestCase>::new());
        let done = Mutex::new(Vec::new());
        let clash = |a: &TestCase, b: &TestCase| a.serial || b.serial || a.locks.iter().any(|it| b.locks.contains(it));
        let work = |(): &mut (), batch: &[TestCase]| {
            let mut beside = running.lock().unwrap();
            assert!(!beside.iter().any(|other| clash(other, &batch[0])));
            beside.push(batch[0].clone());
            drop(beside);
            std::thread::sleep(std::time::Duration::from_micros(300));
            running.lock().unwrap().retain(|other| other.name != batch[0].name);
            done.lock().unwrap().push(batch[0].name.parse::<usize>().unwrap());
            Ok(())
        };
        for_each(&tests.chunks(1).collect::<Vec<_>>(), 6, || Ok(()), work).unwrap();
        let mut done = done.into_inner().unwrap();
        done.sort_unstable();
        assert_eq!(done, (0..200).collect::<Vec<_>>());
    }

    #[test]
    fn stops_at_the_first_error() {
        let tests = tests(50);
        let started = Mutex::new(0);
        let work = |(): &mut (), batch: &[TestCase]| {
            *started.lock().unwrap() += 1;
            if batch[0].name == "3" { Err(Error::new("broken")) } else { Ok(()) }
        };
        let error = for_each(&tests.chunks(1).collect::<Vec<_>>(), 1, || Ok(()), work).unwrap_err();
        assert_eq!((error.cause(), started.into_inner().unwrap()), ("broken", 4));
    }
}
