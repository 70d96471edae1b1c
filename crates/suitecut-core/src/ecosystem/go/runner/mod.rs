//! `go test`. A test is named `import/path.TestName`; its subtests are part of it.

mod flags;
mod kind;
mod modules;
mod own_command;
mod packages;
mod programs;
mod report;
mod session;
mod toolchain;

pub(super) use kind::GO;
pub(super) use programs::programs;
pub(super) use toolchain::tools;
