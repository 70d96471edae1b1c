//! Turns what ran in the stretches of a test file into the profile of each of its tests.
//!
//! A *stretch* is the time from one start or end of a test to the next. A test is credited with its own stretches, with
//! those in which no test ran, and with those of earlier tests that may have filled a cache.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::coverage::recording::Recording;
use crate::hook::{Access, How, Journal, Section};
use crate::model::{Doubt, Kind};
use crate::syntax::{Linking, javascript_cache_lines, linking_of};

/// The name and the text of the module that asks V8.
pub(crate) const RECORDER: (&str, &str) = ("recorder.cjs", include_str!("recorder.cjs"));
const RAN_ELSEWHERE: &str = "it may have run the project's code in another process or thread";

#[derive(Deserialize)]
struct Points {
    lines: Vec<u32>,
    /// Each as its line and column.
    branches: Vec<(u32, u32)>,
}

/// All the points of a file.
#[derive(Deserialize)]
pub(crate) struct Source {
    file: PathBuf,
    #[serde(flatten)]
    points: Points,
}

#[derive(Deserialize)]
pub(crate) struct Stretch {
    /// The file of tests that was running.
    pub(crate) file: PathBuf,
    /// Names its section of the hook's journal.
    mark: String,
    /// Several if they ran side by side.
    tests: Vec<String>,
    ran: BTreeMap<PathBuf, Points>,
    /// The modules that were loaded.
    loaded: Vec<PathBuf>,
}

struct Module {
    /// The columns of the branches of each line, ascending. A branch is named by its rank, which outlasts a new indent.
    branches: HashMap<u32, Vec<u32>>,
    cache_lines: Vec<RangeInclusive<u32>>,
}

/// The modules that one run of a test runner loaded.
pub(crate) struct Modules<'j> {
    with_lines: HashMap<PathBuf, Module>,
    sections: HashMap<&'j str, &'j Section>,
    /// What the runner read before it came to a test file, such as its config. It also lists every folder then, to find
    /// the tests, and that is left out: a new test shows when they are listed again.
    start_up: Vec<Access>,
}

impl<'j> Modules<'j> {
    pub(crate) fn new(sources: Vec<Source>, journal: Option<&'j Journal>, recording: &mut Recording<'_>) -> Self {
        let mut with_lines = HashMap::new();
        for Source { file: path, points } in sources.into_iter().filter(|source| !source.points.lines.is_empty()) {
            let Some(file) = recording.readers().file(&path.to_string_lossy(), None) else { continue };
            let module = with_lines.entry(path).or_insert_with_key(|path| Module {
                branches: HashMap::new(),
                cache_lines: javascript_cache_lines(&std::fs::read(path).unwrap_or_default()),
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
        let first = sections.first().into_iter().flat_map(|section| &section.accesses);
        Self {
            start_up: first.filter(|access| matches!(access.how, How::Read | How::Ran)).cloned().collect(),
            sections: sections.iter().map(|section| (section.label.as_str(), section)).collect(),
            with_lines,
        }
    }

    /// Records what a test can have seen, given all the stretches of its file.
    pub(crate) fn record(&self, test: &str, stretches: &[Stretch], recording: &mut Recording<'_>) -> Vec<Doubt> {
        let is_own = |stretch: &Stretch| stretch.tests.iter().any(|name| name == test);
        // A test that is skipped has no stretch of its own.
        let last = stretches.iter().rposition(is_own).unwrap_or(0);
        let counts = |&(index, stretch): &(usize, &Stretch)| {
            stretch.tests.is_empty() || is_own(stretch) || (index < last && self.leaves_results(stretch))
        };
        let credited: Vec<&Stretch> = stretches.iter().enumerate().filter(counts).map(|(_, stretch)| stretch).collect();

        recording.recorder.measure(Kind::Line);
        recording.recorder.measure(Kind::Branch);
        for stretch in &credited {
            self.record_code(stretch, recording);
        }
        recording.recorder.forget_counts(Kind::Line);
        self.record_files(&credited, recording)
    }

    /// A module that one test loads is there for the next, and so is a cache that it fills.
    fn leaves_results(&self, stretch: &Stretch) -> bool {
        let fills_a_cache = |(path, points): (&PathBuf, &Points)| {
            let caches = self.with_lines.get(path).map_or(&[][..], |module| &module.cache_lines);
            caches.iter().any(|lines| points.lines.iter().any(|line| lines.contains(line)))
        };
        !stretch.loaded.is_empty() || stretch.ran.iter().any(fills_a_cache)
    }

    fn record_code(&self, stretch: &Stretch, recording: &mut Recording<'_>) {
        for (path, points) in &stretch.ran {
            let Some(module) = self.with_lines.get(path) else { continue };
            let Some(file) = recording.readers().file(&path.to_string_lossy(), None) else { continue };
            for &line in &points.lines {
                recording.recorder.line(file, line, 1);
            }
            for (line, column) in &points.branches {
                let rank = module.branches.get(line).and_then(|columns| columns.iter().position(|it| it == column));
                rank.into_iter().for_each(|rank| recording.recorder.branch(file, *line, &rank.to_string(), 1));
            }
        }
    }

    fn record_files(&self, stretches: &[&Stretch], recording: &mut Recording<'_>) -> Vec<Doubt> {
        let mut accesses: Vec<&Access> = self.start_up.iter().filter(|access| !self.is_module(&access.path)).collect();
        let mut doubts = Vec::new();
        for stretch in stretches {
            // Without a whole account of its files, the test is selected by a change to any.
            let Some(section) = self.sections.get(stretch.mark.as_str()) else { return doubts };
            for access in &section.accesses {
                let is_loading = stretch.tests.is_empty() || stretch.loaded.contains(&access.path);
                if access.how == How::Read && !is_loading && is_script_of(recording, &access.path) {
                    doubts = vec![Doubt::on_all(RAN_ELSEWHERE)];
                }
                if !(self.is_module(&access.path) && is_loading) {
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

fn is_script_of(recording: &Recording<'_>, path: &Path) -> bool {
    let Ok(inside) = path.strip_prefix(recording.instruments.root()) else { return false };
    linking_of(&inside.to_string_lossy()) == Some(Linking::Loads) && !inside.iter().any(|part| part == "node_modules")
}
