//! Decides which test each file stands for: its folder's, or the one that its own name gives.
//!
//! Some tools write a tree of files for each run, and tests can be grouped in folders too. The two are told apart by
//! repetition: the part of a file's path that is the same wherever its subject recurs was made by the tool, and the
//! rest names the test.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;

use super::file_head::FileHead;
use super::format::Reader;
use super::input_files::{InputFile, InputFiles};
use crate::{Error, Result};

/// Words that tools and people use for a report or its folder, whichever test it is of.
const PLAIN_WORDS: [&str; 40] = [
    "all",
    "build",
    "calls",
    "cobertura",
    "combined",
    "cov",
    "cover",
    "coverage",
    "coverprofile",
    "data",
    "default",
    "dump",
    "export",
    "filtered",
    "final",
    "full",
    "gcov",
    "gdb",
    "info",
    "jacoco",
    "jacocotestreport",
    "lcov",
    "llvm",
    "log",
    "merged",
    "obj",
    "out",
    "output",
    "profile",
    "purecov",
    "replay",
    "report",
    "reports",
    "result",
    "results",
    "site",
    "target",
    "total",
    "trace",
    "uftrace",
];

/// The files of one test, or of several tests that the files name themselves.
pub(super) struct Unit<'a> {
    pub(super) name: String,
    /// The test's folder, or the one that its file lies in.
    pub(super) folder: &'a Path,
    /// Whether someone chose the name for a test.
    pub(super) is_deliberate: bool,
    /// In the order of their formats.
    pub(super) files: Vec<&'a InputFile<'a>>,
}

pub(super) struct Layout<'a> {
    pub(super) coverage: Vec<Unit<'a>>,
    pub(super) calls: Vec<Unit<'a>>,
    /// The name of each folder that stands for a test.
    folders: HashMap<&'a Path, String>,
}

fn is_plain(name: &str) -> bool {
    let mut words = name.split(['-', '_', '.']).filter(|word| !word.is_empty()).peekable();
    words.peek().is_some() && words.all(|word| PLAIN_WORDS.iter().any(|it| it.eq_ignore_ascii_case(word)))
}

fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// The folders from a file's own up to its input.
fn folders_above<'a>(found: &'a InputFile<'_>) -> impl Iterator<Item = &'a Path> {
    let length = found.root.components().as_path().as_os_str().len();
    found.path.ancestors().skip(1).take_while(move |folder| folder.as_os_str().len() >= length)
}

/// The path below the input, or the input's own name.
fn folder_name(folder: &Path, root: &Path) -> String {
    let below = folder.strip_prefix(root).ok().filter(|below| below.components().next().is_some());
    let own = || folder.file_name().map(PathBuf::from);
    let resolved = || Path::new(".").join(folder).canonicalize().ok()?.file_name().map(PathBuf::from);
    below.map(Path::to_owned).or_else(own).or_else(resolved).unwrap_or("/".into()).to_string_lossy().into_owned()
}

fn file_name(path: &Path) -> String {
    let file = FileHead::of_name(path);
    file.name.strip_prefix(".coverage.").unwrap_or(file.stem()).to_owned()
}

/// The folders that hold the same subject as another folder does, under the same trailing path.
fn repeating_folders<'a>(files: &[&'a InputFile<'a>]) -> HashSet<&'a Path> {
    let subject = |found: &&'a InputFile<'a>| {
        let parts = found.format.parts.as_ref().filter(|_| found.is_part);
        (found.path.file_name(), parts.and_then(|parts| (parts.subject)(&found.path)))
    };
    let mut groups = HashMap::<_, Vec<&InputFile<'_>>>::new();
    for (subject, found) in files.par_iter().map(subject).collect::<Vec<_>>().into_iter().zip(files) {
        groups.entry(subject).or_default().push(found);
    }
    let mut folders = HashSet::new();
    for group in groups.values().filter(|group| group.len() > 1) {
        let shared_with_first = |found: &&InputFile<'_>| {
            let pairs = folders_above(found).zip(folders_above(group[0]));
            let shared = pairs.take_while(|(ours, theirs)| ours.file_name() == theirs.file_name()).count();
            shared.min(folders_above(found).count().saturating_sub(1))
        };
        let shared = group.iter().map(shared_with_first).min().unwrap_or(0);
        folders.extend(group.iter().filter_map(|found| folders_above(found).nth(shared)));
    }
    folders
}

/// The folder of the test for each of these files, which are not named after their tests.
fn test_folders<'a>(files: &[&'a InputFile<'a>]) -> Vec<&'a Path> {
    let one_input = files.iter().all(|found| found.root == files[0].root);
    // Counters beside their object files are what all runs so far have added up to.
    let in_build = |found: &&InputFile<'_>| found.is_part && found.path.with_extension("o").exists();
    let is_build = files.iter().all(in_build);
    let is_flat = one_input && !is_build && files.iter().all(|found| folders_above(found).nth(2).is_none());
    let repeating = if is_flat { HashSet::new() } else { repeating_folders(files) };
    let folder_of = |found: &&'a InputFile<'a>| {
        let below_input = folders_above(found).take(folders_above(found).count().saturating_sub(1)).last();
        let unrepeated = below_input.filter(|_| one_input && !is_build).unwrap_or(found.root);
        let is_test = |folder: &&Path| repeating.contains(folder) && (*folder != found.root || !one_input);
        folders_above(found).find(is_test).unwrap_or(unrepeated)
    };
    files.iter().map(folder_of).collect()
}

