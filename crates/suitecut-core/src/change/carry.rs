//! Carries the profiles of the tests that a change cannot affect into the store of the new version.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use itertools::Itertools;
use rayon::prelude::*;

use super::kills;
use super::request::Assessment;
use crate::Result;
use crate::coverage::test_code::WHOLE_FILE;
use crate::ecosystem::languages;
use crate::model::{FileId, Kind, Outcome, Point, PointSet, Recorder, TestCase};
use crate::progress::Progress;
use crate::source::diff::FileChange;
use crate::store::{Copier, Store, StoreWriter, TestId};
use crate::syntax::Outline;
use crate::syntax::edits::Comparison;

/// By the name of a test that is measured again, the lines that it ran before, in the ids of the new store.
pub(crate) type EarlierLines = HashMap<String, PointSet>;

/// Adds to `writer` each of `tests` that is not selected, with its lines renumbered. The caller measures the rest.
///
/// A test is left out too if it ran a line that was laid out anew, since only a run tells how that is counted.
pub(crate) fn carry_over(
    assessment: &Assessment,
    tests: &[TestCase],
    writer: &StoreWriter,
    progress: &dyn Progress,
) -> Result<EarlierLines> {
    let (old, changes) = (assessment.store, &assessment.files);
    let selection = assessment.selection(Some(tests))?;
    if let Some(why) = selection.everything.first() {
        progress.measures_all(why);
        return Ok(EarlierLines::new());
    }
    let moves =
        Moves(changes.par_iter().filter_map(|change| Some((change.old.as_ref()?.file, Move::of(change)))).collect());
    let mut is_stranded = vec![false; old.tests().len()];
    for kind in [Kind::Line, Kind::Branch, Kind::Opened] {
        let points = (0..).zip(old.points(kind)?);
        let lost: PointSet = points.filter(|(_, point)| moves.now(old, kind, point).is_none()).map(|it| it.0).collect();
        if !lost.is_empty() {
            let hit = old.map_tests(kind, |set| !set.is_disjoint(&lost))?;
            is_stranded.iter_mut().zip(hit).for_each(|(stranded, hit)| *stranded |= hit == Some(true));
        }
    }
    let unselected = tests.iter().filter(|test| selection.find(&test.name).is_none());
    let mut carried: Vec<TestId> =
        unselected.filter_map(|test| old.find(&test.name)).filter(|&it| !is_stranded[it as usize]).collect();
    // What runs at import may have changed too, and is measured only together with some test.
    let runs_at_import = |&file: &FileId| languages().of(old.file_path(file)).is_some_and(|it| it.runs_at_import);
    if carried.len() == tests.len() && assessment.measured_files()?.keys().any(runs_at_import) {
        carried.pop();
    }
    let listed: PointSet = tests.iter().filter_map(|test| old.find(&test.name)).collect();
    let again = old.needs()?.with_needed(&listed - PointSet::from_iter(&carried));
    carried.retain(|&test| !again.contains(test));
    if carried.is_empty() {
        return Ok(EarlierLines::new());
    }

    let loses_kills = match old.points(Kind::Mutant)?.is_empty() {
        true => vec![false; old.tests().len()],
        false => kills::doubted(old, &moves.0.iter().map(|(&file, moved)| (file, &moved.edited[..])).collect())?,
    };

    progress.start("Carrying the other tests over", Some(carried.len() as u64));
    let in_use = surroundings_in_use(old, &carried)?;
    let copier = Copier::moving(old, writer, |kind, point| {
        if matches!(kind, Kind::Variable | Kind::Outside) {
            return (point.file.is_none() && (point.shared || in_use.contains(&*point.name))).then(|| point.clone());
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
    carried.par_iter().try_for_each_init(|| Recorder::new(writer.catalogue()), carry)?;

    let is_plain = |&id: &TestId| {
        let test = old.test(id);
        !is_stranded[id as usize] && test.outcome == Outcome::Passed && test.sets[Kind::Needed].is_none()
    };
    let lines_of = |id: TestId| Ok((old.test(id).name.clone(), copier.set(id, Kind::Line)?));
    again.iter().filter(is_plain).map(lines_of).collect()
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

/// What became of a changed file.
struct Move<'a> {
    /// `None` if it was deleted.
    path: Option<&'a str>,
    /// `None` if its content is the same.
    lines: Option<HashMap<u32, u32>>,
    /// The old lines of the definitions that were edited.
    edited: Vec<RangeInclusive<u32>>,
}

impl<'a> Move<'a> {
    fn of(change: &'a FileChange) -> Self {
        let compare = || {
            let old = change.old.as_ref()?.bytes.as_ref()?;
            let new = change.new.as_ref()?.bytes.as_ref()?;
            let language = languages()
                .of_text(change.path(), &[old, new])
                .filter(|it| (it.has_plain_lines)(old) && (it.has_plain_lines)(new))?;
            let [old, new] = [old, new].map(|text| Outline::new(language, text));
            let comparison = Comparison::new(&old, &new);
            Some((comparison.moved_lines(), kills::edited_definitions(&comparison)))
        };
        let path = change.new.as_ref().map(|it| &*it.path);
        if change.old.as_ref().map(|it| it.digest) == change.new.as_ref().map(|it| it.digest) {
            return Self { path, lines: None, edited: Vec::new() };
        }
        let is_code = languages().of(change.path()).is_some();
        let (lines, edited) =
            compare().unwrap_or_else(|| (HashMap::new(), Vec::from_iter(is_code.then_some(WHOLE_FILE))));
        Self { path, lines: Some(lines), edited }
    }
}

struct Moves<'a>(HashMap<FileId, Move<'a>>);

impl<'a> Moves<'a> {
    /// Where a point lies in the new version, if it still does.
    fn now(&self, old: &'a Store, kind: Kind, point: &Point) -> Option<(Option<&'a str>, Point)> {
        let Some(moved) = point.file.and_then(|file| self.0.get(&file)) else {
            return Some((point.file.map(|file| old.file_path(file)), point.clone()));
        };
        let renumber = |line| match &moved.lines {
            Some(lines) if line > 0 => lines.get(&line).copied(),
            _ => Some(line),
        };
        let line = match kind {
            // A function is known by its name, so it outlives a new layout of its head.
            Kind::Function => renumber(point.line).or_else(|| (point.line..=point.end_line).find_map(renumber))?,
            _ => renumber(point.line)?,
        };
        Some((Some(moved.path?), Point { line, end_line: renumber(point.end_line).unwrap_or(0), ..point.clone() }))
    }
}
