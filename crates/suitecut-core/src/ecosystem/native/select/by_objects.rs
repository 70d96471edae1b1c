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
use super::steps::NativeStep;
use super::used_files;
use crate::Result;
use crate::ecosystem::native::fingerprint::{Fingerprints, Symbols};
use crate::ecosystem::native::syntax::is_native;
use crate::model::Kind;
use crate::select::{Impact, Reason, Sources};
use crate::source::diff::FileChange;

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
}

impl Compiled {
    /// `files` are those that differ between the two builds' sources.
    pub(crate) fn new(
        old: Rc<Fingerprints>,
        new: Fingerprints,
        sources: &Sources,
        files: &[FileChange],
        variables: Vec<String>,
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
        let candidates = candidates(&pairs, &difference, &points, all_points, &edited);
        let (narrowing, trial) = Narrowing::new(&pairs, candidates, &edited);
        Ok((Self { old, new, holders, difference, points, edited, narrowing, variables }, trial))
    }

    /// Records the symbols of an object that was compiled with the old statements put back.
    pub(crate) fn note_trial(&mut self, object: usize, symbols: Symbols) {
        self.narrowing.tried.insert(object, symbols);
    }

    pub(super) fn edited(&self, path: &str) -> Option<&EditedFile> {
        self.edited.get(self.edited.binary_search_by(|edited| edited.path.as_str().cmp(path)).ok()?)
    }

    pub(super) fn select(&self, sources: &Sources, includes: &Includes, impact: &mut Impact) -> Result<()> {
        used_files::select(sources.store, &self.old, &self.new, &self.variables, impact)?;
        let Difference { functions, programs, exporters } = &self.difference;
        if functions.is_empty() && programs.is_empty() && exporters.is_empty() {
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
            match self.narrowing.explaining(place, &pairs) {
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
        for (&library, &cause) in exporters {
            impact.select_tests(hits.hosting(library), why(library, cause));
        }
        Ok(())
    }
}
