//! How long work tells its caller where it is, and learns that it should stop.

use std::time::Duration;

use crate::{Error, Result};

/// One of the two streams that a program prints to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Output,
    Errors,
}

/// Receives events from any thread. The library itself never prints.
pub trait Progress: Sync {
    /// A new phase begins, with `total` steps if that is known. It ends the phase before it.
    fn start(&self, _phase: &str, _total: Option<u64>) {}

    fn advance(&self, _steps: u64) {}

    /// Something that the user should know, though the work goes on.
    fn warn(&self, _message: &str) {}

    /// The project's own command has printed this, for the user to see.
    fn relay(&self, _stream: Stream, _printed: &[u8]) {}

    /// `collect --changed` can carry no test over, for this reason.
    fn measures_all(&self, why: &dyn std::fmt::Display) {
        self.warn(&format!("every test is run: {why}."));
    }

    /// Trying all the mutants will take roughly this long, which is as much as so many runs of the suite. The user may
    /// have allowed less.
    fn foresee(&self, _time: Duration, _suite_runs: f64, _allowed: Option<Duration>) {}

    fn interrupted(&self) -> bool {
        false
    }

    /// Fails with [`Error::interrupted`] once the caller has asked to stop.
    fn check(&self) -> Result<()> {
        if self.interrupted() { Err(Error::interrupted()) } else { Ok(()) }
    }
}

/// Ignores every event and never interrupts.
pub struct Silent;

impl Progress for Silent {}
