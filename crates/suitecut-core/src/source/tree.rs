//! The project as it is on disk now, and versions that differ from that in a few files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::diff::Version;
use super::disk::DiskFile;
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
    pub(crate) fn new(root: &Path, mut files: Vec<(String, Digest)>, other_modes: Vec<String>) -> Self {
        files.sort();
        Self { root: root.to_owned(), files, overlay: Overlay::new(), other_modes }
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
