//! Selects by the difference between the measured build and the present one.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::cause::{Cause, Explainer, Place};
use super::difference::{Difference, Holders, difference};
use super::edited::EditedFile;
use super::functions::Functions;
use super::hits::{Hits, Touched};
use super::includes::Includes;
use super::narrowing::{Narrowing, Trial, candidates};
use super::pairs::Pairs;
use super::registrations::Registrations;
use super::steps::NativeStep;
use super::used_files;
use crate::Result;
use crate::ecosystem::native::fingerprint::{Fingerprints, Program};
use crate::ecosystem::native::syntax::is_native;
use crate::model::{Kind, PointSet};
use crate::select::{Impact, Reason, Sources};
use crate::source::diff::FileChange;
use crate::store::Store;
use crate::store::facts::Cases;
use itertools::Itertools;
use std::path::Path;

/// Two builds, compared.
pub(crate) struct Compiled {
    old: Rc<Fingerprints>,
    new: Fingerprints,
    holders: Holders,
    difference: Difference,
    /// The points of each changed function.
    points: BTreeMap<Place, Vec<u32>>,
    /// Sorted by path.
    edited: Vec<EditedFile>,
    narrowing: Narrowing,
    /// The variables that the build reads, and that differ.
    variables: Vec<String>,
    registrations: Registrations,
    pub(crate) may_have_other_tests: bool,
}

impl Compiled {
    /// `files` are those that differ between the two builds' sources.
    pub(crate) fn new(
        old: Rc<Fingerprints>,
        new: Fingerprints,
        sources: &Sources,
        files: &[FileChange],
        variables: Vec<String>,
        registrations: Registrations,
    ) -> Result<(Self, Trial)> {
        let pairs = Pairs::new(&old, &new);
        let holders = Holders::of(&old);
        let functions = Functions::new(sources.store, &old)?;
        let difference =
            difference(&pairs, &holders, |object, symbol| !functions.points(&old.objects[object], symbol).is_empty());
        let mut points = BTreeMap::new();
        for &place in difference.functions.keys() {
            let object = &old.objects[place.object];
            points.extend(object.symbols.get(place.name).map(|symbol| (place, functions.points(object, symbol))));
        }
        let files = files.iter().filter(|change| is_native(change.path()));
        let edited: Vec<EditedFile> = files.filter_map(EditedFile::of).collect();
        let all_points = sources.store.points(Kind::Function)?;
        let mut candidates = candidates(&pairs, &difference, &points, all_points, &edited);
        // What was compiled of such a file is not its text.
        candidates
            .retain(|place, _| !registrations.texts.keys().any(|it| old.objects[place.object].inputs.contains_key(it)));
        let (narrowing, trial) = Narrowing::new(&pairs, candidates, &edited);
        Ok((
            Self {
                old,
                new,
                holders,
                difference,
                points,
                edited,
                narrowing,
                variables,
                registrations,
                may_have_other_tests: true,
            },
            trial,
        ))
    }

    /// Takes one object of the new build, as it is `now` and as it is with the old statements put back.
    pub(crate) fn note_trial(&mut self, object: usize, reverted: &[u8], now: &[u8], root: &Path) {
        self.narrowing.note_trial(object, reverted, now, root);
    }

    /// The time of the tests that a trial of this object may spare.
    pub(crate) fn seconds_at_stake(&self, object: usize, store: &Store) -> Result<f64> {
        let points: PointSet = self.narrowing.places(object).flat_map(|place| &self.points[&place]).collect();
        let hit = store.map_tests(Kind::Function, |set| !set.is_disjoint(&points))?;
        Ok(store.tests().iter().zip(hit).filter(|it| it.1 == Some(true)).filter_map(|it| it.0.seconds).sum())
    }

    pub(crate) fn has_differences(&self) -> bool {
        self.new.objects.iter().map(|it| &it.symbols).ne(self.old.objects.iter().map(|it| &it.symbols))
            || !self.registrations.added.is_empty()
    }

