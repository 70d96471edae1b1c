//! Coverage of JavaScript and TypeScript: V8's own counters, mapped to the sources by `recorder.cjs`.

mod caches;
mod installed;
mod stretches;

pub(crate) use stretches::{Modules, RECORDER, Source, Stretch};
