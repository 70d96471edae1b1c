//! Jest, Vitest, Mocha and `node --test`. A test is named by its file, `::`, and its title after those of the groups around it.
//!
//! Small adapters run inside the project's own runner, so the project needs to install nothing.

mod arguments;
mod exchange;
mod kinds;
mod launcher;
mod mutated;
mod own_command;
mod session;
mod tool;

pub(super) use kinds::{JEST, MOCHA, NODE_TEST, VITEST};
pub(super) use tool::Tool;
