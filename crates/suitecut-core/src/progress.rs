//! How long work tells its caller where it is, and learns that it should stop.

use crate::model::Outcome;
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

    /// A test has failed while it was measured. `last_words` are the last lines of its output, each after a line feed.
    fn test_failed(&self, name: &str, outcome: Outcome, last_words: &str) {
        self.warn(&format!("{outcome}: {name}{last_words}"));
    }

    /// `collect --changed` can carry no test over, for this reason.
    fn measures_all(&self, why: &dyn std::fmt::Display) {
        self.warn(&format!("every test is run: {why}."));
    }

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
