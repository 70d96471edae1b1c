//! Builds a C or C++ project for measuring, apart from the user's own files and build.
//!
//! A [`Workspace`] keeps a mirror of the sources under `.suitecut/`, and runs the project's build system there. A
//! wrapper around the compiler adds the coverage flags, and notes each compile and link for the [`Record`]. A
//! store keeps that as a plan, by which a [`Workshop`] compiles the sources that have changed.

mod by_hand;
mod configured;
mod dir;
mod excerpts;
mod freshness;
mod layout;
mod leftovers;
mod origins;
mod outside;
mod plan;
mod reads;
mod record;
mod steps;
pub(super) mod systems;
mod users_build;
mod variables;
mod workshop;
mod workspace;
pub(super) mod wrapper;

pub(super) use by_hand::unseen_by_hand;
pub(crate) use dir::BuildDir;
pub(super) use excerpts::quoted;
pub(super) use plan::StoredPlan;
pub(super) use record::Record;
pub(crate) use record::{Compile, Link, Part};
pub(super) use variables::{Variables, steering_variables};
pub(super) use workshop::{Made, Need, WholeBuild, Workshop};
pub(crate) use workspace::{Built, HOME, Variant};
pub(super) use workspace::{Workspace, is_in_cache};
pub(super) use wrapper::is_compiler;