    /// Whether a program may list other cases now.
    pub(crate) fn may_have_other_cases(&self, store: &Store) -> Result<bool> {
        let points: PointSet = self.points.values().flatten().collect();
        // What lists the cases also runs at the start of each.
        let hit = store.map_tests(Kind::Function, |set| !set.is_disjoint(&points))?;
        let Cases(wholes) = store.fact()?.unwrap_or_default();
        let of_cases =
            store.tests().iter().zip(hit).filter_map(|(test, hit)| Some((wholes.get(&test.name)?, hit == Some(true))));
        let is_run_by_all =
            of_cases.into_grouping_map().fold(true, |all, _, hit| all && hit).into_values().any(|all| all);
        Ok(is_run_by_all || !self.difference.programs.is_empty() || !self.registrations.added.is_empty())
    }

    pub(super) fn edited(&self, path: &str) -> Option<&EditedFile> {
        self.edited.get(self.edited.binary_search_by(|edited| edited.path.as_str().cmp(path)).ok()?)
    }

    pub(super) fn select(&self, sources: &Sources, includes: &Includes, impact: &mut Impact) -> Result<()> {
        used_files::select(sources.store, &self.old, &self.new, &self.variables, impact)?;
        let Difference { functions, programs, exporters } = &self.difference;
        // A test that was watched and left no doubt has run no measured code if it has no lines.
        let tests = (0..).zip(sources.store.tests());
        impact.vouch_for(tests.filter(|(_, test)| test.doubts.is_empty()).map(|(id, _)| id));
        impact.relist |= self.may_have_other_tests;
        if functions.is_empty() && programs.is_empty() && exporters.is_empty() && self.registrations.added.is_empty() {
            return Ok(());
        }
        let pairs = Pairs::new(&self.old, &self.new);
        let explainer = Explainer::new(&pairs, &self.variables);
        let hits = Hits::new(sources.store, &self.old, &self.holders)?;
        let statements = self.narrowing.statements(&self.edited, sources, includes)?;
        let mut touched_functions = Touched::new();
        let mut touched_lines = Touched::new();
        for (&place, &cause) in functions {
            let mut touch = |kind, touched: &mut Touched, points: &[u32], why: Reason| {
                impact.check_steady(sources.store, kind, points, &why)?;
                let reason = impact.reason(why);
                points.iter().for_each(|&point| touched.entry(point).or_default().push((place.object, reason)));
                Ok::<_, crate::Error>(())
            };
            let name = explainer.name(place.name);
            match self.narrowing.explaining(place, &pairs, &self.edited) {
                Some(function) => {
                    for (location, points) in &statements[&function] {
                        let step = NativeStep::Reached(location.clone(), name.clone());
                        let why = Reason::in_file(&self.edited[function.0].path, step);
                        touch(Kind::Line, &mut touched_lines, points, why)?;
                    }
                }
                None => {
                    let why = match cause {
                        Cause::Changed(origin) | Cause::Replaced(origin) | Cause::Removed(origin)
                            if origin == place =>
                        {
                            explainer.reason(cause).which(NativeStep::RanIt)
                        }
                        _ => explainer.reason(cause).and(NativeStep::RanDependent(name)),
                    };
                    touch(Kind::Function, &mut touched_functions, &self.points[&place], why)?;
                }
            }
        }
        hits.select_points(Kind::Function, &touched_functions, impact)?;
        hits.select_points(Kind::Line, &touched_lines, impact)?;
        let why = |program, cause| explainer.reason(cause).and(NativeStep::RanProgram(explainer.program(program)));
        for (&program, &cause) in programs {
            impact.select_tests(hits.running(program), why(program, cause));
        }
        for (path, spared) in &self.registrations.added {
            let holds_it =
                |program: &Program| program.objects.iter().any(|&it| self.old.objects[it].inputs.contains_key(path));
            let tests = self.old.programs.iter().positions(holds_it).flat_map(|program| hits.running(program));
            let why = Reason::in_file(path, NativeStep::Registers(path.clone())).and(NativeStep::MayRunIt);
            impact.select_tests(tests.filter(|&test| !spared.contains(&sources.store.test(test).name)), why);
        }
        for (&library, &cause) in exporters {
            impact.select_tests(hits.hosting(library), why(library, cause));
        }
        Ok(())
    }
}
