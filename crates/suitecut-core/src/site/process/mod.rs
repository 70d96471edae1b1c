//! Running other people's programs: each in a process group of its own, with a time limit.
mod confinement;
mod cpu_time;
mod exchange;
mod finished;
mod invocation;
mod launch;

mod ports;
mod protection;
mod runaway;
mod stop;
mod supervise;
mod watchdog;

pub(crate) use confinement::{Confinement, DEVICES, SHARED_MEMORY_FOLDER, gaps_in_confinement, require_confinement};
pub(crate) use cpu_time::with_cpu_time;
pub(crate) use exchange::{json_values, scratch_folder, write_if_changed};
pub use finished::{Exit, Finished};
pub use invocation::Invocation;
pub(crate) use launch::{NAP, Printed, last_lines};
pub(crate) use ports::Ports;
pub(crate) use protection::Protection;
pub(crate) use runaway::unless_runaway;
pub(crate) use stop::check_stop;
pub use stop::stop_flag;
pub(crate) use supervise::Running;
pub(crate) use watchdog::Scratch;
