//! Recognises a project's test runners, and drafts its config.

mod config_text;
mod suites;

pub use self::config_text::config_text;
pub use self::suites::{Found, find_suites};
