//! Turns what ran in the stretches of a test file into the profile of each of its tests.
//!
//! A *stretch* is the time from the start of a test, or of code outside the tests, to the next such start. A test covers what
//! ran in its own stretches, while its file was loaded, and in the hooks of its groups. It inherits what ran in other
//! hooks, and in earlier tests that may have left it a result.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::caches::cache_lines;
use super::events::{Points, Source, Stretch};
use super::installed;
use crate::coverage::Recording;
use crate::coverage::test_code::WHOLE_FILE;
use crate::ecosystem::javascript::packages;
use crate::ecosystem::javascript::syntax::JAVASCRIPT;
use crate::hook::{Access, How, Journal, Section};
use crate::model::{Doubt, Flaw, Kind, Observation, PerKind, PointSet};

/// The name and the text of the module that asks V8.
pub(crate) const RECORDER: (&str, &str) = ("recorder.cjs", include_str!("recorder.cjs"));

/// The mark in the hook's journal at which a script starts the tool once more.
pub(crate) const NEXT_START: &str = "next-start";

struct Module {
    /// The columns of the branches of each line, ascending. A branch is named by its rank, which outlasts a new indent.
    branches: HashMap<u32, Vec<u32>>,
    cache_lines: Vec<RangeInclusive<u32>>,
}

/// The modules that one run of a test runner loaded.
pub(crate) struct Modules<'j> {
    with_lines: HashMap<PathBuf, Module>,
    /// The lines and branches that ran in each stretch, by its mark.
    points: HashMap<&'j str, PerKind<PointSet>>,
    /// The marks of the stretches that may have left a result for later tests.
    with_results: HashSet<&'j str>,
    sections: HashMap<&'j str, &'j Section>,
    /// What the runner read outside all stretches, such as its config. It also lists every folder then, to find the
    /// tests, and that is left out: a new test shows when they are listed again.
    start_up: Vec<&'j Access>,
    /// By each file of tests, the files of the packages that are loaded for it.
    installed: HashMap<&'j Path, Vec<&'j Access>>,
}

impl<'j> Modules<'j> {
    /// `stretches` are by their file of tests.
    pub(crate) fn new(
        sources: Vec<Source>,
        stretches: &'j HashMap<PathBuf, Vec<Stretch>>,
        journal: Option<&'j Journal>,
        recording: &mut Recording<'_>,
    ) -> Self {
        let mut with_lines = HashMap::new();
        for Source { file: path, points } in sources.into_iter().filter(|source| !source.points.lines.is_empty()) {
            let Some(file) = recording.readers().file(&path.to_string_lossy(), None) else { continue };
            let module = with_lines.entry(path).or_insert_with_key(|path| Module {
                branches: HashMap::new(),
                cache_lines: cache_lines(&std::fs::read(path).unwrap_or_default()),
            });
            for line in points.lines {
                recording.recorder.line(file, line, 0);
            }
            for (line, column) in BTreeSet::from_iter(points.branches) {
                let columns = module.branches.entry(line).or_default();
                if !columns.contains(&column) {
                    recording.recorder.branch(file, line, &columns.len().to_string(), 0);
                    columns.push(column);
                }
            }
        }
        recording.recorder.finish();
        let sections = journal.filter(|journal| !journal.is_blind()).map_or(&[][..], Journal::sections);
        stretches.keys().for_each(|path| mark_test_file(path, recording));
        let installed = installed::files_by_test_file(sections, stretches, recording);

        let points: HashMap<&str, _> = stretches
            .values()
            .flatten()
            .map(|stretch| (stretch.mark.as_str(), points_of(stretch, &with_lines, recording)))
            .collect();
        let is_outside = |it: &Access| {
            it.how == How::Variable
                || (!packages::holds(&it.path) && recording.instruments.surroundings.is_outside(&it.path))
        };
        let mut start_up = HashSet::new();
        for (index, section) in sections.iter().enumerate().filter(|(_, it)| !points.contains_key(it.label.as_str())) {
            // No counters show which parts of a module the config or a global set-up ran.
            let is_start = index == 0 || section.label == NEXT_START;
            let is_counted =
                |path: &PathBuf| stretches.contains_key(path) || (!is_start && with_lines.contains_key(path));
            start_up.extend(section.accesses.iter().filter(|it| is_read(it) && !is_counted(&it.path)));
            for access in
                section.accesses.iter().filter(|it| is_outside(it) && !matches!(it.how, How::Wrote | How::Listed))
            {
                recording.share_surrounding(&access.path, access.how);
            }
        }
        let with_results = stretches.values().flatten().filter(|stretch| leaves_results(stretch, &with_lines));
        Self {
            with_results: with_results.map(|stretch| stretch.mark.as_str()).collect(),
            start_up: start_up.into_iter().filter(|access| is_project_input(&access.path, recording)).collect(),
            sections: sections.iter().map(|section| (section.label.as_str(), section)).collect(),
            with_lines,
            points,
            installed,
        }
    }

