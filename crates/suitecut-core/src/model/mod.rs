//! The words that every other module shares.
//!
//! A *point* is a function, a line or a branch outcome. A *profile* is what one test ran. An *observation* is a
//! profile with everything else that one test showed. An unknown profile is never an empty one.

mod calls;
mod catalogue;
mod criterion;
mod doubt;
mod known;
mod mutant;
mod observation;
mod point;
mod point_set;
mod recorder;
mod test_case;

pub use crate::hashing::Digest;
pub(crate) use crate::hashing::digest;
pub(crate) use calls::CALL_CAP;
pub use calls::{CallSequence, Parting, Strand};
pub use catalogue::Catalogue;
pub(crate) use catalogue::MOST_BRANCHES_ON_A_LINE;
pub use criterion::{Criteria, Criterion};
pub use doubt::{Doubt, Flaw};
pub use mutant::{Mutant, MutantStatus, MutantVerdict};
pub(crate) use observation::OUTPUT_CAP;
pub use observation::{Hits, Observation, Outcome, Output, Profile};
pub use point::{FileId, Kind, PerKind, Point, demangle};
pub use point_set::{PointSet, runs};
pub use recorder::Recorder;
pub use test_case::TestCase;
