//! Carries the profiles of the tests that a change cannot affect into the store of the new version.

use std::collections::HashSet;

use itertools::Itertools;
use rayon::prelude::*;

use super::kills;
use super::moves::Moves;
use super::request::Assessment;
use crate::Result;
use crate::ecosystem::languages;
use crate::model::{FileId, Kind, Point, PointSet, Recorder, TestCase};
use crate::progress::Progress;
use crate::select::Selection;
use crate::store::{Copier, Store, StoreWriter, TestId};

/// An earlier store, with what has become of its points and tests.
pub(crate) struct Earlier<'a> {
    pub(super) assessment: &'a Assessment<'a>,
    pub(super) selection: Selection,
    pub(super) moves: Moves<'a>,
    /// The tests that ran a line which was laid out anew. Only a run tells how that is counted.
    pub(super) stranded: PointSet,
}

impl<'a> Earlier<'a> {
    /// `tests` are all that there are now.
    pub(crate) fn new(assessment: &'a Assessment<'a>, tests: &[TestCase]) -> Result<Self> {
        let moves = Moves::of(&assessment.files);
        let stranded = moves.stranded(assessment.store)?;
        Ok(Self { assessment, selection: assessment.selection(Some(tests))?, moves, stranded })
    }

    /// Adds to `writer` each of `tests` that is neither selected nor stranded, with its lines renumbered. The caller
    /// measures the rest.
    pub(crate) fn carry_over(&self, tests: &[TestCase], writer: &StoreWriter, progress: &dyn Progress) -> Result<()> {
        let Self { assessment, selection, moves, stranded } = self;
        let old = assessment.store;
        if let Some(why) = selection.everything.first() {
            progress.measures_all(why);
            return Ok(());
        }
        let unselected = tests.iter().filter(|test| selection.find(&test.name).is_none());
        let mut carried: Vec<TestId> =
            unselected.filter_map(|test| old.find(&test.name)).filter(|&it| !stranded.contains(it)).collect();
        // What runs at import may have changed too, and is measured only together with some test.
        let runs_at_import = |&file: &FileId| languages().of(old.file_path(file)).is_some_and(|it| it.runs_at_import);
        if carried.len() == tests.len() && assessment.measured_files()?.keys().any(runs_at_import) {
            carried.pop();
        }
        let listed: PointSet = tests.iter().filter_map(|test| old.find(&test.name)).collect();
        let again = old.needs()?.with_needed(&listed - PointSet::from_iter(&carried));
        carried.retain(|&test| !again.contains(test));
        if carried.is_empty() {
            return Ok(());
        }

        let loses_kills = match old.points(Kind::Mutant)?.is_empty() {
            true => vec![false; old.tests().len()],
            false => kills::doubted(old, &moves.edited())?,
        };

        progress.start("Carrying the other tests over", Some(carried.len() as u64));
        let in_use = surroundings_in_use(old, &carried)?;
        let copier = Copier::moving(old, writer, |kind, point| {
            if matches!(kind, Kind::Variable | Kind::Outside) {
                return (point.file.is_none() && (point.shared || in_use.contains(&*point.name)))
                    .then(|| point.clone());
            }
            let (path, point) = moves.now(old, kind, point)?;
            Some(Point { file: path.map(|path| writer.catalogue().file(path)), ..point })
        })?;
        let carry = |recorder: &mut Recorder, &test: &TestId| {
            progress.check()?;
            progress.advance(1);
            let mut observation = copier.observation(test, recorder)?;
            if loses_kills[test as usize] {
                observation.profile[Kind::Mutant] = None;
            }
            writer.add(observation)
        };
        carried.par_iter().try_for_each_init(|| Recorder::new(writer.catalogue()), carry)
    }
}

/// The names of the variables and outside files that these tests use. The others may stand for a state that is past.
fn surroundings_in_use<'s>(store: &'s Store, tests: &[TestId]) -> Result<HashSet<&'s str>> {
    let mut names = HashSet::new();
    for kind in [Kind::Variable, Kind::Outside] {
        let sets: Vec<_> =
            tests.iter().filter_map(|&test| store.test(test).sets[kind]).sorted_unstable().dedup().collect();
        let used = store.map_sets(kind, &sets, |_, set| set)?.into_iter().fold(PointSet::new(), |all, set| all | set);
        let points = store.points(kind)?;
        names.extend(used.iter().map(|id| &*points[id as usize].name));
    }
    Ok(names)
}
