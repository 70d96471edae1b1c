//! Where a workspace keeps things, and how its paths relate to the project's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use path_clean::PathClean;

use crate::paths::{from_stored, relative_in, to_stored};
use crate::site::Mirror;

/// All paths are absolute.
#[derive(Debug, Clone)]
pub(crate) struct Layout {
    /// The project's.
    pub(crate) root: PathBuf,
    /// The top of its repository.
    pub(crate) repository: PathBuf,
    /// The workspace's own folder, which holds all the others.
    pub(crate) home: PathBuf,
    /// The top of the mirror, which stands for that of the repository.
    pub(crate) mirror: PathBuf,
    /// The project's root in the mirror.
    pub(crate) source: PathBuf,
    /// The build folder, for a system that builds apart from its sources.
    pub(crate) out: PathBuf,
    /// The files and folders that are in the mirror just as they are in the project.
    mirrored: Arc<BTreeSet<PathBuf>>,
    /// What stands in the mirror for the repository's folders that are not copied.
    stand_ins: Arc<BTreeSet<PathBuf>>,
}

impl Layout {
    pub(super) fn new(repository: &Path, root: &Path, home: &Path) -> Self {
        Self {
            root: root.into(),
            home: home.into(),
            repository: repository.into(),
            mirror: home.join("source"),
            source: home.join("source").join(root.strip_prefix(repository).unwrap_or(Path::new(""))).clean(),
            stand_ins: Arc::default(),
            out: home.join("out"),
            mirrored: Arc::default(),
        }
    }

    pub(super) fn with_mirrored(&self, mirror: &Mirror) -> Self {
        Self { mirrored: Arc::new(mirror.faithful()), stand_ins: Arc::new(mirror.stand_ins()), ..self.clone() }
    }

    /// The project's own file or folder, if this path is its copy or would be. Any other path stays as it is.
    pub(crate) fn in_project(&self, path: &Path) -> PathBuf {
        match path.strip_prefix(&self.mirror) {
            Ok(inside) if self.is_mirrored(inside) || path.symlink_metadata().is_err() => {
                self.repository.join(inside).clean()
            }
            _ => path.into(),
        }
    }

    /// The name of a file in a store and in a record: `src/a.c` for the copy of that file, `../lib/b.c` for a sibling's,
    /// `.suitecut/build/…` for what the build made, and an absolute path for what lies outside the repository.
    pub(crate) fn stored(&self, path: &Path) -> String {
        self.name_of(&self.in_project(path))
    }

    /// The stored path of one of the user's own files.
    pub(super) fn name_of(&self, original: &Path) -> String {
        to_stored(&relative_in(&self.repository, &self.root, original).unwrap_or_else(|| original.into()).clean())
    }

    /// Where the build and the tests see a stored path.
    pub(crate) fn on_disk(&self, stored: &str) -> PathBuf {
        let path = self.root.join(from_stored(stored)).clean();
        match path.strip_prefix(&self.repository) {
            Ok(inside) if !path.starts_with(&self.home) => self.mirror.join(inside).clean(),
            _ => path,
        }
    }

    /// The reverse of [`Self::portable`].
    pub(crate) fn local(&self, text: &str) -> String {
        text.replace("$ROOT", &self.root.to_string_lossy()).replace("$REPOSITORY", &self.repository.to_string_lossy())
    }

    /// A text without the folder in which this checkout happens to lie.
    pub(crate) fn portable(&self, text: &str) -> String {
        text.replace(&*self.root.to_string_lossy(), "$ROOT").replace(&*self.repository.to_string_lossy(), "$REPOSITORY")
    }

    fn is_mirrored(&self, inside: &Path) -> bool {
        inside.as_os_str().is_empty() || self.mirrored.contains(inside) || self.is_stood_in_for(inside)
    }

    pub(super) fn is_stood_in_for(&self, inside: &Path) -> bool {
        inside.ancestors().any(|it| self.stand_ins.contains(it))
    }
}
