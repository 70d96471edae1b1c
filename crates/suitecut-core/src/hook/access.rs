//! What processes did with paths.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use path_clean::PathClean;
use walkdir::WalkDir;

/// `SYSTEM_FOLDERS` in `c/paths.c`.
const SYSTEM_FOLDERS: [&str; 7] = ["/usr/include", "/usr/lib", "/usr/share", "/lib", "/etc", "/proc", "/sys"];
/// A walk over more paths than this counts as unseen.
const LONGEST_WALK: usize = 100_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum How {
    Read,
    /// As a program, a script or a shared library.
    Ran,
    Listed,
    /// Something was there, and the process learnt at most its kind, size, mode and times.
    Asked,
    /// Nothing was there.
    Missing,
    Wrote,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    /// Absolute. A path that leads through symbolic links has a second access, for where they lead.
    pub(crate) path: PathBuf,
    pub(crate) how: How,
    /// The program that did it. Empty if that is unknown.
    pub(crate) program: Arc<Path>,
}

impl Access {
    /// One that is known from elsewhere than a journal.
    pub(crate) fn of(path: &Path, how: How) -> Self {
        Self { path: path.into(), how, program: Path::new("").into() }
    }
}

/// What all processes did from one mark to the next. A process sets a mark by calling `access` on
/// `/suitecut-mark/LABEL`.
#[derive(Default)]
pub(crate) struct Section {
    /// Empty for the first section.
    pub(crate) label: String,
    /// In order of first occurrence.
    pub(crate) accesses: Vec<Access>,
    /// A process that began here ran out of sight, so there may have been more accesses.
    pub(crate) blind: bool,
    /// A process that began here has counters, and has not written them.
    pub(crate) lacks_coverage: bool,
}

/// Whether the hook passes over this path and all below it, as the system's own.
pub(crate) fn hides_folder(path: &Path) -> bool {
    SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))
}

/// The sections of a journal, while it is read.
pub(super) struct Sections {
    pub(super) all: Vec<Section>,
    seen: HashSet<Access>,
    real_folders: HashMap<PathBuf, PathBuf>,
}

impl Sections {
    pub(super) fn new() -> Self {
        Self { all: vec![Section::default()], seen: HashSet::new(), real_folders: HashMap::new() }
    }

    pub(super) fn current(&self) -> usize {
        self.all.len() - 1
    }

    pub(super) fn begin(&mut self, label: String) {
        self.all.push(Section { label, ..Section::default() });
        self.seen.clear();
    }

    pub(super) fn go_blind(&mut self) {
        let current = self.current();
        self.all[current].blind = true;
    }

    /// `access` is a value of `enum access` in `c/journal.h`. `None` for any other.
    pub(super) fn add_recorded(&mut self, path: &Path, access: u64, program: &Arc<Path>) -> Option<()> {
        match access {
            // Go, for one, lists a folder by opening it as it would a file.
            0 => self.add(path, if path.is_dir() { How::Listed } else { How::Read }, program),
            1 => self.add(path, How::Listed, program),
            2 => self.add(path, How::Asked, program),
            3 => self.add(path, How::Missing, program),
            4 => self.add(path, How::Wrote, program),
            5 => self.add_walk(path, program),
            _ => return None,
        }
        Some(())
    }

    pub(super) fn add(&mut self, path: &Path, how: How, program: &Arc<Path>) {
        if hides_folder(path) {
            return;
        }
        let current = self.current();
        for path in [path.clean(), self.resolve(path)] {
            let access = Access { path, how, program: Arc::clone(program) };
            if self.seen.insert(access.clone()) {
                self.all[current].accesses.push(access);
            }
        }
    }

    fn add_walk(&mut self, top: &Path, program: &Arc<Path>) {
        self.add(top, if top.exists() { How::Asked } else { How::Missing }, program);
        for (count, entry) in WalkDir::new(top).into_iter().flatten().enumerate() {
            if count == LONGEST_WALK {
                return self.go_blind();
            }
            self.add(entry.path(), if entry.file_type().is_dir() { How::Listed } else { How::Read }, program);
        }
    }

    /// Where symbolic links lead, as far as the path still exists.
    fn resolve(&mut self, path: &Path) -> PathBuf {
        let (Some(folder), Some(name), false) = (path.parent(), path.file_name(), path.is_symlink()) else {
            return path.canonicalize().unwrap_or_else(|_| path.clean());
        };
        if !self.real_folders.contains_key(folder) {
            let real = self.resolve(folder);
            self.real_folders.insert(folder.to_owned(), real);
        }
        self.real_folders[folder].join(name)
    }
}
