//! The analyses, one method to a module.

pub mod affected;
pub mod cluster;
pub mod compare;
pub mod evaluate;
pub mod lp;
pub mod minimize;
pub mod order;
pub mod redundant;
pub mod verify;
