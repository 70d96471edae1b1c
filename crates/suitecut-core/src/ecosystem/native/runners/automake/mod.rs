//! What `make check` runs in an automake build: its test harness, Autotest, and a project's own rules.

mod autotest;
mod check;
mod filter;
mod own_rules;
mod runner;
mod start;

pub(super) use self::runner::AUTOMAKE;
