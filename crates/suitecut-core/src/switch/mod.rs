//! How a mutant is put behind a switch in its source, and switched on while the tests run.

mod board;
mod language;
pub(crate) mod nodes;

pub(crate) use board::{BOARD_VARIABLE, Marks, MutantId, Reading, Setting, Switchboard};
pub(crate) use language::{Arm, Facts, Form, Role, Runtime, Switch, Switches};
