//! Selects by the difference between the measured build and the present one.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use super::cause::{Cause, Place, Wording};
use super::difference::{Difference, Holders, difference};
use super::edited::EditedFile;
use super::functions::Functions;
use super::hits::{Hits, Touched};
use super::includes::Includes;
use super::pairs::{Pairs, is_compiled_alike};
use super::reverting::reverted;
use super::unsteady;
use super::used_files;
use super::witnesses::Witnesses;
use crate::Result;
use crate::build::fingerprint::{Fingerprints, Symbols};
use crate::model::{FileId, Kind, Point};
use crate::select::impact::{Impact, points_in};
use crate::select::sources::Sources;
use crate::source::diff::FileChange;
use crate::syntax::edits::Edit;
use crate::syntax::{Linking, UnitId, linking_of};

/// Each trial costs a compile. An edit that reaches more objects than this selects by whole functions.
const MOST_TRIALS: usize = 16;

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
    /// The changed functions whose edited statements may explain the change: the place in `edited`, and the unit.
    suspects: BTreeMap<Place, (usize, UnitId)>,
    /// By new object, what the trial made of it.
    tried: HashMap<usize, Symbols>,
}

/// What to compile to find out whether the edited statements explain a change.
#[derive(Default)]
pub(crate) struct Trial {
    /// By path, texts with the old statements put back.
    pub(crate) texts: BTreeMap<String, Vec<u8>>,
    /// Of the new build.
    pub(crate) objects: BTreeSet<usize>,
}

impl Compiled {
    /// `files` are those that differ between the two builds' sources.
    pub(crate) fn new(
        old: Rc<Fingerprints>,
        new: Fingerprints,
        sources: &Sources,
        files: &[FileChange],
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
        let files = files.iter().filter(|change| linking_of(change.path()) == Some(Linking::Includes));
        let edited: Vec<EditedFile> = files.filter_map(EditedFile::of).collect();
        let mut suspects = suspects(&pairs, &difference, &points, sources.store.points(Kind::Function)?, &edited);
        let objects: BTreeSet<usize> = suspects.keys().filter_map(|place| pairs.objects[place.object]).collect();
        let trial = if objects.len() > MOST_TRIALS {
            suspects.clear();
            Trial::default()
        } else {
            Trial { texts: reverted_texts(&edited, &suspects), objects }
        };
        Ok((Self { old, new, holders, difference, points, edited, suspects, tried: HashMap::new() }, trial))
    }

    pub(crate) fn note_trial(&mut self, object: usize, symbols: Symbols) {
        self.tried.insert(object, symbols);
    }

    pub(super) fn edited(&self, path: &str) -> Option<&EditedFile> {
        self.edited.get(self.edited.binary_search_by(|edited| edited.path.as_str().cmp(path)).ok()?)
    }

    pub(super) fn select(&self, sources: &Sources, includes: &Includes, impact: &mut Impact) -> Result<()> {
        used_files::select(sources.store, &self.old, &self.new, impact)?;
        let Difference { functions, programs, exporters } = &self.difference;
        if functions.is_empty() && programs.is_empty() && exporters.is_empty() {
            return Ok(());
        }
        let pairs = Pairs::new(&self.old, &self.new);
        let wording = Wording::new(&pairs);
        let hits = Hits::new(sources.store, &self.old, &self.holders)?;
        let statements = self.statements(sources, includes)?;
        let mut touched_functions = Touched::new();
        let mut touched_lines = Touched::new();
        for (&place, &cause) in functions {
            let mut touch = |kind, touched: &mut Touched, points: &[u32], why: String| {
                unsteady::check(sources.store, kind, points, &why, impact)?;
                let reason = impact.reason(why);
                points.iter().for_each(|&point| touched.entry(point).or_default().push((place.object, reason)));
                Ok::<_, crate::Error>(())
            };
            let name = wording.name(place.name);
            match self.suspects.get(&place).filter(|_| self.is_explained(place, &pairs)) {
                Some(function) => {
                    for (location, points) in &statements[function] {
                        let why = format!("{location} changed {name} at a place that this test reached");
                        touch(Kind::Line, &mut touched_lines, points, why)?;
                    }
                }
                None => {
                    let why = match cause {
                        Cause::Changed(origin) | Cause::Replaced(origin) | Cause::Removed(origin)
                            if origin == place =>
                        {
                            format!("{}, which this test ran", wording.cause(cause))
                        }
                        _ => format!("{}, and this test ran {name}, which depends on it", wording.cause(cause)),
                    };
                    touch(Kind::Function, &mut touched_functions, &self.points[&place], why)?;
                }
            }
        }
        hits.select_points(Kind::Function, &touched_functions, impact)?;
        hits.select_points(Kind::Line, &touched_lines, impact)?;
        let why = |program, cause| format!("{}, and this test ran {}", wording.cause(cause), wording.program(program));
        for (&program, &cause) in programs {
            impact.select_tests(hits.running(program), why(program, cause));
        }
        for (&library, &cause) in exporters {
            impact.select_tests(hits.hosting(library), why(library, cause));
        }
        Ok(())
    }

