//! Running other people's programs: each in a process group of its own, with a time limit.
mod confinement;
mod exchange;
mod finished;
mod invocation;
mod launch;

mod ports;
mod protection;
mod stop;
mod supervise;
mod watchdog;

pub(crate) use confinement::{Confinement, gaps_in_confinement, require_confinement};
pub(crate) use exchange::{json_values, scratch_folder, write_if_changed};
pub use finished::{Exit, Finished};
pub use invocation::Invocation;
pub(crate) use launch::{Printed, last_lines};
pub(crate) use ports::Ports;
pub(crate) use protection::Protection;
pub(crate) use stop::check_stop;
pub use stop::stop_flag;
pub(crate) use supervise::Running;
pub(crate) use watchdog::Scratch;
