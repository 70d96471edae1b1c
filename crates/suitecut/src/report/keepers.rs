//! Makes the groups of duplicates agree with the proposed suite.
//!
//! Any test of a group can stand for it. `redundant` ignores small differences of time, `minimize` does not, and a
//! given list may hold any of them. One page must not advise two.

use std::collections::HashMap;
use std::mem;

use suitecut_core::analysis::redundant::Redundancy;
use suitecut_core::store::TestId;

/// Where `proposed`, which must rise, has a test of a group, that test becomes the group's keeper.
pub(super) fn prefer(proposed: &[TestId], found: &mut Redundancy) {
    let is_proposed = |test: &TestId| proposed.binary_search(test).is_ok();
    let mut successors = HashMap::new();
    for group in found.groups.iter_mut().filter(|group| !is_proposed(&group.keep)) {
        if let Some(place) = group.redundant.iter().position(is_proposed) {
            successors.insert(group.keep, group.redundant[place]);
            mem::swap(&mut group.keep, &mut group.redundant[place]);
            group.redundant.sort_unstable();
        }
    }
    let subsumed = found.subsumed.iter_mut().flat_map(|inside| [&mut inside.test, &mut inside.by]);
    for test in found.kept.iter_mut().chain(subsumed) {
        *test = successors.get(test).copied().unwrap_or(*test);
    }
    found.kept.sort_unstable();
    found.subsumed.sort_unstable();
}