/// Splits off the files whose names say nothing about their tests: parts, and reports that all have one name.
fn split_by_naming<'a>(files: Vec<&'a InputFile<'a>>) -> (Vec<&'a InputFile<'a>>, Vec<&'a InputFile<'a>>) {
    let mut by_format = HashMap::<&str, Vec<&InputFile<'_>>>::new();
    files.iter().filter(|found| !found.is_part).for_each(|it| by_format.entry(it.format.name).or_default().push(it));
    let is_uniform = |files: &[&InputFile<'_>]| {
        let same_name = files.iter().all(|found| found.path.file_name() == files[0].path.file_name());
        // Two inputs that each hold a `parse.info` more likely hold one test twice.
        same_name && (files.len() > 2 || files.len() == 2 && files[0].root == files[1].root)
    };
    let uniform: HashSet<&str> =
        by_format.iter().filter(|(_, files)| is_uniform(files)).map(|(name, _)| *name).collect();
    // Among the files of other tests, `merged.info` or `output.txt` is one more test's.
    let mut neighbours = HashMap::<(&Path, &str), usize>::new();
    files.iter().for_each(|found| *neighbours.entry((parent(&found.path), found.format.name)).or_default() += 1);
    files.into_iter().partition(|found| {
        let is_alone = || neighbours[&(parent(&found.path), found.format.name)] == 1;
        found.is_part
            || uniform.contains(found.format.name)
            || is_alone() && is_plain(FileHead::of_name(&found.path).stem())
    })
}

impl<'a> Layout<'a> {
    pub(super) fn of(input_files: &'a InputFiles<'a>) -> Result<Self> {
        let per_test = |found: &&InputFile<'_>| found.format.reader.is_per_test();
        let (unnamed, named) = split_by_naming(input_files.files.iter().filter(per_test).collect());
        let mut layout = Self { coverage: Vec::new(), calls: Vec::new(), folders: HashMap::new() };
        let mut units = BTreeMap::<(bool, String, &std::ffi::OsStr), Unit<'a>>::new();
        let mut add = |found: &'a InputFile<'a>, name: String, folder: &'a Path, is_deliberate| {
            let key = (matches!(found.format.reader, Reader::Calls(_)), name.clone(), folder.as_os_str());
            units.entry(key).or_insert(Unit { name, folder, is_deliberate, files: Vec::new() }).files.push(found);
        };
        for (&found, folder) in unnamed.iter().zip(test_folders(&unnamed)) {
            let name = layout.folders.entry(folder).or_insert_with(|| folder_name(folder, found.root));
            add(found, name.clone(), folder, (found.is_part || folder != found.root) && !is_plain(name));
        }
        for found in named {
            match layout.folder_above(found) {
                Some((folder, name)) => add(found, name.to_owned(), folder, true),
                None => add(found, file_name(&found.path), parent(&found.path), true),
            }
        }
        for ((is_calls, ..), mut unit) in units {
            unit.files.sort_by_cached_key(|found| found.format.rank());
            unit.refuse_repeats()?;
            if is_calls { &mut layout.calls } else { &mut layout.coverage }.push(unit);
        }
        Ok(layout)
    }

    /// The test in whose folder a file lies. An input that holds one stray report is not taken for such a folder.
    pub(super) fn folder_above(&self, found: &InputFile<'_>) -> Option<(&'a Path, &str)> {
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
        for path in input_files.files.iter().map(|found| &found.path).chain(unusual).chain(notes) {
            path.ancestors().skip(1).take_while(|&folder| occupied.insert(folder)).for_each(drop);
        }
        let name = |folder: &PathBuf| {
            let sibling = Path::new(groups.get(parent(folder))?);
            Some(sibling.with_file_name(folder.file_name()?).to_string_lossy().into_owned())
        };
        input_files.folders.iter().filter(|folder| !occupied.contains(folder.as_path())).filter_map(name).collect()
    }
}

impl Unit<'_> {
    /// Fails if a file is given twice, or both plain and gzipped.
    fn refuse_repeats(&self) -> Result<()> {
        let mut seen = HashSet::new();
        let mut is_new = |found: &InputFile<'_>| {
            let name = FileHead::of_name(&found.path).name.into_owned();
            seen.insert((parent(&found.path).as_os_str().to_owned(), name))
        };
        match self.files.iter().find(|found| !is_new(found)) {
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
            InputFile { path: path.into(), root, format: &LCOV, is_part: path.ends_with(".part") }
        };
        let input_files = InputFiles { files: paths.split(' ').map(found).collect(), ..InputFiles::default() };
        Layout::of(&input_files)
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
