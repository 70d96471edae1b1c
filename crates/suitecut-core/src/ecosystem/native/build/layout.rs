//! Where a workspace keeps things, and how its paths relate to the project's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use path_clean::PathClean;

use crate::paths::{from_stored, to_stored};

/// All paths are absolute.
#[derive(Debug, Clone)]
pub(crate) struct Layout {
    /// The project's.
    pub(crate) root: PathBuf,
    /// The workspace's own folder, which holds all the others.
    pub(crate) home: PathBuf,
    /// The mirror of the project.
    pub(crate) source: PathBuf,
    /// The build folder, for a system that builds apart from its sources.
    pub(crate) out: PathBuf,
    /// The files and folders that are in the mirror just as they are in the project.
    mirrored: Arc<BTreeSet<PathBuf>>,
}

impl Layout {
    pub(super) fn new(root: &Path, home: &Path) -> Self {
        Self {
            root: root.into(),
            home: home.into(),
            source: home.join("source"),
            out: home.join("out"),
            mirrored: Arc::default(),
        }
    }

    pub(super) fn with_mirrored(&self, mirrored: BTreeSet<PathBuf>) -> Self {
        Self { mirrored: Arc::new(mirrored), ..self.clone() }
    }

    /// The project's own file or folder, if this path is its copy or would be. Any other path stays as it is.
    pub(crate) fn in_project(&self, path: &Path) -> PathBuf {
        match path.strip_prefix(&self.source) {
            Ok(inside) if self.is_mirrored(inside) || path.symlink_metadata().is_err() => {
                self.root.join(inside).clean()
            }
            _ => path.into(),
        }
    }

    /// The name of a file in a store and in a record: `src/a.c` for the copy of that file, `.suitecut/build/…` for
    /// what the build made, and an absolute path for what lies outside the project.
    pub(crate) fn stored(&self, path: &Path) -> String {
        let path = self.in_project(path);
        match path.strip_prefix(&self.root) {
            Ok(inside) if inside.as_os_str().is_empty() => ".".into(),
            inside => to_stored(inside.unwrap_or(&path)),
        }
    }

    /// Where the build and the tests see a stored path.
    pub(crate) fn on_disk(&self, stored: &str) -> PathBuf {
        let path = self.root.join(from_stored(stored)).clean();
        match path.strip_prefix(&self.root) {
            Ok(inside) if !path.starts_with(&self.home) => self.source.join(inside).clean(),
            _ => path,
        }
    }

    /// A text without the folder in which this checkout happens to lie.
    pub(crate) fn portable(&self, text: &str) -> String {
        text.replace(&*self.root.to_string_lossy(), "$ROOT")
    }

    fn is_mirrored(&self, inside: &Path) -> bool {
        inside.as_os_str().is_empty() || self.mirrored.contains(inside)
    }
}
