//! Falls back to every test where coverage cannot tell which tests run the changed code.

use crate::Result;
use crate::model::Kind;
use crate::select::{Impact, Reason, Step};
use crate::store::Store;

/// Selects everything if these points come and go between runs, or also run outside any test.
pub(super) fn check(store: &Store, kind: Kind, points: &[u32], why: &Reason, impact: &mut Impact) -> Result<()> {
    let all = store.points(kind)?;
    if points.first().is_some_and(|&first| all[first as usize].noisy) {
        impact.select_everything(why.and(Step::Noisy));
    }
    if points.iter().any(|&point| all[point as usize].shared) {
        impact.select_everything(why.and(Step::Shared));
    }
    Ok(())
}
