//! Lets the tests that were measured again keep what an earlier second order showed, where that still holds.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::carry::Earlier;
use crate::Result;
use crate::model::{Kind, Outcome, PerKind, Point, PointSet, TestCase};
use crate::store::{Copier, StoreWriter, TestId};

/// A test that both stores have, with the same outcome.
struct Again<'t> {
    name: &'t str,
    id: TestId,
    /// Its lines in the earlier store, as far as they still exist, and those that it has run now.
    before: PointSet,
    now: PointSet,
}

impl Earlier<'_> {
    /// `tests` are in `writer`, as they have just run. Gives those of which a second order would show nothing new.
    pub(crate) fn recall<'t>(&self, tests: &'t [TestCase], writer: &StoreWriter) -> Result<HashSet<&'t str>> {
        let old = self.assessment.store;
        let copier = self.onto_known_points(writer)?;
        let outcomes: HashMap<String, Outcome> = writer.tests().into_iter().map(|it| (it.name, it.outcome)).collect();
        let again = tests.par_iter().filter_map(|TestCase { name, .. }| {
            let id = old.find(name).filter(|&id| outcomes.get(name) == Some(&old.test(id).outcome))?;
            let now = writer.hits(name, Kind::Line).transpose()?;
            Some(now.and_then(|now| Ok(Again { name, id, before: copier.set(id, Kind::Line)?, now: now.points })))
        });
        let again: Vec<Again> = again.collect::<Result<_>>()?;

        let mut shared = PerKind::<PointSet>::default();
        for kind in Kind::MOVABLE {
            let marked = (0..).zip(old.points(kind)?).filter(|(_, point)| point.shared);
            shared[kind] = marked.filter_map(|(id, _)| copier.id(kind, id)).collect();
        }
        // Shared code may have grown, and only all its users together show how far the new part serves.
        let (concerns_all, lines) = (!self.selection.everything.is_empty(), old.points(Kind::Line)?);
        let reaches_shared = concerns_all || self.assessment.impact.lines.keys().any(|&id| lines[id as usize].shared);
        let has_grown = |test: &Again| !test.now.is_subset(&test.before) && !test.now.is_disjoint(&shared[Kind::Line]);
        if reaches_shared && again.iter().any(has_grown) {
            return Ok(HashSet::new());
        }
        for (kind, points) in shared.iter() {
            points.iter().for_each(|id| writer.catalogue().mark_shared(kind, id));
        }

        let is_settled = |test: &Again| -> Result<bool> {
            if self.stranded.contains(test.id) {
                Ok(false)
            } else if concerns_all || self.selection.find(test.name).is_some() {
                // One that runs the lines that it did has come to use no other cache.
                Ok(old.test(test.id).sets[Kind::Needed].is_none()
                    && (&test.now ^ &test.before).is_subset(&shared[Kind::Line]))
            } else {
                self.hand_down(test, &copier, writer)
            }
        };
        again.par_iter().filter_map(|it| is_settled(it).map(|yes| yes.then_some(it.name)).transpose()).collect()
    }

    /// No change can affect this test, so it relies on all that it relied on before. Says whether that could be read.
    fn hand_down(&self, test: &Again, copier: &Copier, writer: &StoreWriter) -> Result<bool> {
        let old = self.assessment.store;
        let sets: Result<Vec<PointSet>> = Kind::MOVABLE.iter().map(|&kind| copier.set(test.id, kind)).collect();
        let (Ok(sets), Ok(needed)) = (sets, old.set(test.id, Kind::Needed)) else { return Ok(false) };
        for (kind, points) in Kind::MOVABLE.into_iter().zip(&sets) {
            writer.inherit(test.name, kind, points)?;
        }
        let Some(needed) = needed else { return Ok(true) };
        let names = old.points(Kind::Needed)?;
        writer.add_needs(test.name, needed.iter().map(|id| &*names[id as usize].name)).map(|()| true)
    }

    /// Leaves behind what the new store has not met, so that a whole measurement holds nothing stale.
    fn onto_known_points<'c>(&'c self, writer: &'c StoreWriter) -> Result<Copier<'c>> {
        let (old, catalogue) = (self.assessment.store, writer.catalogue());
        let files: HashMap<String, _> =
            catalogue.paths().into_iter().map(|it| (it.clone(), catalogue.file(&it))).collect();
        let known = PerKind::from_fn(|kind| match Kind::MOVABLE.contains(&kind) {
            true => catalogue.points(kind).into_iter().map(|it| (it.file, it.line, it.name)).collect(),
            false => HashSet::new(),
        });
        Copier::moving(old, writer, |kind, point| {
            let (path, Point { line, name, .. }) = self.moves.now(old, kind, point)?;
            let file = Some(*files.get(path?)?);
            known[kind].contains(&(file, line, name.clone())).then(|| Point { file, line, name, ..Point::default() })
        })
    }
}
