//! What selection would have saved over a project's last commits, tried on a copy.

mod cause;
mod checkout;
mod installed;
mod workflow;

pub use cause::Cause;
pub use workflow::{ReplayPlan, Replayed, replay};
