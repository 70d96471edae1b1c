//! Decides which test each file stands for: its folder's, or the one that its own name gives.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::bazel;
use super::file_head::FileHead;
use super::format::Reader;
use super::input_files::{InputFile, InputFiles};
use super::naming::{file_name, folder_name, is_plain, parent};
use super::test_folders::{self, folders_above};
use crate::{Error, Result};

/// The files of one test, or of several tests that the files name themselves.
pub(super) struct Unit<'a> {
    pub(super) name: String,
    /// The test's folder, or the one that its file lies in.
    pub(super) folder: &'a Path,
    /// Whether someone chose the name for a test.
    pub(super) is_deliberate: bool,
    /// A name that the files of all tests have inside them, and that is therefore no test's.
    pub(super) label: Option<&'a str>,
    /// In the order of their formats.
    pub(super) files: Vec<&'a InputFile<'a>>,
}

#[derive(Default)]
pub(super) struct Layout<'a> {
    pub(super) coverage: Vec<Unit<'a>>,
    pub(super) calls: Vec<Unit<'a>>,
    /// The name of each folder that stands for a test.
    folders: HashMap<&'a Path, String>,
    /// The folders that hold those.
    groups: HashSet<&'a Path>,
    /// The tests of which Bazel left a report and no tracefile.
    unmeasured: Vec<String>,
    /// One of the tests whose names got their folders, to tell them from their namesakes.
    pub(super) renamed: Option<String>,
}

/// Splits off the files whose names say nothing about their tests: parts, and reports that all have one name.
fn split_by_naming<'a>(files: Vec<&'a InputFile<'a>>) -> (Vec<&'a InputFile<'a>>, Vec<&'a InputFile<'a>>) {
    let by_format = files.iter().copied().filter(|found| !found.is_part).into_group_map_by(|found| found.format.name);
    let is_uniform = |files: &[&InputFile<'_>]| {
        let same_name = files.iter().map(|found| found.path.file_name()).all_equal();
        // Two inputs that each hold a `parse.info` more likely hold one test twice.
        same_name && (files.len() > 2 || files.len() == 2 && files[0].root == files[1].root)
    };
    let uniform: HashSet<&str> =
        by_format.iter().filter(|(_, files)| is_uniform(files)).map(|(name, _)| *name).collect();
    // Among the files of other tests, `merged.info` or `output.txt` is one more test's.
    let neighbours = files.iter().counts_by(|found| (parent(&found.path), found.format.name));
    files.into_iter().partition(|found| {
        let is_alone = || neighbours[&(parent(&found.path), found.format.name)] == 1;
        found.is_part
            || *found.format == bazel::FORMAT
            || uniform.contains(found.format.name)
            || is_alone() && is_plain(FileHead::of_name(&found.path).stem())
    })
}

fn namesake_key<'a>(found: &InputFile<'a>) -> (&'a Path, &'static str, String) {
    (found.root, found.format.name, file_name(&found.path))
}

/// The names that files of one format have in several folders of one input.
fn namesakes<'a>(files: &[&'a InputFile<'a>]) -> HashSet<(&'a Path, &'static str, String)> {
    let mut first_folders = HashMap::new();
    let mut is_elsewhere = |found: &'a InputFile<'a>| {
        *first_folders.entry(namesake_key(found)).or_insert(parent(&found.path)) != parent(&found.path)
    };
    files.iter().filter(|found| is_elsewhere(found)).map(|found| namesake_key(found)).collect()
}

/// The name that all the labelled files give their first test, such as the project's. It tells none of them apart.
fn shared_label<'a>(units: &[Unit<'a>]) -> Option<&'a str> {
    let label_of = |unit: &Unit<'a>| unit.files.iter().find_map(|found| found.label.as_deref());
    let labels: Vec<&str> = units.iter().filter_map(label_of).collect();
    let label = *labels.first()?;
    let is_shared = labels.len() > 1 && labels.iter().all(|&other| other == label);
    (is_shared && units.iter().all(|unit| unit.name != label)).then_some(label)
}

