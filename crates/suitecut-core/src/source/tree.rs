//! The project as it is on disk now, and versions that differ from that in a few files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::diff::Version;
use super::disk::DiskFile;
use super::kinds;
use crate::Result;
use crate::model::{Digest, FileId, digest};

/// A file in a version that is not on disk.
#[derive(Debug, Clone)]
pub(crate) enum Content {
    Absent,
    Bytes(Vec<u8>),
    /// It differs from the file on disk in an unknown way.
    Unknown,
}

/// By path, the files in which a version differs from the working tree.
pub(crate) type Overlay = BTreeMap<String, Content>;

/// What is known of the version that the working tree is compared with.
pub(crate) struct Recorded<'a> {
    /// `None` for a file that was absent.
    pub(crate) digests: BTreeMap<&'a str, Option<Digest>>,
    pub(crate) executable: &'a BTreeSet<String>,
    /// These count as unchanged, whatever is on disk.
    pub(crate) unread: BTreeSet<&'a str>,
}

#[derive(Clone)]
pub(crate) struct Tree {
    root: PathBuf,
    /// Sorted by path.
    files: Vec<(String, Digest)>,
    overlay: Overlay,
    /// The files that became executable or ceased to be.
    pub(crate) other_modes: Vec<String>,
}

impl Tree {
    /// Reads the files at `paths`, and those that were recorded.
    pub(crate) fn read(root: &Path, paths: impl Iterator<Item = String>, recorded: &Recorded) -> Self {
        let paths: BTreeSet<String> = paths.chain(recorded.digests.keys().map(|&path| path.to_owned())).collect();
        let read = |path: String| {
            let was = recorded.digests.get(&*path).copied().flatten();
            if recorded.unread.contains(&*path) {
                return Some((path, was?, false));
            }
            let found = DiskFile::read(&root.join(&path))?;
            let is_new = !recorded.digests.contains_key(&*path);
            let is_built = is_new && found.bytes.as_deref().is_some_and(kinds::is_compiled);
            let has_other_mode = was.is_some() && found.executable != recorded.executable.contains(&path);
            (!is_built).then_some((path, found.digest, has_other_mode))
        };
        let found: Vec<_> = Vec::from_iter(paths).into_par_iter().filter_map(read).collect();
        let mut tree =
            Self { root: root.to_owned(), files: Vec::new(), overlay: Overlay::new(), other_modes: Vec::new() };
        for (path, digest, has_other_mode) in found {
            tree.other_modes.extend(has_other_mode.then(|| path.clone()));
            tree.files.push((path, digest));
        }
        tree
    }

    pub(crate) fn with(&self, overlay: Overlay) -> Self {
        let mut files: Vec<_> = self.files.iter().filter(|(path, _)| !overlay.contains_key(path)).cloned().collect();
        for (path, content) in &overlay {
            let digest = match content {
                Content::Absent => continue,
                Content::Bytes(bytes) => digest(bytes),
                Content::Unknown => digest(path.as_bytes()),
            };
            files.push((path.clone(), digest));
        }
        files.sort();
        Self { root: self.root.clone(), files, overlay, other_modes: Vec::new() }
    }
}

impl Version for Tree {
    fn digests(&self) -> BTreeMap<&str, (FileId, Digest)> {
        self.files.iter().zip(0..).map(|((path, digest), id)| (path.as_str(), (FileId(id), *digest))).collect()
    }

    fn source(&self, file: FileId) -> Result<Option<Vec<u8>>> {
        let (path, _) = &self.files[file.index()];
        Ok(match self.overlay.get(path) {
            Some(Content::Bytes(bytes)) => Some(bytes.clone()),
            Some(_) => None,
            None => DiskFile::read(&self.root.join(path)).and_then(|found| found.bytes),
        })
    }
}
