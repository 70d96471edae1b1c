//! The analyses, one method to a module.

pub mod affected;
pub mod cluster;
pub mod compare;
pub mod dominant;
pub mod evaluate;
pub mod faults;
pub mod goal;
pub mod kills;
pub mod lp;
pub mod minimize;
pub mod order;
pub mod redundant;
mod rounding;
mod set_cover;
pub mod verify;
