//! The words that every other module shares.
//!
//! A *point* is a function, a line or a branch outcome. A *profile* is what one test ran. An *observation* is a
//! profile with everything else that one test showed. An unknown profile is never an empty one.

mod calls;
mod catalogue;
mod criterion;
mod known;
mod observation;
mod point;
mod recorder;
mod test_case;

pub(crate) use calls::CALL_CAP;
pub use calls::{CallSequence, Parting, Strand};
pub use catalogue::Catalogue;
pub use criterion::{Criteria, Criterion};
pub(crate) use observation::OUTPUT_CAP;
pub use observation::{Doubt, Hits, Observation, Outcome, Output, Profile};
pub use point::{FileId, Kind, PerKind, Point, demangle};
pub use recorder::Recorder;
pub use test_case::TestCase;

/// A set of point ids of one [`Kind`].
pub type PointSet = roaring::RoaringBitmap;

/// The first 128 bits of a BLAKE3 hash.
pub type Digest = [u8; 16];

pub(crate) fn digest(bytes: &[u8]) -> Digest {
    std::array::from_fn({
        let hash = blake3::hash(bytes);
        move |index| hash.as_bytes()[index]
    })
}

/// The runs of consecutive ids in a set. Points that run together get neighbouring ids, so there are few.
pub fn runs(set: &PointSet) -> impl Iterator<Item = std::ops::Range<usize>> {
    let mut members = set.iter();
    std::iter::from_fn(move || members.next_range().map(|run| *run.start() as usize..*run.end() as usize + 1))
}
