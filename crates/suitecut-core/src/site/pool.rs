//! Hands batches of tests to threads, in order, and keeps apart those that must not run together.

use std::collections::VecDeque;
use std::sync::{Mutex, OnceLock};

use super::locks::{Held, Locks};
use super::process::check_stop;
use crate::locking::lock;
use crate::model::TestCase;
use crate::{Error, Result};

/// How far past batches that wait for a lock a free thread looks. It keeps the cost of a choice constant.
const LOOK_AHEAD: usize = 256;

/// Calls `work` on each batch from up to `jobs` threads, each with a state from `init`. After an error or an
/// interrupt no further batch starts, and the first error is returned.
pub(crate) fn for_each<S>(
    batches: &[&[TestCase]],
    jobs: usize,
    init: impl Fn() -> Result<S> + Sync,
    work: impl Fn(&mut S, &[TestCase]) -> Result<()> + Sync,
) -> Result<()> {
    let waiting = Mutex::new(VecDeque::from_iter(batches.iter().copied()));
    let locks = Locks::default();
    let failure = OnceLock::new();
    let record = |result: Result<()>| _ = result.map_err(|error| failure.set(error));
    let worker = || {
        let mut state = init()?;
        loop {
            let mut next = None;
            let _turn = locks.take_when(|held| {
                let mut waiting = lock(&waiting);
                if failure.get().is_some() || waiting.is_empty() {
                    return Some((Vec::new(), false));
                }
                Some(needs(next.insert(first_admitted(&mut waiting, held)?)))
            });
            let Some(batch) = next else { return Ok(()) };
            // Recorded before the turn ends, so that no batch starts in between.
            record(check_stop().and_then(|()| work(&mut state, batch)));
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..jobs.max(1).min(batches.len()) {
            let started = std::thread::Builder::new().spawn_scoped(scope, || record(worker()));
            record(started.map(drop).map_err(|error| Error::new(error).cure("Run fewer tests at once with -j.")));
        }
    });
    failure.into_inner().map_or(Ok(()), Err)
}

/// The locks of a batch, and whether it must run alone.
fn needs(batch: &[TestCase]) -> (Vec<String>, bool) {
    (batch.iter().flat_map(|test| test.locks.clone()).collect(), batch.iter().any(|test| test.serial))
}

/// Takes the first batch that may start now. None overtakes a serial one, which would otherwise starve.
fn first_admitted<'a>(waiting: &mut VecDeque<&'a [TestCase]>, held: &Held) -> Option<&'a [TestCase]> {
    let mut in_sight = waiting.iter().take(LOOK_AHEAD).map(|batch| needs(batch)).enumerate();
    let (index, (names, alone)) = in_sight.find(|(_, (names, alone))| *alone || held.admits(names, false))?;
    held.admits(&names, alone).then(|| waiting.remove(index))?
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
