//! Which tests of a store are cases of a larger test.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::fact::Fact;
use crate::model::TestCase;

/// For each case, the test that the runner's own tool knows.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Cases(pub(crate) BTreeMap<String, String>);

impl Fact for Cases {
    const KEY: &'static str = "cases";
}

impl Cases {
    pub(crate) fn among(tests: &[TestCase]) -> Self {
        Self(tests.iter().filter_map(|test| Some((test.name.clone(), test.part_of.clone()?))).collect())
    }
}
