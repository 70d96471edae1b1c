//! Sets of points.

/// A set of point ids of one [`Kind`].
pub type PointSet = roaring::RoaringBitmap;

/// The runs of consecutive ids in a set. Points that run together get neighbouring ids, so there are few.
pub fn runs(set: &PointSet) -> impl Iterator<Item = std::ops::Range<usize>> {
    let mut members = set.iter();
    std::iter::from_fn(move || members.next_range().map(|run| *run.start() as usize..*run.end() as usize + 1))
}
