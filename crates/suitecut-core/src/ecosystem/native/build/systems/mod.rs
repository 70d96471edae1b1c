//! The build systems. A new one is a file here, and a line in [`SYSTEMS`].

pub(crate) mod autotools;
pub(crate) mod cmake;
mod codemodel;
pub(crate) mod make;
pub(crate) mod meson;
pub(crate) mod presets;
pub(crate) mod recipes;
mod system;

pub(crate) use self::system::{BuildSystem, Setup, value_of};

use crate::Result;
use crate::config::mistakes::unknown;

const SYSTEMS: &[&dyn BuildSystem] = &[&cmake::CMake, &meson::Meson, &autotools::Autotools, &make::Make];

/// The system that `system` under `[build]` names.
pub(crate) fn named(name: &str) -> Result<&'static dyn BuildSystem> {
    let names = || SYSTEMS.iter().map(|system| system.name()).collect::<Vec<_>>();
    SYSTEMS.iter().copied().find(|system| system.name() == name).ok_or_else(|| unknown("build system", name, &names()))
}
