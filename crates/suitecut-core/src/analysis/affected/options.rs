//! What a user can set.

use std::path::PathBuf;

use serde::Serialize;
use smart_default::SmartDefault;

/// The paper's definitions of an affected test.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(ascii_case_insensitive)]
pub enum Rule {
    /// It runs a modified line in either version, or it is revealing.
    #[default]
    Any,
    /// δt is the share of its line executions that are of modified lines. α and β choose the set.
    Traversal,
    /// δt is the share of its lines that only one version runs. α and β choose the set.
    Profile,
}

#[derive(Debug, Clone, SmartDefault)]
pub struct Options {
    pub rule: Rule,
    /// The least mean δt of the set.
    #[default(0.25)]
    pub alpha: f64,
    /// The least share of the revealing tests that the set holds.
    #[default(0.75)]
    pub beta: f64,
    /// Regular expressions for the parts of an output that mean nothing.
    pub masks: Vec<String>,
    /// Judges by outcome and exit status alone.
    pub ignore_output: bool,
    /// A unified diff from the old version to the new, in the place of their sources.
    pub diff: Option<PathBuf>,
    /// For the old and the new version, a folder to read in the place of the stored sources.
    pub source_folders: [Option<PathBuf>; 2],
    /// For the old and the new version, a folder to read in the place of the stored outputs.
    pub output_folders: [Option<PathBuf>; 2],
}
