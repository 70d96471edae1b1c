//! A test that holds most of its suite. It is usually one program with many cases, and no analysis can look inside it.

use crate::Result;
use crate::model::{Kind, PointSet};
use crate::store::{Store, TestId};

/// Below these, splitting a test would gain nothing that anyone notices.
const LEAST_SECONDS: f64 = 1.0;
const LEAST_LINES: u64 = 200;

pub struct Dominant {
    pub test: TestId,
    /// Of the suite's time, from 0 to 1.
    pub share_of_time: f64,
    /// Of the lines that the suite runs, those that no other test does.
    pub share_of_lines: f64,
}

/// The test that takes more than half of the time, or alone runs more than half of the lines.
pub fn dominant_test(store: &Store) -> Result<Option<Dominant>> {
    let ids = || 0..store.tests().len() as TestId;
    let seconds = |test: TestId| store.test(test).seconds.unwrap_or(0.0);
    let all_seconds: f64 = ids().map(seconds).sum();

    let mut once = PointSet::new();
    let mut again = PointSet::new();
    for test in ids() {
        let lines = store.set(test, Kind::Line)?.unwrap_or_default();
        again |= &once & &lines;
        once |= lines;
    }
    let all_lines = once.len();
    let unshared = once - again;

    for test in ids() {
        let takes_most = seconds(test) >= LEAST_SECONDS && seconds(test) * 2.0 > all_seconds;
        if !takes_most && unshared.len() * 2 <= all_lines {
            continue;
        }
        // Splitting a test whose lines cannot be measured, as with Rust's doctests, would show no more of it.
        let Some(lines) = store.set(test, Kind::Line)?.filter(|lines| !lines.is_empty()) else { continue };
        let own = lines.intersection_len(&unshared);
        if takes_most || (own >= LEAST_LINES && own * 2 > all_lines) {
            let share_of_time = if all_seconds > 0.0 { seconds(test) / all_seconds } else { 0.0 };
            return Ok(Some(Dominant { test, share_of_time, share_of_lines: own as f64 / all_lines.max(1) as f64 }));
        }
    }
    Ok(None)
}
