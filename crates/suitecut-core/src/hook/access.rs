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
    /// It read the environment variable whose name stands in the place of the path.
    Variable,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    /// Absolute. A path that leads through symbolic links has a second access, for where they lead.
    pub(crate) path: PathBuf,
    pub(crate) how: How,
    /// The program that did it. Empty if that is unknown.
    pub(crate) program: Arc<Path>,
    pub(crate) process: u32,
}

impl Access {
    /// One that is known from elsewhere than a journal.
    pub(crate) fn of(path: &Path, how: How) -> Self {
        Self { path: path.into(), how, program: Path::new("").into(), process: 0 }
    }
}

/// What all processes did from one mark to the next. A process sets a mark by calling `access` on
/// `/suitecut-mark/LABEL`.
#[derive(Default)]
pub(crate) struct Section {
    /// Empty for the first section.
    pub(crate) label: String,
    /// The process that set its mark.
    pub(crate) process: u32,
    /// In order of first occurrence.
    pub(crate) accesses: Vec<Access>,
    /// A process that began here ran out of sight, so there may have been more accesses.
    pub(crate) blind: bool,
    /// A process that began here has counters, and has not written them to a file.
    pub(crate) lacks_coverage: bool,
}

/// Whether the hook sees only the reads of this path and of all below it, as the system's own.
pub(crate) fn hides_folder(path: &Path) -> bool {
    SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))
}

/// A program, and the process that runs it.
type Actor<'a> = (&'a Arc<Path>, u32);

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

    pub(super) fn begin(&mut self, label: String, process: u32) {
        self.all.push(Section { label, process, ..Section::default() });
        self.seen.clear();
    }

    pub(super) fn go_blind(&mut self) {
        let current = self.current();
        self.all[current].blind = true;
    }

    /// `access` is a value of `enum access` in `c/journal.h`. `None` for any other.
    pub(super) fn add_recorded(&mut self, path: &Path, access: u64, by: Actor) -> Option<()> {
        match access {
            // Go, for one, lists a folder by opening it as it would a file.
            0 => self.add(path, if path.is_dir() { How::Listed } else { How::Read }, by),
            1 => self.add(path, How::Listed, by),
            2 => self.add(path, How::Asked, by),
            3 => self.add(path, How::Missing, by),
            4 => self.add(path, How::Wrote, by),
            5 => self.add_walk(path, by),
            6 => self.push(path.into(), How::Variable, by),
            _ => return None,
        }
        Some(())
    }

    pub(super) fn add(&mut self, path: &Path, how: How, by: Actor) {
        if matches!(how, How::Read | How::Ran) || !hides_folder(path) {
            let real = self.resolve(path);
            self.push(path.clean(), how, by);
            self.push(real, how, by);
        }
    }

    fn push(&mut self, path: PathBuf, how: How, (program, process): Actor) {
        let access = Access { path, how, program: Arc::clone(program), process };
        if self.seen.insert(access.clone()) {
            let current = self.current();
            self.all[current].accesses.push(access);
        }
    }

    fn add_walk(&mut self, top: &Path, by: Actor) {
        self.add(top, if top.exists() { How::Asked } else { How::Missing }, by);
        for (count, entry) in WalkDir::new(top).into_iter().flatten().enumerate() {
            if count == LONGEST_WALK {
                return self.go_blind();
            }
            self.add(entry.path(), if entry.file_type().is_dir() { How::Listed } else { How::Read }, by);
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
