//! What the test runners of all ecosystems share.
//!
//! A [`RunnerKind`] recognises a project and says which keys its config has. It opens a `Session`, which lists the tests
//! and measures them. Most start a process for each test, and are `OneByOne`. The others talk to an `Adapter`. Without
//! coverage, tests are run by the project's `OwnCommand`.

pub(crate) mod adapter;
pub(crate) mod arguments;
mod attendance;
mod filter;
mod kind;
mod namesakes;
mod one_by_one;
mod own_command;
mod pick;
mod session;
pub(crate) mod shard;
mod tally;
mod tools;

pub(crate) use attendance::attend;
pub(crate) use filter::Names;
pub(crate) use kind::{Draft, Evidence, Key};
pub use kind::{Problem, RunnerKind};
pub(crate) use namesakes::number_namesakes;
pub(crate) use one_by_one::{OneByOne, WholeRuns, run_one_by_one};
pub(crate) use own_command::{Account, LONGEST_ARGUMENT, Order, OwnCommand, file_in_name};
pub(crate) use pick::{News, Pick};
pub use session::TestResult;
pub(crate) use session::{Lister, Memory, Mutation, Observed, Opening, Purpose, Session};
pub(crate) use tally::{Tally, Verdict};
pub(crate) use tools::{build, lacking, quoted, unbuilt};
