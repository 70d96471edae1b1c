//! The progress of the many commands that a replay runs.

use std::collections::HashSet;
use std::sync::Mutex;

use crate::locking::lock;
use crate::progress::Progress;

/// Their phases and their output are not shown, and each warning only once.
pub(super) struct Steps<'a> {
    outer: &'a dyn Progress,
    warned: Mutex<HashSet<String>>,
}

impl<'a> Steps<'a> {
    pub(super) fn of(outer: &'a dyn Progress) -> Self {
        Self { outer, warned: Mutex::default() }
    }
}

impl Progress for Steps<'_> {
    fn warn(&self, message: &str) {
        if lock(&self.warned).insert(message.into()) {
            self.outer.warn(message);
        }
    }

    /// The commit's own row says why.
    fn measures_all(&self, _: &dyn std::fmt::Display) {}

    fn interrupted(&self) -> bool {
        self.outer.interrupted()
    }
}
