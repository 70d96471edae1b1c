//! Finds the changed functions whose edited statements explain their whole change.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use itertools::Itertools;

use super::cause::{Cause, Place};
use super::difference::Difference;
use super::edited::EditedFile;
use super::includes::Includes;
use super::pairs::{Pairs, is_compiled_alike};
use super::reverting::reverted;
use super::witnesses::Witnesses;
use crate::Result;
use crate::ecosystem::native::fingerprint::{ByLine, Name, Symbols, references_by_line, symbols_of};
use crate::model::{FileId, Point};
use crate::select::{MOST_NARROWED_EDITS, Sources, points_in};
use crate::syntax::{Outline, UnitId};

/// Each trial costs a compile. Functions that would need more than these are selected whole.
const MOST_TRIALS: usize = 16;

/// A place in the list of edited files, and a unit of that file's old version.
type Function = (usize, UnitId);
/// For each function, where each of its edits is and the line points that show who gets there.
type Statements = HashMap<Function, Vec<(String, Vec<u32>)>>;

/// What to compile to find out whether the edited statements explain a change.
pub(crate) struct Trial {
    /// By path, texts with the old statements put back.
    pub(crate) texts: BTreeMap<String, Vec<u8>>,
    /// The objects of the new build to compile with those texts.
    pub(crate) objects: BTreeSet<usize>,
}

struct Suspect {
    function: Function,
    /// The new object in which it is tried.
    object: usize,
}

pub(super) struct Narrowing {
    suspects: BTreeMap<Place, Suspect>,
    /// For each new object, its symbols when compiled with the old statements.
    tried: HashMap<usize, Tried>,
}

struct Tried {
    symbols: Symbols,
    /// With the old statements, and with the new ones.
    references: [BTreeMap<Name, ByLine>; 2],
}

impl Narrowing {
    /// Plans the trial for these [`candidates`].
    pub(super) fn new(pairs: &Pairs, candidates: BTreeMap<Place, Function>, edited: &[EditedFile]) -> (Self, Trial) {
        let mut suspects = BTreeMap::new();
        let mut objects = BTreeSet::new();
        // Copies of a function that have the same code, before and after, need one trial.
        let mut tried_in = HashMap::new();
        for (place, function) in candidates {
            let Some(partner) = pairs.objects[place.object] else { continue };
            let versions = [&pairs.old.objects[place.object], &pairs.new.objects[partner]];
            let marks = versions.map(|object| object.symbols.get(place.name).map(|symbol| symbol.mark));
            let object = *tried_in.entry((place.name, function, marks)).or_insert(partner);
            if objects.len() < MOST_TRIALS || objects.contains(&object) {
                objects.insert(object);
                suspects.insert(place, Suspect { function, object });
            }
        }
        let trial = Trial { texts: reverted_texts(edited, &suspects), objects };
        (Self { suspects, tried: HashMap::new() }, trial)
    }

    /// The function whose edits explain a change, if the trial has shown that they do.
    pub(super) fn explaining(&self, place: Place, pairs: &Pairs, edited: &[EditedFile]) -> Option<Function> {
        let suspect = self.suspects.get(&place)?;
        let was = pairs.old.objects[place.object].symbols.get(place.name)?;
        let Tried { symbols, references: [before, after] } = self.tried.get(&suspect.object)?;
        let is_explained = pairs.is_same_code(was, symbols.get(place.name)?)
            && leaves_the_rest(&edited[suspect.function.0], before.get(&place.name)?, after.get(&place.name)?);
        is_explained.then_some(suspect.function)
    }

    /// Takes one object of the new build, as it is `now` and as it is with the old statements put back.
    pub(super) fn note_trial(&mut self, object: usize, reverted: &[u8], now: &[u8], root: &Path) {
        let names = self.suspects.iter().filter(|it| it.1.object == object).map(|it| it.0.name).collect();
        let references = [reverted, now].map(|bytes| references_by_line(bytes, &names));
        self.tried.insert(object, Tried { symbols: symbols_of(reverted, root), references });
    }

    /// The functions that a trial of this object can narrow.
    pub(super) fn places(&self, object: usize) -> impl Iterator<Item = Place> {
        self.suspects.iter().filter(move |it| it.1.object == object).map(|it| *it.0)
    }

    pub(super) fn statements(
        &self,
        files: &[EditedFile],
        sources: &Sources,
        includes: &Includes,
    ) -> Result<Statements> {
        let suspected: BTreeSet<Function> = self.suspects.values().map(|suspect| suspect.function).collect();
        let mut statements = Statements::new();
        for (index, edited) in files.iter().enumerate() {
            let is_suspected = suspected.range((index, 0)..(index + 1, 0)).next().is_some();
            let Some(file) = edited.file.filter(|_| is_suspected) else { continue };
            let mut macros = includes.macros(file, |_| true)?;
            files.iter().for_each(|edited| macros.add(edited.new.whole_text()));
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

/// Whether the statements that were not edited call what they did. A second `return`, for one, has another copy its value.
fn leaves_the_rest(edited: &EditedFile, before: &ByLine, after: &ByLine) -> bool {
    let covers =
        |outline: &Outline, unit: Option<UnitId>, line| unit.is_some_and(|it| outline[it].lines.contains(line));
    let none = BTreeSet::new();
    before.keys().chain(after.keys()).all(|line| {
        let [was, now] = [before, after].map(|lines| lines.get(line).unwrap_or(&none));
        // A statement that was put back has its old line, which may be another's now.
        was == now
            || edited.edits.iter().any(|edit| covers(&edited.new, edit.now(), line))
            || (now.is_subset(was) && edited.edits.iter().any(|edit| covers(&edited.old, edit.old(), line)))
    })
}

/// The functions that changed only in their own code, and whose text has only edits that act where they stand.
/// `points` are those of each changed function, among `all_points`.
pub(super) fn candidates(
    pairs: &Pairs,
    difference: &Difference,
    points: &BTreeMap<Place, Vec<u32>>,
    all_points: &[Point],
    edited: &[EditedFile],
) -> BTreeMap<Place, Function> {
    let mut by_line = BTreeMap::<(FileId, u32), Function>::new();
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
    let mut edits = edited.edits.iter().filter_map(|&edit| Some((edited.function(edit)?, edit))).into_group_map();
    for (first, next) in edited.old.functions().tuple_windows() {
        if edited.old[first].lines.end() >= edited.old[next].lines.start() {
            edits.remove(&first);
            edits.remove(&next);
        }
    }
    let is_confined = |&edit: &_| edited.confining_function(edit).is_some();
    edits.retain(|_, edits| edits.len() <= MOST_NARROWED_EDITS && edits.iter().all(is_confined));
    edits.into_keys().sorted().collect()
}

fn reverted_texts(edited: &[EditedFile], suspects: &BTreeMap<Place, Suspect>) -> BTreeMap<String, Vec<u8>> {
    let by_file = suspects.values().map(|suspect| suspect.function).into_grouping_map().collect::<BTreeSet<_>>();
    by_file.iter().map(|(&file, functions)| (edited[file].path.clone(), reverted(&edited[file], functions))).collect()
}
