//! The project's root folder, and the settings in its `suitecut.toml`.

mod build;
mod collect;
pub(crate) mod mistakes;
mod project;
mod runner;
mod select;
pub(crate) mod suites;

pub use build::BuildConfig;
pub use collect::{CollectConfig, Timeout};
pub use project::{CONFIG_FILE, Config, OutputConfig, Project};
pub use runner::{RunnerConfig, Setting};
pub use select::SelectConfig;
pub use suites::SuiteConfig;
