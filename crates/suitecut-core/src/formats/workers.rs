//! A stream of work, shared among threads that each keep their own caches.

use std::sync::Mutex;

use crate::Result;
use crate::locking::lock;
use crate::progress::Progress;

/// Passes each item to `work`, with the state that `start` made for its thread. Items are drawn only as they are
/// needed. Of several errors the earliest item's is returned, so that it does not depend on the number of threads.
pub(super) fn share<T, S>(
    items: impl Iterator<Item = T> + Send,
    progress: &dyn Progress,
    start: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, T) -> Result<()> + Sync,
) -> Result<()> {
    let queue = Mutex::new(Some(items.enumerate()));
    let next = || lock(&queue).as_mut()?.next();
    let failures = rayon::broadcast(|_| {
        let mut state = start();
        while let Some((index, item)) = next() {
            if let Err(error) = progress.check().and_then(|()| work(&mut state, item)) {
                *lock(&queue) = None;
                return Some((index, error));
            }
        }
        None
    });
    failures.into_iter().flatten().min_by_key(|(index, _)| *index).map_or(Ok(()), |(_, error)| Err(error))
}
