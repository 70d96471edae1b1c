//! Looking through a project for the signs of a runner.

use std::path::Path;

pub(super) use crate::build::walk;

pub(super) fn quoted(word: impl AsRef<Path>) -> String {
    shlex::try_quote(&word.as_ref().to_string_lossy()).unwrap_or_default().into_owned()
}
