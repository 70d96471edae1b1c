//! What a store knows besides its tests and files. Each fact is a type, and lies as JSON under a key of its own.

mod baseline;
mod cases;
mod fact;
mod inputs;
mod measured_at;
mod packing;
mod part;
mod settings;
mod share;
mod withheld;

pub(crate) use baseline::{Baseline, written_since};
pub(crate) use cases::Cases;
pub use fact::Fact;
pub(crate) use inputs::Inputs;
pub use measured_at::MeasuredAt;
pub(crate) use packing::{pack, unpack};
pub use part::{Part, Shard};
pub use settings::{RunnerSettings, Settings};
pub(crate) use share::Share;
pub(crate) use withheld::Withheld;
