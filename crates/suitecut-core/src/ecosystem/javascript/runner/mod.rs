//! Jest and Vitest. A test is named by its file, `::`, and its title after those of the groups around it.
//!
//! Small adapters run inside the project's own Jest or Vitest, so the project needs to install nothing.

mod arguments;
mod exchange;
mod kinds;
mod launcher;
mod mutated;
mod own_command;
mod session;
mod tool;

pub(super) use kinds::{JEST, VITEST};
