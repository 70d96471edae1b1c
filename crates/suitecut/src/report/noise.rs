//! The tests that `collect --repeat` saw behave differently from run to run.

use std::collections::BTreeMap;

use anyhow::Result;
use suitecut_core::model::{Criteria, Flaw};
use suitecut_core::store::{Store, TestId};

/// For each noisy test, what varied.
pub(super) type Noise = BTreeMap<TestId, Vec<&'static str>>;

pub(super) fn noisy_tests(store: &Store, criteria: Criteria) -> Result<Noise> {
    let mut noise = Noise::new();
    for (id, test) in (0..).zip(store.tests()) {
        let mut points_vary = false;
        for kind in criteria.kinds() {
            points_vary |= !store.noise(id, kind)?.is_empty();
        }
        let is_doubted_for = |flaw| test.doubts.iter().any(|doubt| doubt.reason == flaw);
        let signs = [
            (is_doubted_for(Flaw::OutcomeVaries), "Its outcome varies"),
            (is_doubted_for(Flaw::Unstable), "What it runs is unstable"),
            (points_vary, "Some of its points come and go"),
            (store.outputs(id)?.len() > 1, "Its output varies"),
        ];
        for (_, sign) in signs.into_iter().filter(|&(holds, _)| holds) {
            noise.entry(id).or_default().push(sign);
        }
    }
    Ok(noise)
}
