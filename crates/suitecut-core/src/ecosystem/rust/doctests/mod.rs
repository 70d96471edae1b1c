//! What each doctest can reach, so that a run needs only some of them.
//!
//! rustdoc links a program for each doctest, and the linker drops the counters of all functions that the program cannot get to.
//! The counters that are left show its reach, with the generic and inlined code, and whatever it happens to run.

mod comments;
mod linked;
mod measuring;
mod reach;

pub(super) use linked::{ROLE, stand_in};
pub(super) use measuring::{Doctests, Notes};
pub(super) use reach::Reach;
