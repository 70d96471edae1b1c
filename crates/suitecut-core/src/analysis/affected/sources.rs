//! The files that the tests of two versions run: what they are called, where their text is, and how they differ.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use super::Age;
use super::edits::{Edit, LineEdits};
use crate::model::{Digest, FileId, Kind, digest};
use crate::source::diff::{self, FileChange};
use crate::store::{SourceFile, Store};
use crate::{Error, InFile, Result};

/// The names under which one version's files are compared with the other's.
pub(super) struct Names<'a> {
    store: &'a Store,
    /// Taken off each path. It is empty unless the versions lie in two folders, and so share no path.
    folder: &'a str,
    /// The names of the files that a test runs.
    pub(super) run: BTreeSet<&'a str>,
}

impl<'a> Names<'a> {
    pub(super) fn of_both(stores: [&'a Store; 2]) -> Result<[Self; 2]> {
        let names = Age::both(|age| Self::whole_paths(stores[age as usize], age))?;
        Ok(if names[0].run.is_disjoint(&names[1].run) { names.map(Self::without_folder) } else { names })
    }

    fn whole_paths(store: &'a Store, age: Age) -> Result<Self> {
        let lines = store.points(Kind::Line)?;
        let files: Option<BTreeSet<FileId>> =
            store.union(Kind::Line)?.iter().map(|id| lines[id as usize].file).collect();
        let files = files.ok_or_else(|| {
            Error::new(format!("the lines of the {} version are bare ids, without sources to diff", age.name()))
                .cure("Record both versions with `suitecut collect`, or in a format that names files, such as LCOV.")
        })?;
        Ok(Self { store, folder: "", run: files.into_iter().map(|file| store.file_path(file)).collect() })
    }

    fn without_folder(self) -> Self {
        let first = self.run.first().copied().unwrap_or_default();
        let mut folders = first.rmatch_indices('/').map(|(slash, _)| &first[..=slash]);
        let folder = folders.find(|folder| self.run.iter().all(|path| path.starts_with(folder))).unwrap_or_default();
        Self { folder, run: self.run.iter().map(|path| &path[folder.len()..]).collect(), ..self }
    }

    pub(super) fn of(&self, file: FileId) -> Option<&'a str> {
        self.store.file_path(file).strip_prefix(self.folder)
    }

    /// The path that the store has, or would have, for a name.
    pub(super) fn path(&self, name: &str) -> String {
        format!("{}{name}", self.folder)
    }
}

/// How the files that a test of either version runs differ.
pub(super) fn edits(names: &[Names; 2], folders: &[Option<PathBuf>; 2]) -> Result<Vec<Edit>> {
    let wanted: Vec<&str> = names[0].run.union(&names[1].run).copied().collect();
    let [old, new] = Age::both(|age| Sources::new(age, age.of(names), age.folder(folders), &wanted))?;
    let edit = |change: FileChange| {
        let lines = change.lines().map_or(LineEdits::All, LineEdits::Matched);
        Edit { names: [change.old, change.new].map(|side| Some(side?.path)), lines }
    };
    Ok(diff::changed_files(&old, &new)?.into_iter().map(edit).collect())
}

enum Text {
    Stored(FileId),
    Read(Vec<u8>),
    Unknown,
}

/// The wanted files of one version.
struct Sources<'a> {
    store: &'a Store,
    files: Vec<SourceFile>,
    texts: Vec<Text>,
}

impl<'a> Sources<'a> {
    fn new(age: Age, names: &Names<'a>, folder: Option<&Path>, wanted: &[&str]) -> Result<Self> {
        let store = names.store;
        let stored: HashMap<&str, FileId> =
            (0..store.files().len() as u32).map(FileId).filter_map(|file| Some((names.of(file)?, file))).collect();
        let folder = folder.map(|folder| Folder::fitted(folder, names)).transpose()?;
        let find = |name: &str| match &folder {
            Some(folder) => fs::read(folder.locate(&names.path(name))).ok().map(|it| (digest(&it), Text::Read(it))),
            None => stored.get(name).and_then(|&file| Some((store.files()[file.index()].digest?, Text::Stored(file)))),
        };
        let (mut sources, mut any_found) = (Self { store, files: Vec::new(), texts: Vec::new() }, names.run.is_empty());
        for &name in wanted {
            let (digest, text) = match find(name) {
                Some(found) => found,
                // It ran, so it exists. A digest that the other version cannot have marks it as changed.
                None if names.run.contains(name) => (digest(format!("{age:?}{name}").as_bytes()), Text::Unknown),
                None => continue,
            };
            any_found |= !matches!(text, Text::Unknown);
            sources.files.push(SourceFile { path: name.into(), digest: Some(digest), text: None });
            sources.texts.push(text);
        }
        if any_found { Ok(sources) } else { Err(no_sources(age)) }
    }
}

fn no_sources(age: Age) -> Error {
    Error::new(format!("the {} version holds no sources, so its modified lines are unknown", age.name()))
        .cure("Record it with `suitecut collect`, which stores them, or give --old-source and --new-source, or --diff.")
}

impl diff::Version for Sources<'_> {
    fn digests(&self) -> BTreeMap<&str, (FileId, Digest)> {
        let files = (0..).map(FileId).zip(&self.files);
        files.filter_map(|(id, file)| Some((file.path.as_str(), (id, file.digest?)))).collect()
    }

    fn source(&self, file: FileId) -> Result<Option<Vec<u8>>> {
        match &self.texts[file.index()] {
            Text::Stored(file) => self.store.source(*file),
            Text::Read(bytes) => Ok(Some(bytes.clone())),
            Text::Unknown => Ok(None),
        }
    }
}

/// A folder of sources, which stands for the first `depth` parts of the recorded paths.
struct Folder<'a> {
    root: &'a Path,
    depth: usize,
}

impl<'a> Folder<'a> {
    /// At the depth at which it has the most of the files that ran.
    fn fitted(root: &'a Path, names: &Names) -> Result<Self> {
        fs::read_dir(root).in_file(root)?;
        let paths: Vec<String> = names.run.iter().map(|name| names.path(name)).collect();
        let deepest = paths.iter().map(|path| path.matches('/').count()).max().unwrap_or(0);
        let found = |depth| paths.iter().filter(|path| Self { root, depth }.locate(path).is_file()).count();
        match ((0..=deepest).rev().map(|depth| (found(depth), depth)).max_by_key(|fit| fit.0), paths.first()) {
            (Some((0, _)), Some(path)) => {
                Err(Error::new(format!("this folder has none of the sources, such as {path}"))
                    .in_file(root)
                    .cure("Give the folder in which that version was built."))
            }
            (best, _) => Ok(Self { root, depth: best.map_or(0, |(_, depth)| depth) }),
        }
    }

    fn locate(&self, path: &str) -> PathBuf {
        path.split('/').skip(self.depth).fold(self.root.to_owned(), |path, part| path.join(part))
    }
}
