//! What the test runners of all ecosystems share.
//!
//! A [`RunnerKind`] recognises a project and says which keys its config has. It opens a `Session`, which lists the tests
//! and runs them. Most start a process for each test, and are `OneByOne`. The others talk to an `Adapter`.

pub(crate) mod adapter;
pub(crate) mod arguments;
mod filter;
mod kind;
mod one_by_one;
mod session;
pub(crate) mod shard;
mod tools;

pub(crate) use filter::Names;
pub(crate) use kind::{Draft, Evidence, Key};
pub use kind::{Problem, RunnerKind};
pub(crate) use one_by_one::OneByOne;
pub(crate) use session::{Lister, Mutation, Observed, Opening, Purpose, Session};
pub use session::{Report, RunOptions, TestResult};
pub(crate) use tools::{build, lacking, quoted};
