//! Keeps apart the runs of tests that must not overlap.

use std::collections::HashSet;
use std::sync::{Condvar, Mutex, PoisonError};

use crate::locking::lock;

#[derive(Default)]
pub(crate) struct Locks {
    held: Mutex<Held>,
    released: Condvar,
}

#[derive(Default)]
pub(super) struct Held {
    names: HashSet<String>,
    running: usize,
    is_alone: bool,
    /// Runs that wait to be alone. No other overtakes them.
    waiting_alone: usize,
}

/// A run. Dropping it frees its locks, also in a panic.
pub(crate) struct Turn<'a> {
    locks: &'a Locks,
    names: Vec<String>,
}

impl Held {
    pub(super) fn admits(&self, names: &[String], alone: bool) -> bool {
        let is_free = |name| !self.names.contains(name);
        if alone { self.running == 0 } else { !self.is_alone && self.waiting_alone == 0 && names.iter().all(is_free) }
    }
}

impl Locks {
    /// Waits until no other run holds one of these names. With `alone`, nothing else runs meanwhile.
    pub(crate) fn take(&self, names: Vec<String>, alone: bool) -> Turn<'_> {
        lock(&self.held).waiting_alone += usize::from(alone);
        self.take_when(|held| {
            held.admits(&names, alone).then(|| {
                held.waiting_alone -= usize::from(alone);
                (names.clone(), alone)
            })
        })
    }

    /// Waits until `choose` gives the names of a run that is admitted, and whether that must be alone.
    pub(super) fn take_when(&self, mut choose: impl FnMut(&mut Held) -> Option<(Vec<String>, bool)>) -> Turn<'_> {
        let mut held = lock(&self.held);
        loop {
            if let Some((names, alone)) = choose(&mut held) {
                held.running += 1;
                held.is_alone |= alone;
                held.names.extend(names.iter().cloned());
                return Turn { locks: self, names };
            }
            held = self.released.wait(held).unwrap_or_else(PoisonError::into_inner);
        }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut held = lock(&self.locks.held);
        held.running -= 1;
        held.is_alone &= held.running > 0;
        self.names.iter().for_each(|name| _ = held.names.remove(name));
        self.locks.released.notify_all();
    }
}
