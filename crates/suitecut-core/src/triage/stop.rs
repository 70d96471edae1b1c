//! Lets a triage go on without a step that has failed, or for which there is no time.

use crate::progress::Progress;
use crate::{Error, ErrorKind, Result};

pub(super) struct Stop<'a> {
    pub(super) is_stopped: bool,
    pub(super) progress: &'a dyn Progress,
}

impl Stop<'_> {
    /// `loss` says what the answer lacks if the step fails.
    pub(super) fn attempt<T>(&mut self, loss: &str, step: impl FnOnce() -> Result<T>) -> Option<T> {
        let result = if self.is_stopped { Err(Error::interrupted()) } else { step() };
        match &result {
            Err(error) if error.kind() == ErrorKind::Interrupted => self.is_stopped = true,
            Err(error) => self.progress.warn(&format!("{loss}: {error}")),
            Ok(_) => {}
        }
        result.ok()
    }
}
