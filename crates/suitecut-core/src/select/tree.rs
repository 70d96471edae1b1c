//! The project as it is on disk now, and versions that differ from that in a few files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::diff::Version;
use super::files;
use super::snapshot::{Facts, Found, walk};
use crate::Result;
use crate::model::{Digest, FileId, digest};
use crate::store::{SourceFile, Store};

/// A file in a version that is not on disk.
#[derive(Debug, Clone)]
pub(super) enum Content {
    Absent,
    Bytes(Vec<u8>),
    /// It differs from the file on disk in an unknown way.
    Unknown,
}

/// By path, the files in which a version differs from the working tree.
pub(super) type Overlay = BTreeMap<String, Content>;

#[derive(Clone)]
pub(super) struct Tree {
    root: PathBuf,
    /// Sorted by path.
    files: Vec<SourceFile>,
    overlay: Overlay,
    /// The files that became executable or ceased to be.
    pub(super) other_modes: Vec<String>,
}

impl Tree {
    /// Reads the files that the store knows, and all others that belong to the project but for those `exempt`.
    pub(super) fn read(root: &Path, store: &Store, facts: &Facts, exempt: &BTreeSet<String>) -> Self {
        let stored: BTreeMap<&str, Option<Digest>> = store.files().iter().map(|it| (&*it.path, it.digest)).collect();
        let paths: BTreeSet<String> = walk(root).chain(stored.keys().map(|&path| path.to_owned())).collect();
        let read = |path: String| {
            let was = stored.get(&*path).copied().flatten();
            if exempt.contains(&path) || facts.products.contains(&path) {
                return Some((SourceFile { path, digest: was, text: None }, false));
            }
            let found = Found::read(&root.join(&path))?;
            let is_built = !stored.contains_key(&*path) && found.bytes.as_deref().is_some_and(files::is_compiled);
            let other_mode = was.is_some() && found.executable != facts.executable.contains(&path);
            (!is_built).then_some((SourceFile { path, digest: Some(found.digest), text: None }, other_mode))
        };
        let found: Vec<(SourceFile, bool)> = Vec::from_iter(paths).into_par_iter().filter_map(read).collect();
        let other_modes = found.iter().filter(|it| it.1 && files::Language::of(&it.0.path).is_none());
        let other_modes = other_modes.map(|it| it.0.path.clone()).collect();
        let files = found.into_iter().map(|(file, _)| file).collect();
        Self { root: root.to_owned(), files, overlay: Overlay::new(), other_modes }
    }

    pub(super) fn with(&self, overlay: Overlay) -> Self {
        let mut files: Vec<SourceFile> =
            self.files.iter().filter(|it| !overlay.contains_key(&it.path)).cloned().collect();
        for (path, content) in &overlay {
            let digest = match content {
                Content::Absent => continue,
                Content::Bytes(bytes) => digest(bytes),
                Content::Unknown => digest(path.as_bytes()),
            };
            files.push(SourceFile { path: path.clone(), digest: Some(digest), text: None });
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Self { root: self.root.clone(), files, overlay, other_modes: Vec::new() }
    }
}

impl Version for Tree {
    fn files(&self) -> &[SourceFile] {
        &self.files
    }

    fn source(&self, file: FileId) -> Result<Option<Vec<u8>>> {
        let path = &self.files[file.index()].path;
        Ok(match self.overlay.get(path) {
            Some(Content::Bytes(bytes)) => Some(bytes.clone()),
            Some(_) => None,
            None => Found::read(&self.root.join(path)).and_then(|found| found.bytes),
        })
    }
}