    fn is_explained(&self, place: Place, pairs: &Pairs) -> bool {
        let was = self.old.objects[place.object].symbols.get(place.name);
        let tried = pairs.objects[place.object].and_then(|object| self.tried.get(&object)?.get(place.name));
        was.zip(tried).is_some_and(|(was, tried)| pairs.is_same_code(was, tried))
    }

    /// For each suspected function, where each of its edits is and the line points that show who gets there.
    fn statements(&self, sources: &Sources, includes: &Includes) -> Result<Statements> {
        let suspected: BTreeSet<(usize, UnitId)> = self.suspects.values().copied().collect();
        let mut statements = Statements::new();
        for (index, edited) in self.edited.iter().enumerate() {
            let is_suspected = suspected.range((index, 0)..(index + 1, 0)).next().is_some();
            let Some(file) = edited.file.filter(|_| is_suspected) else { continue };
            let macros = includes.macros(file)?;
            let witnesses = Witnesses::new(edited, sources.lines(file), &macros);
            for &edit in &edited.edits {
                if let Some(function) = edited.function(edit).filter(|&it| suspected.contains(&(index, it))) {
                    let points = points_in(sources, file, &witnesses.spans(edit, function));
                    statements.entry((index, function)).or_default().push((edited.location(edit), points));
                }
            }
        }
        Ok(statements)
    }
}

type Statements = HashMap<(usize, UnitId), Vec<(String, Vec<u32>)>>;

/// The functions that changed only in their own code, and whose text has only edits that act where they stand.
fn suspects(
    pairs: &Pairs,
    difference: &Difference,
    points: &BTreeMap<Place, Vec<u32>>,
    all_points: &[Point],
    edited: &[EditedFile],
) -> BTreeMap<Place, (usize, UnitId)> {
    let mut by_line = BTreeMap::<(FileId, u32), (usize, UnitId)>::new();
    for (index, edited) in edited.iter().enumerate() {
        let Some(file) = edited.file else { continue };
        for function in confined_functions(edited) {
            by_line.insert((file, *edited.old[function].lines.start()), (index, function));
        }
    }
    let around = |point: &Point| {
        let file = point.file?;
        let (_, &(index, function)) = by_line.range((file, 0)..=(file, point.line)).next_back()?;
        // A lambda further down is a function of its own, and an edit before it can give it another name.
        (point.line <= edited[index].old[function].head_end).then_some((index, function))
    };
    let mut suspects = BTreeMap::new();
    for (&place, &cause) in &difference.functions {
        let now = pairs.objects[place.object].map(|object| &pairs.new.objects[object]);
        let is_alike = now.is_some_and(|now| is_compiled_alike(&pairs.old.objects[place.object], now));
        if let (true, &[point]) = (is_alike && cause == Cause::Changed(place), &points[&place][..]) {
            suspects.extend(around(&all_points[point as usize]).map(|function| (place, function)));
        }
    }
    suspects
}

/// The functions with edits, all of them confined, that have their lines to themselves.
fn confined_functions(edited: &EditedFile) -> Vec<UnitId> {
    let mut edits = BTreeMap::<UnitId, Vec<Edit>>::new();
    for &edit in &edited.edits {
        if let Some(function) = edited.function(edit) {
            edits.entry(function).or_default().push(edit);
        }
    }
    let functions: Vec<UnitId> = edited.old.functions().collect();
    for pair in functions.windows(2) {
        if edited.old[pair[0]].lines.end() >= edited.old[pair[1]].lines.start() {
            edits.remove(&pair[0]);
            edits.remove(&pair[1]);
        }
    }
    edits.retain(|_, edits| edits.iter().all(|&edit| edited.confining_function(edit).is_some()));
    edits.into_keys().collect()
}

fn reverted_texts(edited: &[EditedFile], suspects: &BTreeMap<Place, (usize, UnitId)>) -> BTreeMap<String, Vec<u8>> {
    let mut by_file = BTreeMap::<usize, BTreeSet<UnitId>>::new();
    for &(file, function) in suspects.values() {
        by_file.entry(file).or_default().insert(function);
    }
    by_file.iter().map(|(&file, functions)| (edited[file].path.clone(), reverted(&edited[file], functions))).collect()
}
