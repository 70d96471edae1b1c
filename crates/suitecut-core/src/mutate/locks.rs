//! Keeps apart the runs that must not overlap. All workers share one copy of the project, so a test never runs
//! beside itself either.

use std::collections::HashSet;
use std::sync::{Condvar, Mutex, PoisonError};

use crate::locking::lock;
use crate::model::TestCase;

#[derive(Default)]
pub(super) struct Locks {
    state: Mutex<State>,
    released: Condvar,
}

#[derive(Default)]
struct State {
    held: HashSet<String>,
    running: usize,
    is_exclusive: bool,
    /// Runs that wait to be alone. No other overtakes them.
    waiting_alone: usize,
}

pub(super) struct Turn<'a> {
    locks: &'a Locks,
    names: Vec<String>,
}

impl Locks {
    /// Waits until these tests may run. With `alone`, nothing else runs meanwhile.
    pub(super) fn take(&self, tests: &[&TestCase], alone: bool) -> Turn<'_> {
        let alone = alone || tests.iter().any(|test| test.serial);
        let names: Vec<String> = tests.iter().flat_map(|test| test.locks.iter().chain([&test.name])).cloned().collect();
        let must_wait = |state: &mut State| match alone {
            true => state.running > 0,
            false => state.is_exclusive || state.waiting_alone > 0 || names.iter().any(|it| state.held.contains(it)),
        };
        let mut state = lock(&self.state);
        state.waiting_alone += usize::from(alone);
        state = self.released.wait_while(state, must_wait).unwrap_or_else(PoisonError::into_inner);
        state.waiting_alone -= usize::from(alone);
        state.running += 1;
        state.is_exclusive = alone;
        state.held.extend(names.iter().cloned());
        Turn { locks: self, names }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.locks.state);
        state.running -= 1;
        state.is_exclusive = false;
        for name in &self.names {
            state.held.remove(name);
        }
        self.locks.released.notify_all();
    }
}
