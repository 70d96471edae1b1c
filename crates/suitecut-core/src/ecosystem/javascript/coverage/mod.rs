//! Coverage of JavaScript and TypeScript: probes, or else V8's own counters, which `recorder.cjs` maps to the sources.

mod events;
mod installed;
mod profiles;
mod stretches;

pub(crate) use events::{Source, Stretch};
pub(crate) use profiles::{Common, Profiles};
pub(crate) use stretches::{Modules, NEXT_START};
