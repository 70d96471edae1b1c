//! Which of a project's files go into a copy.

use std::collections::HashSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::siblings::Siblings;
use crate::paths::WORK_FOLDER;

/// What no build or test reads, even where git tracks it.
const PRIVATE: [&str; 5] = [WORK_FOLDER, ".git", ".hg", ".svn", ".jj"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Treatment {
    Copy,
    /// The copy gets a link to the original, as for installed packages.
    Link,
    Skip,
}

/// From where to where a project is copied. For one with [`Siblings`], these are the tops of the repository and its copy.
pub(crate) struct Route<'a> {
    pub(crate) from: &'a Path,
    pub(crate) to: &'a Path,
    /// For a file or a folder that git does not track. What git tracks is always copied.
    pub(crate) untracked: &'a dyn Fn(&Path, &Metadata) -> Treatment,
}

/// Paths are relative to [`Route::from`].
#[derive(Default)]
pub(super) struct Listing {
    /// Each file, link and folder that is not skipped, with parents first.
    pub(super) entries: Vec<(PathBuf, Metadata, Treatment)>,
    pub(super) stand_ins: Vec<PathBuf>,
}

impl Route<'_> {
    pub(super) fn list(&self, tracked: &HashSet<PathBuf>, siblings: &Siblings) -> Listing {
        let mut found = Listing::default();
        let mut entries = WalkDir::new(self.from).min_depth(1).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            // What we cannot read, the user's build and tests cannot read either.
            let Ok(entry) = entry else { continue };
            let (Ok(inside), Ok(about)) = (entry.path().strip_prefix(self.from), entry.path().symlink_metadata())
            else {
                continue;
            };
            let is_ordinary = about.is_dir() || about.is_file() || about.is_symlink();
            let treatment = match tracked.contains(inside) {
                _ if !is_ordinary || PRIVATE.iter().any(|name| entry.file_name() == *name) => Treatment::Skip,
                _ if siblings.project.starts_with(inside) => Treatment::Copy,
                true => Treatment::Copy,
                false => (self.untracked)(entry.path(), &about),
            };
            let is_stood_in_for = treatment == Treatment::Copy && siblings.is_stood_in_for(inside, &about);
            if about.is_dir() && (treatment != Treatment::Copy || is_stood_in_for) {
                entries.skip_current_dir();
            }
            if is_stood_in_for {
                found.stand_ins.push(inside.into());
            } else if treatment != Treatment::Skip {
                found.entries.push((inside.into(), about, treatment));
            }
        }
        found
    }
}
