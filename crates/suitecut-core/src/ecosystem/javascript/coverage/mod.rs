//! Coverage of JavaScript and TypeScript: V8's own counters, mapped to the sources by `recorder.cjs`.

mod events;
mod installed;
mod profiles;
mod stretches;

pub(crate) use events::{Source, Stretch};
pub(crate) use profiles::Profiles;
pub(crate) use stretches::{Modules, NEXT_START, RECORDER};
