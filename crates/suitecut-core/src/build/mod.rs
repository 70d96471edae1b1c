//! Builds a C or C++ project for measuring, apart from the user's own files and build.
//!
//! A [`Workspace`] keeps a mirror of the sources under `.suitecut/`, and runs the project's build system there. A
//! wrapper around the compiler adds the coverage flags, and notes each compile and link for the [`Record`].

mod configured;
mod copy;
pub(crate) mod fingerprint;
mod folders;
mod freshness;
mod layout;
mod mirror;
mod reads;
mod record;
mod site;
mod sources;
mod stamp;
mod steps;
pub(crate) mod systems;
mod workspace;
mod wrapper;

use std::ffi::OsString;

pub(crate) use self::folders::walk;
pub use self::layout::Layout;
pub use self::record::{Compile, Link, Part, Reads, Record};
pub use self::site::Site;
pub(crate) use self::workspace::HOME;
pub use self::workspace::{Built, Variant, Workspace};
pub(crate) use self::wrapper::is_compiler;
use crate::Result;

/// Builds start this program again, in the place of a compiler or of make's shell. Given the arguments after the
/// program's name, this does that job and gives the exit code. `None` for any other arguments.
pub fn stand_in(arguments: &[OsString]) -> Option<Result<u8>> {
    let (role, arguments) = arguments.split_first()?;
    match role.to_str()? {
        wrapper::ROLE => Some(wrapper::run(arguments)),
        systems::recipes::ROLE => Some(systems::recipes::run(arguments)),
        _ => None,
    }
}
