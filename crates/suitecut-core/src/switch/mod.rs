//! How a mutant is put behind a switch in its source, and switched on while the tests run.

mod board;
mod custody;
mod language;
pub(crate) mod nodes;

pub(crate) use board::{Marks, MutantId, Reading, Setting, Switchboard};
pub(crate) use custody::{Custody, Watch};
pub(crate) use language::{Arm, Facts, Form, Role, Runtime, Shortcut, Switch, Switches};
