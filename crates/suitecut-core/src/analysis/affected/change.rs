//! The finding for one test.

use crate::store::TestId;

/// What the change did to a test that both versions have.
#[derive(Debug, Clone, PartialEq)]
pub struct Change {
    pub old: TestId,
    pub new: TestId,
    /// δt. Under [`super::Rule::Any`] it is that of [`super::Rule::Traversal`], with each line counted once where counts are unknown.
    pub traversal: f64,
    /// Its output, outcome or exit status differs.
    pub revealing: bool,
    /// Its output varied between runs of one version, so only the steady words were compared.
    pub varying: bool,
    /// What was not recorded. Under [`super::Rule::Any`] such a test counts as affected.
    pub missing: Option<&'static str>,
    pub affected: bool,
}
