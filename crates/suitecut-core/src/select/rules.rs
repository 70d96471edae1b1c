//! The interface by which each ecosystem adds its languages' rules to selection.

use super::change::{Numbering, Trust, Version};
use super::context::Context;
use super::sources::Sources;
use crate::Result;
use crate::source::diff::FileChange;
use crate::syntax::Language;

/// A changed source file, with the version of it in whose line numbers untested lines are reported.
pub(crate) type Edited<'a> = (&'a FileChange, Numbering);

/// The defaults suit a compiled language.
pub(crate) trait SelectionRules: Sync {
    fn languages(&self) -> &'static [&'static Language];

    /// Follows the edits in its own sources to the code that they reach. It is also called if there are none.
    fn trace(&self, context: &mut Context, version: &Version, edited: &[Edited]) -> Result<()>;

    /// Whether its sources are code to the measured suite. Otherwise they are data, which counts for those who read it.
    fn is_code_for(&self, _trust: &Trust) -> bool {
        true
    }

    /// Whether one of its sources without coverage can be run or compiled in, though no test opened it.
    fn may_run_unopened(&self, _trust: &Trust) -> bool {
        true
    }

    /// Whether the ecosystem's tools read a file because of its name.
    ///
    /// This and the next two methods are called only for a suite that this ecosystem's runner measured.
    fn is_manifest(&self, _sources: &Sources, path: &str) -> bool {
        self.languages().iter().any(|language| (language.is_manifest)(path))
    }

    /// Whether a change to a manifest can affect any test. If not, this selects those that it can.
    fn manifest_affects_all(&self, _context: &mut Context, _change: &FileChange, _is_on_disk: bool) -> Result<bool> {
        Ok(true)
    }

    /// Selects the tests for an added or deleted file that the ecosystem's tools may find by themselves.
    fn entry_changed(&self, _context: &mut Context, _change: &FileChange) -> Result<()> {
        Ok(())
    }

    fn owns(&self, path: &str) -> bool {
        self.languages().iter().any(|language| language.owns(path))
    }
}
