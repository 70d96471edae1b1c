//! The `[build]` table of the config. A project that has one is built by suitecut itself.

use serde::Deserialize;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BuildConfig {
    /// The name of the build system.
    pub system: String,
    /// The folder of its main file, below the project's top. Empty for the top itself.
    #[serde(default)]
    pub source: String,
    /// Arguments for its configure step, or variables for make, after those of the user's own build.
    #[serde(default)]
    pub options: Vec<String>,
    /// What to build in the place of the default target.
    #[serde(default)]
    pub targets: Vec<String>,
    /// More flags for each compile and link.
    #[serde(default)]
    pub flags: Vec<String>,
    /// Globs of files that the build needs, though they look like the products of one.
    #[serde(default)]
    pub copy: Vec<String>,
}
