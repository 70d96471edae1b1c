//! What `make check` runs in an automake build: its test harness, Autotest, and a project's own rules.

mod autotest;
mod filter;
mod own_rules;
mod runner;

pub(super) use self::runner::AUTOMAKE;
