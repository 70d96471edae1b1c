//! Finds the .gcno file that belongs to a .gcda file.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use hashbrown::HashMap;
use itertools::Itertools;

use super::notes::Notes;
use super::records::{Header, NOTES_MAGIC};
use crate::formats::input;
use crate::formats::walk::walk;
use crate::paths::Paths;
use crate::{Error, InFile, Result};

type ByName = HashMap<OsString, Vec<PathBuf>>;

/// The .gcno files among the inputs and, once those fail, in the project.
#[derive(Default)]
pub(crate) struct NotesIndex {
    given: ByName,
    in_project: OnceLock<ByName>,
}

fn without_gz(path: &Path) -> PathBuf {
    if path.extension() == Some(OsStr::new("gz")) { path.with_extension("") } else { path.to_owned() }
}

fn by_name(files: impl Iterator<Item = PathBuf>) -> ByName {
    files.into_group_map_by(|file| without_gz(file).file_name().unwrap_or_default().to_owned()).into_iter().collect()
}

impl NotesIndex {
    pub(crate) fn new(given: Vec<PathBuf>) -> Self {
        Self { given: by_name(given.into_iter()), in_project: OnceLock::new() }
    }

    /// The first notes with the `wanted` stamp: beside `gcda`, among the inputs, at the path that follows a
    /// `GCOV_PREFIX`, or anywhere in the project.
    pub(super) fn find(&self, gcda: &Path, wanted: u32, paths: &Paths) -> Result<PathBuf> {
        let beside = without_gz(gcda).with_extension("gcno");
        // Reproducible builds give a/util.gcno and b/util.gcno one stamp, so the likest path goes first.
        let namesakes = |index: &ByName| {
            let mut files = beside.file_name().and_then(|name| index.get(name)).cloned().unwrap_or_default();
            let shared_tail = |file: &PathBuf| {
                without_gz(file)
                    .iter()
                    .rev()
                    .zip(beside.iter().rev())
                    .take_while(|(ours, theirs)| ours == theirs)
                    .count()
            };
            files.sort_by_cached_key(|file| std::cmp::Reverse(shared_tail(file)));
            files
        };
        let unprefixed =
            (1..beside.iter().count()).map(|skip| Path::new("/").join(beside.iter().skip(skip).collect::<PathBuf>()));
        let search_project = || {
            let entries = walk(paths.root()).flatten().map(walkdir::DirEntry::into_path);
            by_name(entries.filter(|path| path.extension() == Some(OsStr::new("gcno"))))
        };
        let candidates = std::iter::once(beside.clone())
            .chain(std::iter::once_with(|| namesakes(&self.given)).flatten())
            .chain(unprefixed)
            .chain(std::iter::once_with(|| namesakes(self.in_project.get_or_init(search_project))).flatten());

        let mut first_failure = None;
        for gcno in candidates.filter(|gcno| gcno.is_file()) {
            match stamp(&gcno, NOTES_MAGIC) {
                Ok(found) if found == wanted => return Ok(gcno),
                other => first_failure.get_or_insert(other.err().unwrap_or_else(|| stale(&gcno))),
            };
        }
        // A .gcda that was renamed after its test still has its object's stamp.
        let renamed =
            || self.given.values().flatten().filter(|gcno| stamp(gcno, NOTES_MAGIC).ok() == Some(wanted)).min();
        match first_failure {
            Some(failure) => Err(failure),
            None => renamed().cloned().ok_or_else(|| {
                Error::new(format!(
                    "its notes file, {}, was not found",
                    beside.file_name().unwrap_or_default().display()
                ))
                .cure("Copy the build's .gcno files into the input folder, or give them as further inputs.")
            }),
        }
    }
}

pub(super) fn stamp(path: &Path, magic: &[u8; 4]) -> Result<u32> {
    input::head(path).and_then(|head| Ok(Header::read(&head, magic)?.stamp)).in_file(path)
}

pub(super) fn stale(gcno: &Path) -> Error {
    Error::new(format!(
        "{} is stale: it comes from another compile than this file (their stamps differ)",
        gcno.display()
    ))
    .cure("Use the .gcno files of the build that the tests ran on, or delete the .gcda files and run the tests again.")
}

/// Gives the notes the true paths of their sources, where the compiler's own lead nowhere or anywhere: clang records no
/// working folder, and `-ffile-prefix-map` rewrites the start of a path. `gcno` lies where the compiler put it.
pub(super) fn find_sources(notes: &mut Notes, gcno: &Path, paths: &Paths) {
    let root = paths.root();
    for name in &mut notes.files {
        let written = Path::new(name);
        let is_anchored = written.is_absolute() || notes.folder.is_some();
        let stored = || paths.resolve(name, notes.folder.as_deref());
        if is_anchored && stored().is_none_or(|stored| root.join(stored).exists()) {
            continue;
        }
        let above_notes = gcno.ancestors().skip(1).take_while(|folder| folder.starts_with(root));
        let tails = (1..written.iter().count()).map(|skip| root.join(written.iter().skip(skip).collect::<PathBuf>()));
        let mut candidates = above_notes.chain([root]).map(|folder| folder.join(written)).chain(tails);
        if let Some(found) = candidates.find(|path| path.is_file()) {
            *name = found.to_string_lossy().into_owned();
        }
    }
}
