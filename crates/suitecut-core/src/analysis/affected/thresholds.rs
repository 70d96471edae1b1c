//! Choosing a set of tests that meets α and β: steps 4 and 5 of section 4 of the paper.

use super::change::Change;
use crate::analysis::rounding::is_below;

/// Why no set meets the thresholds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum NoSet {
    /// No test has a δt above 0.
    NothingTraversed,
    /// The tests with a δt above 0 hold too few of the revealing tests: only this share.
    BetaTooHigh { largest: f64 },
    /// The mean δt never gets to α, but only to this.
    AlphaTooHigh { largest: f64 },
}

/// Marks the set. It starts as all tests with a δt above 0, and loses its lowest while the mean is below α: first
/// those that reveal nothing, then revealing ones as far as β allows.
pub(super) fn choose(tests: &mut [Change], alpha: f64, beta: f64) -> Result<(), NoSet> {
    let all_revealing = tests.iter().filter(|test| test.revealing).count();
    let share = |revealing: usize| if all_revealing == 0 { 1.0 } else { revealing as f64 / all_revealing as f64 };
    let mut queue: Vec<&mut Change> = tests.iter_mut().filter(|test| test.traversal > 0.0).collect();
    if queue.is_empty() {
        return Err(NoSet::NothingTraversed);
    }
    let revealing = queue.iter().filter(|test| test.revealing).count();
    if is_below(share(revealing), beta) {
        return Err(NoSet::BetaTooHigh { largest: share(revealing) });
    }
    // The order of removal, so every set on the way is a tail of it. The sort is stable, and ties stay in name order.
    queue.sort_by(|a, b| a.revealing.cmp(&b.revealing).then(a.traversal.total_cmp(&b.traversal)));
    let mut sum = 0.0;
    let mut largest = 0.0;
    let mut size = None;
    for (test, kept) in queue.iter().rev().zip(1..) {
        sum += test.traversal;
        if !is_below(share(revealing.min(kept)), beta) {
            let mean = sum / kept as f64;
            largest = f64::max(largest, mean);
            size = if is_below(mean, alpha) { size } else { Some(kept) };
        }
    }
    let size = size.ok_or(NoSet::AlphaTooHigh { largest })?;
    queue.into_iter().rev().take(size).for_each(|test| test.affected = true);
    Ok(())
}