    /// What a test can have seen, given all the stretches of its file.
    pub(crate) fn observe(&self, test: &str, stretches: &[Stretch], recording: &mut Recording<'_>) -> Observation {
        let is_own = |stretch: &Stretch| stretch.tests.iter().any(|name| name == test);
        // A test that is skipped has no stretch of its own.
        let last = stretches.iter().rposition(is_own).unwrap_or(0);
        let counts = |&(index, stretch): &(usize, &Stretch)| {
            stretch.tests.is_empty() || is_own(stretch) || (index < last && self.with_results.contains(&*stretch.mark))
        };
        let credited: Vec<&Stretch> = stretches.iter().enumerate().filter(counts).map(|(_, stretch)| stretch).collect();
        let runs_for_it = |stretch: &Stretch| match &stretch.group {
            _ if !stretch.tests.is_empty() => is_own(stretch),
            group => group.as_ref().is_none_or(|tests| tests.contains(test)),
        };

        let mut observation = Observation::named(test);
        for kind in [Kind::Line, Kind::Branch] {
            let (mut covered, mut all) = (PointSet::new(), PointSet::new());
            for stretch in &credited {
                let points = &self.points[stretch.mark.as_str()][kind];
                all |= points;
                if runs_for_it(stretch) {
                    covered |= points;
                }
            }
            recording.recorder.measure(kind);
            all.iter().for_each(|point| recording.recorder.hit(kind, point, 1));
            observation.inherited[kind] = all - covered;
        }
        recording.recorder.forget_counts(Kind::Line);
        observation.doubts = self.record_files(&credited, recording);
        if credited.iter().any(|stretch| is_own(stretch) && (stretch.is_crowded || stretch.tests.len() > 1)) {
            observation.doubts.push(Flaw::Concurrent.on_all());
        }
        Observation { profile: recording.recorder.finish(), ..observation }
    }

    fn record_files(&self, stretches: &[&Stretch], recording: &mut Recording<'_>) -> Vec<Doubt> {
        let mut accesses: Vec<&Access> = self.start_up.clone();
        accesses.extend(stretches.first().and_then(|it| self.installed.get(&*it.file)).into_iter().flatten());
        let mut doubts = Vec::new();
        for stretch in stretches {
            // Without a whole account of its files, the test is selected by a change to any.
            let Some(section) = self.sections.get(stretch.mark.as_str()) else { return doubts };
            let started_a_program = section.accesses.iter().any(|access| access.how == How::Ran);
            for access in &section.accesses {
                let is_loading = stretch.tests.is_empty() || stretch.loaded.contains(&access.path);
                let is_explained = is_loading || (!started_a_program && stretch.read_as_text.contains(&access.path));
                if access.how == How::Read && !is_explained && is_script_of(recording, &access.path) {
                    doubts = vec![Flaw::RanElsewhere.on_all()];
                }
                let is_outside =
                    access.how == How::Variable || recording.instruments.surroundings.is_outside(&access.path);
                let is_input = match is_loading {
                    true if is_outside => !packages::holds(&access.path),
                    true => is_project_input(&access.path, recording) && !self.is_module(&access.path),
                    false => !packages::is_cache(&access.path),
                };
                if is_input {
                    accesses.push(access);
                }
            }
        }
        doubts.extend(recording.accessed(accesses));
        // The runner reads a module once for all its test files. One without lines, such as JSON, is data.
        for path in stretches.iter().flat_map(|stretch| &stretch.loaded) {
            let has_run = || stretches.iter().any(|stretch| stretch.ran.contains_key(path));
            if !(self.is_module(path) && has_run()) {
                recording.opened(path);
            }
        }
        doubts
    }

    fn is_module(&self, path: &Path) -> bool {
        self.with_lines.contains_key(path)
    }
}

/// A module that one test loads is there for the next, and so is a cache that it fills.
fn leaves_results(stretch: &Stretch, modules: &HashMap<PathBuf, Module>) -> bool {
    let fills_a_cache = |(path, points): (&PathBuf, &Points)| {
        let caches = modules.get(path).map_or(&[][..], |module| &module.cache_lines);
        caches.iter().any(|lines| points.lines.iter().any(|line| lines.contains(line)))
    };
    stretch.resumed || !stretch.loaded.is_empty() || stretch.ran.iter().any(fills_a_cache)
}

fn points_of(
    stretch: &Stretch,
    modules: &HashMap<PathBuf, Module>,
    recording: &mut Recording<'_>,
) -> PerKind<PointSet> {
    let mut points = PerKind::<PointSet>::default();
    for (path, ran) in &stretch.ran {
        let Some(module) = modules.get(path) else { continue };
        let Some(file) = recording.readers().file(&path.to_string_lossy(), None) else { continue };
        for &line in &ran.lines {
            points[Kind::Line].insert(recording.recorder.intern(Kind::Line, Some(file), line, ""));
        }
        for (line, column) in &ran.branches {
            let rank = module.branches.get(line).and_then(|columns| columns.iter().position(|it| it == column));
            points[Kind::Branch]
                .extend(rank.map(|it| recording.recorder.intern(Kind::Branch, Some(file), *line, &it.to_string())));
        }
    }
    points
}

fn is_read(access: &Access) -> bool {
    matches!(access.how, How::Read | How::Ran)
}

/// The tools read `package.json` for every test, so `select` asks instead which modules name it.
fn is_project_input(path: &Path, recording: &Recording<'_>) -> bool {
    let Some(inside) = recording.instruments.paths.relative(path) else { return false };
    let is_at_top = |name: &&str| inside == Path::new(name);
    let is_own_manifest = inside.ends_with(packages::MANIFEST) && !inside.starts_with("..");
    !(packages::holds(&inside) || is_own_manifest || packages::LOCK_FILES.iter().any(is_at_top))
}

/// Whatever its name, a file that the tool runs as tests holds nothing else, unless it is a source with tests in it.
fn mark_test_file(path: &Path, recording: &Recording<'_>) {
    if std::fs::read_to_string(path).is_ok_and(|text| !text.contains("import.meta.vitest"))
        && let Some(file) = recording.readers().file(&path.to_string_lossy(), None)
    {
        recording.recorder.catalogue().mark_test_code(file, WHOLE_FILE);
    }
}

fn is_script_of(recording: &Recording<'_>, path: &Path) -> bool {
    let Some(inside) = recording.instruments.paths.relative(path) else { return false };
    JAVASCRIPT.owns(&inside.to_string_lossy()) && !packages::holds(&inside)
}
