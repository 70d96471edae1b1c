//! How a program ended, and what that means for a test.

use rustix::process::Signal;

use crate::model::Outcome;

/// The exit code by which a test says that it was skipped, in automake and after it in many harnesses.
const SKIPPED: i32 = 77;
/// A shell reports a program that one of these ended as 128 plus the signal.
const FATAL_SIGNALS: [Signal; 8] =
    [Signal::ILL, Signal::TRAP, Signal::ABORT, Signal::BUS, Signal::FPE, Signal::KILL, Signal::SEGV, Signal::TERM];

/// How a program ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, derive_more::Display)]
pub enum Exit {
    #[display("exited with code {_0}")]
    Code(i32),
    #[display("was ended by signal {_0}")]
    Signal(i32),
    #[display("timed out")]
    TimedOut,
}

/// A program that has ended.
#[derive(Debug, Clone)]
pub struct Finished {
    pub exit: Exit,
    pub seconds: f64,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// It left background processes that did not end by themselves.
    pub killed_stragglers: bool,
    pub process: u32,
}

impl Finished {
    /// Both streams, one after the other: how they interleave depends on timing.
    pub fn printed(&self) -> Vec<u8> {
        [&self.stdout[..], &self.stderr].concat()
    }

    /// The outcome under a harness to which exit code 77 is a failure like any other.
    pub(crate) fn strict_outcome(&self) -> Outcome {
        match self.exit.outcome() {
            Outcome::Skipped => Outcome::Failed,
            outcome => outcome,
        }
    }
}

impl Exit {
    pub fn outcome(self) -> Outcome {
        match self {
            Self::Code(0) => Outcome::Passed,
            Self::Code(SKIPPED) => Outcome::Skipped,
            Self::Code(code) if FATAL_SIGNALS.iter().any(|signal| code == 128 + signal.as_raw()) => Outcome::Crashed,
            Self::Code(_) => Outcome::Failed,
            Self::Signal(_) => Outcome::Crashed,
            Self::TimedOut => Outcome::Timeout,
        }
    }

    /// The exit code as a shell would report it.
    pub fn code(self) -> Option<i32> {
        match self {
            Self::Code(code) => Some(code),
            Self::Signal(signal) => Some(128 + signal),
            Self::TimedOut => None,
        }
    }
}
