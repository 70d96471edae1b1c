//! The files that the tests of two versions run: where their text is, and how they differ.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use super::age::Age;
use super::edits::{Edit, LineEdits};
use super::names::Names;
use crate::model::{Digest, FileId, digest};
use crate::source::diff::{self, FileChange};
use crate::store::{SourceFile, Store};
use crate::{Error, InFile, Result};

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
        // A source that was newer than its coverage has an empty digest. Two of those are not the same text.
        let known_digest = |file: FileId| store.files()[file.index()].digest.filter(|&it| it != Digest::default());
        let find = |name: &str| match &folder {
            Some(folder) => fs::read(folder.locate(&names.path(name))).ok().map(|it| (digest(&it), Text::Read(it))),
            None => stored.get(name).and_then(|&file| Some((known_digest(file)?, Text::Stored(file)))),
        };
        let mut sources = Self { store, files: Vec::new(), texts: Vec::new() };
        let mut any_found = names.run.is_empty();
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
