//! Coverage of JavaScript and TypeScript: V8's own counters, mapped to the sources by `recorder.cjs`.

mod caches;
mod events;
mod installed;
mod stretches;

pub(crate) use events::{Source, Stretch};
pub(crate) use stretches::{Modules, NEXT_START, RECORDER};
