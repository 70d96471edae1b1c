//! What selection would have saved and missed, tried on clones of a project.
//!
//! `commits` goes through its history, and `faults` through seeded `edit`s. Both compare two `sides`: the project's own
//! command in one `checkout`, and `run --changed` in another. A `verdict` says what the second has overlooked.

mod cause;
mod checkout;
mod commits;
mod edit;
mod faults;
mod ground;
mod history;
mod installed;
mod sides;
mod steps;
mod verdict;

pub use cause::Cause;
pub use commits::{Cost, ReplayPlan, Replayed, replay};
pub use edit::{Edit, Place};
pub use faults::{Fault, FaultPlan, seed_faults};
pub use verdict::Overlooked;
