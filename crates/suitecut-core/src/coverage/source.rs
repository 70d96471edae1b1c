//! The one interface to the ways in which programs report their coverage.

use std::path::Path;

use super::recording::Recording;
use crate::Result;
use crate::hook::Access;
use crate::model::{Doubt, Outcome};
use crate::site::Invocation;

/// One way in which programs report coverage. It knows nothing of runners, so any runner can use it.
pub(crate) trait CoverageSource {
    /// Makes a program, and all that it starts, leave their coverage in `folder`.
    fn attach(&self, program: Invocation, folder: &Path) -> Result<Invocation>;

    /// Records what a test with this outcome left in `folder`, and gives the reasons to think that it ran more.
    fn read(&mut self, folder: &Path, outcome: Outcome, recording: &mut Recording<'_>) -> Result<Vec<Doubt>>;

    /// Whether this is no input of the test, since it belongs to a build whose sources are known.
    fn is_of_a_build(&self, _access: &Access) -> bool {
        false
    }
}
