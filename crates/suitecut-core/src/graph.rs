//! Following the edges of a graph.

use std::collections::BTreeSet;

/// The `starts`, and all that can be reached from them.
pub(crate) fn reachable<T: Ord + Copy, Next: IntoIterator<Item = T>>(
    starts: impl IntoIterator<Item = T>,
    next: impl Fn(T) -> Next,
) -> BTreeSet<T> {
    let mut found = BTreeSet::new();
    let mut waiting = Vec::from_iter(starts);
    while let Some(node) = waiting.pop() {
        if found.insert(node) {
            waiting.extend(next(node));
        }
    }
    found
}
