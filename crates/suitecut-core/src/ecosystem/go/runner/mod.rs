//! `go test`. A test is named `import/path.TestName`; its subtests are part of it.

mod flags;
mod kind;
mod modules;
mod packages;
mod session;

pub(super) use kind::GO;
pub(super) use session::tools;
