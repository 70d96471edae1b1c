//! Which tests pass only after earlier ones.

use super::entries::TestId;
use super::reader::Store;
use crate::Result;
use crate::config::suites::full_name;
use crate::model::{Kind, PointSet};

/// Each test that needs others, with the ids of those.
pub(crate) struct Needs(Vec<(TestId, PointSet)>);

impl Store {
    pub(crate) fn needs(&self) -> Result<Needs> {
        let mut needs = Vec::new();
        for (id, test) in (0..).zip(self.tests()).filter(|(_, test)| test.sets[Kind::Needed].is_some()) {
            let (points, suite) = (self.points(Kind::Needed)?, test.suite.as_deref().unwrap_or_default());
            let find = |point: u32| {
                let name = &*points[point as usize].name;
                self.find(&full_name(suite, name)).or_else(|| self.find(name))
            };
            needs.push((id, self.set(id, Kind::Needed)?.iter().flatten().filter_map(find).collect()));
        }
        Ok(Needs(needs))
    }
}

impl Needs {
    /// The tests that any other needs.
    pub(crate) fn needed(&self) -> PointSet {
        self.0.iter().fold(PointSet::new(), |all, (_, needed)| all | needed)
    }

    /// These tests, and all that they need.
    pub(crate) fn with_needed(&self, tests: PointSet) -> PointSet {
        grown(tests, |tests| {
            self.0.iter().filter(|it| tests.contains(it.0)).fold(PointSet::new(), |all, it| all | &it.1)
        })
    }

    /// These tests, and all that need them.
    pub(crate) fn with_needing(&self, tests: PointSet) -> PointSet {
        grown(tests, |tests| self.0.iter().filter(|it| !it.1.is_disjoint(tests)).map(|it| it.0).collect())
    }
}

fn grown(mut tests: PointSet, more: impl Fn(&PointSet) -> PointSet) -> PointSet {
    loop {
        let found = more(&tests);
        if found.is_subset(&tests) {
            return tests;
        }
        tests |= found;
    }
}
