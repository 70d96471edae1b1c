//! What ran, and which files were used, in each stretch of a run.
//!
//! A *stretch* is the time from the start of a test, or of code outside the tests, to the next such start.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::events::{Source, Stretch};
use super::installed;
use crate::coverage::Recording;
use crate::coverage::test_code::WHOLE_FILE;
use crate::ecosystem::javascript::packages;
use crate::ecosystem::javascript::syntax::JAVASCRIPT;
use crate::hook::{Access, How, Journal, Section};
use crate::model::{Doubt, Flaw, Profile};

/// The mark in the hook's journal at which a script starts the tool once more.
pub(crate) const NEXT_START: &str = "next-start";

struct Module {
    /// The columns of the branches of each line, ascending. A branch is named by its rank, which outlasts a new indent.
    branches: HashMap<u32, Vec<u32>>,
}

/// The modules that one run of a test runner loaded.
pub(crate) struct Modules<'j> {
    with_lines: HashMap<PathBuf, Module>,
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
            let module = with_lines.entry(path).or_insert_with(|| Module { branches: HashMap::new() });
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

        let marks: HashSet<&str> = stretches.values().flatten().map(|stretch| stretch.mark.as_str()).collect();

        let is_outside = |it: &Access| {
            it.how == How::Variable
                || (!packages::holds(&it.path) && recording.instruments.surroundings.is_outside(&it.path))
        };
        let mut start_up = HashSet::new();
        for (index, section) in sections.iter().enumerate().filter(|(_, it)| !marks.contains(it.label.as_str())) {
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
        Self {
            start_up: start_up.into_iter().filter(|access| is_project_input(&access.path, recording)).collect(),
            sections: sections.iter().map(|section| (section.label.as_str(), section)).collect(),
            with_lines,
            installed,
        }
    }

    /// The lines and branches that ran in a stretch, in the files that are wanted.
    pub(super) fn code(
        &self,
        stretch: &Stretch,
        is_wanted: impl Fn(&Path) -> bool,
        recording: &mut Recording<'_>,
    ) -> Profile {
        for (path, ran) in stretch.ran.iter().filter(|(path, _)| is_wanted(path)) {
            let Some(module) = self.with_lines.get(path) else { continue };
            let Some(file) = recording.readers().file(&path.to_string_lossy(), None) else { continue };
            for (&line, &count) in ran.lines.iter().zip(&ran.counts) {
                recording.recorder.line(file, line, count);
            }
            for (line, column) in &ran.branches {
                let rank = module.branches.get(line).and_then(|columns| columns.iter().position(|it| it == column));
                rank.into_iter().for_each(|rank| recording.recorder.branch(file, *line, &rank.to_string(), 1));
            }
        }
        recording.recorder.finish()
    }

    pub(super) fn start_up(&self) -> impl Iterator<Item = &'j Access> {
        self.start_up.iter().copied()
    }

    pub(super) fn installed_for(&self, test_file: &Path) -> impl Iterator<Item = &'j Access> {
        self.installed.get(test_file).into_iter().flatten().copied()
    }

    /// The files and variables that these stretches used, besides `accesses`. `None` without a whole account of them.
    pub(super) fn files(
        &self,
        stretches: &[&Stretch],
        mut accesses: Vec<&'j Access>,
        recording: &mut Recording<'_>,
    ) -> Option<(Profile, Vec<Doubt>)> {
        let mut doubts = Vec::new();
        for stretch in stretches {
            let section = self.sections.get(stretch.mark.as_str())?;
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
        for (stretch, path) in stretches.iter().flat_map(|it| it.loaded.iter().map(move |path| (it, path))) {
            if !(self.is_module(path) && stretch.ran.contains_key(path)) {
                recording.opened(path);
            }
        }
        Some((recording.recorder.finish(), doubts))
    }

    fn is_module(&self, path: &Path) -> bool {
        self.with_lines.contains_key(path)
    }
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
