//! The places where a project's code runs, and all that starts a process.
//!
//! A [`Site`] is the user's own tree or a copy of it, with the variables that its programs get. A [`Mirror`] makes such
//! a copy. Each program is an [`Invocation`], which runs in a process group of its own and is supervised to its end.

mod folders;
pub(crate) mod git;
mod git_index;
mod locks;
mod mirror;
mod place;
pub(crate) mod pool;
mod process;
mod route;
mod siblings;
mod stamp;

pub(crate) use folders::{create_for_copy_of, is_scratch, lock, remove, walk, write_whole};
pub(crate) use git_index::{BlobId, GitIndex, blob_id};
pub(crate) use locks::Locks;
pub(crate) use mirror::{Changes, Inventory, Mirror, Replacements};
pub use place::Site;
pub(crate) use place::moved;
pub(crate) use process::{
    Confinement, DEVICES, NAP, Ports, Printed, Protection, Running, SHARED_MEMORY_FOLDER, Scratch, check_stop,
    gaps_in_confinement, json_values, last_lines, require_confinement, scratch_folder, unless_runaway, with_cpu_time,
    write_if_changed,
};
pub use process::{Exit, Finished, Invocation, stop_flag};
pub(crate) use route::{Route, Treatment};
pub(crate) use siblings::Siblings;
pub(crate) use stamp::Stamp;