impl<'a> Layout<'a> {
    pub(super) fn of(input_files: &'a InputFiles<'a>, project: &Path) -> Result<Self> {
        let per_test = |found: &&InputFile<'_>| found.format.reader.is_per_test();
        let (unnamed, named) = split_by_naming(input_files.files.iter().filter(per_test).collect());
        let mut layout = Self::default();
        let mut units = BTreeMap::<(bool, String, &std::ffi::OsStr), Unit<'a>>::new();
        let mut add = |found: &'a InputFile<'a>, name: String, folder: &'a Path, is_deliberate| {
            let key = (matches!(found.format.reader, Reader::Calls(_)), name.clone(), folder.as_os_str());
            units
                .entry(key)
                .or_insert(Unit { name, folder, is_deliberate, label: None, files: Vec::new() })
                .files
                .push(found);
        };
        for (&found, folder) in unnamed.iter().zip(test_folders::of(&unnamed, project)) {
            let name = layout.folders.entry(folder).or_insert_with(|| folder_name(folder, found.root));
            add(
                found,
                name.clone(),
                folder,
                (found.is_part || folder != found.root || *found.format == bazel::FORMAT) && !is_plain(name),
            );
        }
        layout.add_unmeasured(input_files);
        layout.groups = layout.folders.keys().flat_map(|folder| folder.ancestors().skip(1)).collect();
        let namesakes = namesakes(&named);
        for found in named {
            match layout.folder_above(found) {
                Some((folder, name)) => add(found, name.to_owned(), folder, true),
                None if namesakes.contains(&namesake_key(found)) => {
                    let folder = parent(&found.path).strip_prefix(found.root).unwrap_or(found.root);
                    let name = folder.join(file_name(&found.path)).to_string_lossy().into_owned();
                    if found.label.is_none() {
                        layout.renamed.get_or_insert_with(|| name.clone());
                    }
                    add(found, name, parent(&found.path), true);
                }
                None => add(found, file_name(&found.path), parent(&found.path), true),
            }
        }
        for ((is_calls, ..), mut unit) in units {
            unit.files.sort_by_cached_key(|found| found.format.rank());
            unit.refuse_repeats()?;
            if is_calls { &mut layout.calls } else { &mut layout.coverage }.push(unit);
        }
        let label = shared_label(&layout.coverage);
        layout.coverage.iter_mut().for_each(|unit| unit.label = label);
        Ok(layout)
    }

    fn add_unmeasured(&mut self, input_files: &'a InputFiles<'a>) {
        if input_files.files.iter().all(|found| *found.format != bazel::FORMAT) {
            return;
        }
        for report in input_files.files.iter().filter(|found| bazel::is_report(&found.path)) {
            let folder = bazel::test_folder(&report.path);
            if !self.folders.contains_key(folder) {
                self.unmeasured.push(folder_name(folder, report.root));
                self.folders.insert(folder, folder_name(folder, report.root));
            }
        }
    }

    /// The test that a JUnit report is of, by where it lies.
    pub(super) fn owner_of_report(&self, report: &InputFile<'_>) -> Option<&str> {
        let is_one_test = |folder: &&Path| *folder != report.root || !self.groups.contains(folder);
        let name = folders_above(report).filter(is_one_test).find_map(|folder| self.folders.get(folder))?;
        (self.folders.len() > 1 || bazel::is_report(&report.path)).then_some(name)
    }

    /// The test in whose folder a file lies. An input that holds one stray report is not taken for such a folder.
    fn folder_above(&self, found: &InputFile<'_>) -> Option<(&'a Path, &str)> {
        let mut above = folders_above(found).filter(|&folder| folder != found.root);
        let (folder, name) = above.find_map(|folder| self.folders.get_key_value(folder))?;
        (self.folders.len() > 1).then_some((*folder, name))
    }

    /// The tests whose folders lie beside the others' but hold no coverage, as after a crash.
    pub(super) fn empty_tests(&self, input_files: &InputFiles<'_>) -> Vec<String> {
        let groups: HashMap<&Path, &str> =
            self.folders.iter().map(|(folder, name)| (parent(folder), &**name)).collect();
        let in_test = |path: &&PathBuf| path.ancestors().any(|folder| self.folders.contains_key(folder));
        let usual: HashSet<_> = input_files.unrecognised.iter().filter(in_test).map(|path| path.file_name()).collect();
        let unusual = input_files.unrecognised.iter().filter(|path| !usual.contains(&path.file_name()));
        let notes_in_tests = input_files.notes.iter().any(|path| in_test(&path));
        let notes = input_files.notes.iter().filter(|_| !notes_in_tests);
        let mut occupied = HashSet::new();
        for path in
            input_files.files.iter().map(|found| &found.path).chain(unusual).chain(notes).chain(&input_files.baselines)
        {
            path.ancestors().skip(1).take_while(|&folder| occupied.insert(folder)).for_each(drop);
        }
        let name = |folder: &PathBuf| {
            let sibling = Path::new(groups.get(parent(folder))?);
            Some(sibling.with_file_name(folder.file_name()?).to_string_lossy().into_owned())
        };
        let empty = input_files.folders.iter().filter(|folder| !occupied.contains(folder.as_path())).filter_map(name);
        empty.chain(self.unmeasured.iter().cloned()).collect()
    }
}

