//! Running each test under coverage.
//!
//! [`collect`] lists the tests through a [`runner`], hands them to a [`pool`] of threads, and writes what each
//! thread's [`probe`] observes into a store. [`merge`] joins the stores of shards, which [`slurm`] can have made.

mod baseline;
mod counters;
mod gdb;
mod hook;
mod merge;
mod pool;
pub mod probe;
pub mod process;
mod recipe;
mod repeat;
mod rig;
pub mod runner;
mod session;
mod shard;
pub mod slurm;

pub(crate) use baseline::Baseline;
pub use merge::merge;
pub use recipe::{CollectConfig, Recipe, Timeout};
pub use runner::RunnerConfig;
pub use session::{Collected, Plan, collect};
pub use shard::Shard;

pub(crate) fn hex(digest: crate::model::Digest) -> String {
    format!("{:032x}", u128::from_be_bytes(digest))
}

/// A short name for a value, equal wherever the value is.
fn fingerprint(value: &impl serde::Serialize) -> crate::Result<String> {
    let mut hasher = blake3::Hasher::new();
    serde_json::to_writer(&mut hasher, value).map_err(crate::Error::new)?;
    Ok(hex(crate::model::digest(hasher.finalize().as_bytes())))
}

fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
