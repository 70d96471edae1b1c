//! The tests that ran changed code of a certain object, or a changed program.
//!
//! One source can be compiled in several ways, and coverage adds them up. The programs that a test ran tell them apart.

use std::collections::HashMap;

use itertools::Itertools;

use super::difference::Holders;
use crate::Result;
use crate::ecosystem::native::fingerprint::Fingerprints;
use crate::model::{Kind, PointSet};
use crate::select::{Impact, ReasonId};
use crate::store::{Store, TestId};

/// The name of an opened file's point where the test ran that file as a program or loaded it as a library.
pub(crate) const RAN: &str = "ran";
/// A test needs no more reasons of one kind.
const MOST_REASONS: usize = 8;

pub(super) struct Hits<'a> {
    store: &'a Store,
    build: &'a Fingerprints,
    holders: &'a Holders,
    /// For each test, the build's programs that it ran. `None` if it may have run any.
    programs: Vec<Option<Vec<usize>>>,
}

/// For each changed point, the objects in which it changed, each with the reason.
pub(super) type Touched = HashMap<u32, Vec<(usize, ReasonId)>>;

impl<'a> Hits<'a> {
    pub(super) fn new(store: &'a Store, build: &'a Fingerprints, holders: &'a Holders) -> Result<Self> {
        let by_path = build.programs.iter().map(|program| program.path.as_str()).zip(0..).into_group_map();
        let mut by_point = HashMap::new();
        for (id, point) in (0..).zip(store.points(Kind::Opened)?).filter(|(_, point)| &*point.name == RAN) {
            by_point.extend(point.file.and_then(|file| by_path.get(store.file_path(file))).map(|found| (id, found)));
        }
        let wanted: PointSet = by_point.keys().copied().collect();
        let ran = store.map_tests(Kind::Opened, |set| {
            (set & &wanted).iter().flat_map(|point| by_point[&point]).copied().collect::<Vec<usize>>()
        })?;
        // Coverage without a known program comes from a copy of one.
        let has_coverage = store.map_tests(Kind::Line, |set| !set.is_empty())?;
        let known = |(ran, has_coverage): (Option<Vec<usize>>, _)| {
            ran.filter(|it| !it.is_empty() || has_coverage != Some(true))
        };
        Ok(Self { store, build, holders, programs: ran.into_iter().zip(has_coverage).map(known).collect() })
    }

    pub(super) fn select_points(&self, kind: Kind, touched: &Touched, impact: &mut Impact) -> Result<()> {
        if touched.is_empty() {
            return Ok(());
        }
        let wanted: PointSet = touched.keys().copied().collect();
        let hit = self.store.map_tests(kind, |set| set & &wanted)?;
        for ((test, hit), programs) in (0..).zip(hit).zip(&self.programs) {
            let has_run = |object: usize| {
                programs.as_ref().is_none_or(|ran| ran.iter().any(|&program| self.holders.holds(program, object)))
            };
            let changes = hit.iter().flatten().flat_map(|point| &touched[&point]);
            // Point ids depend on the order in which the tests were measured, and reasons do not.
            let reasons = changes.filter(|it| has_run(it.0)).map(|it| it.1).sorted_unstable().dedup();
            impact.tests.extend(reasons.take(MOST_REASONS).map(|reason| (test, reason)));
        }
        Ok(())
    }

    pub(super) fn running(&self, program: usize) -> impl Iterator<Item = TestId> {
        self.tests(move |ran| ran.contains(&program))
    }

    /// The tests that load a library into a program which was not built here, such as an interpreter.
    pub(super) fn hosting(&self, library: usize) -> impl Iterator<Item = TestId> {
        self.tests(move |ran| ran.contains(&library) && ran.iter().all(|&it| self.build.programs[it].is_library))
    }

    fn tests(&self, is_wanted: impl Fn(&[usize]) -> bool) -> impl Iterator<Item = TestId> {
        let tests = (0..).zip(&self.programs);
        tests.filter(move |(_, ran)| ran.as_deref().is_none_or(&is_wanted)).map(|(test, _)| test)
    }
}