impl Unit<'_> {
    /// Fails if a file is given twice, or both plain and gzipped.
    fn refuse_repeats(&self) -> Result<()> {
        let place = |found: &&&InputFile<'_>| {
            (parent(&found.path).as_os_str().to_owned(), FileHead::of_name(&found.path).name.into_owned())
        };
        match self.files.iter().duplicates_by(place).next() {
            Some(found) => Err(Error::new(format!("duplicate test name `{}`: this file is given twice", self.name))
                .in_file(&found.path)
                .cure("Give each input only once, and keep either the plain or the gzipped copy of a file.")),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::LCOV;

    /// The test of each file under these inputs, as `name: file file`.
    fn tests(inputs: &[&'static str], paths: &str) -> Vec<String> {
        let found = |path: &str| {
            let root = Path::new(*inputs.iter().find(|input| path.starts_with(**input)).unwrap());
            InputFile { path: path.into(), root, format: &LCOV, is_part: path.ends_with(".part"), label: None }
        };
        let input_files = InputFiles { files: paths.split(' ').map(found).collect(), ..InputFiles::default() };
        Layout::of(&input_files, Path::new("/"))
            .unwrap()
            .coverage
            .iter()
            .map(|unit| format!("{}:{}", unit.name, unit.files.len()))
            .collect()
    }

    #[test]
    fn a_file_or_a_folder_names_the_test() {
        assert_eq!(tests(&["in"], "in/a.b.info in/c.info.gz in/merged.info"), ["a.b:1", "c:1", "merged:1"]);
        assert_eq!(tests(&["in"], "in/x/lcov.info in/y/lcov.info"), ["x:1", "y:1"]);
        assert_eq!(tests(&["in"], "in/x/app.info in/y/app.info"), ["x:1", "y:1"]);
        assert_eq!(tests(&["in"], "in/x/a.part in/x/b.part in/y/c.part"), ["x:2", "y:1"]);
    }

    #[test]
    fn the_tree_that_a_tool_wrote_is_no_part_of_the_name() {
        let paths = "in/x/home/src/a.part in/x/home/lib/b.part in/y/home/src/a.part in/z/home/other/c.part";
        assert_eq!(tests(&["in"], paths), ["x:2", "y:1", "z:1"]);
        assert_eq!(tests(&["in/x", "in/y", "in/z"], paths), ["x:2", "y:1", "z:1"]);
    }

    #[test]
    fn tests_in_groups_are_not_added_up() {
        let paths = "in/unit/x/src/a.part in/unit/y/src/a.part in/system/x/src/a.part";
        assert_eq!(tests(&["in"], paths), ["system/x:1", "unit/x:1", "unit/y:1"]);
    }
}
