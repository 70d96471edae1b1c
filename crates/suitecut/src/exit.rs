//! Exit codes.

use suitecut_core::ErrorKind;

/// The cases that scripts tell apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Done = 0,
    /// A requested check, or a test that was run, failed.
    CheckFailed = 1,
    BadInput = 2,
    Incomplete = 3,
    Interrupted = 130,
}

impl Exit {
    pub(crate) fn of(error: &anyhow::Error) -> Self {
        match error.downcast_ref().map(suitecut_core::Error::kind) {
            Some(ErrorKind::Incomplete) => Self::Incomplete,
            Some(ErrorKind::Interrupted) => Self::Interrupted,
            _ => Self::BadInput,
        }
    }
}
