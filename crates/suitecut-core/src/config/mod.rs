//! The project's root folder, and the settings in its `suitecut.toml`.

mod collect;
pub(crate) mod mistakes;
mod project;
mod runner;
mod select;

pub use collect::{CollectConfig, Timeout};
pub(crate) use project::WORK_FOLDER;
pub use project::{CONFIG_FILE, Config, OutputConfig, Project};
pub use runner::{RunnerConfig, Setting};
pub use select::SelectConfig;
