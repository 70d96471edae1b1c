//! The preloaded hook: a small C library, embedded in the binary, that reports on every process of a test.
//!
//! It tells which programs ran, whether each wrote its coverage, which files they read and, on request, their calls.

mod calls;
mod fields;
mod journal;
mod module;

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{StatVfsMountFlags, statvfs};

use self::journal::JOURNAL_BYTES;
pub(super) use self::journal::Journal;
use self::module::Modules;
use crate::process::{Finished, Invocation, Scratch};
use crate::{InFile, Result};

const WITHOUT_CALLS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/files.so"));
const WITH_CALLS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/calls.so"));
/// The hook looks for this name in the environment that it passes on.
const LIBRARY_NAME: &str = "suitecut-hook.so";
const JOURNAL_NAME: &str = "journal";

/// The hook, unpacked where the loader can use it.
pub(super) struct Hook {
    library: PathBuf,
    modules: Modules,
    _folder: Scratch,
}

impl Hook {
    /// Unpacks the hook into the first of `folders` from which it loads. `None` where preloading does not work.
    pub(super) fn install(folders: &[PathBuf], calls: bool) -> Option<Self> {
        let bytes = if calls { WITH_CALLS } else { WITHOUT_CALLS };
        folders.iter().filter(|_| !bytes.is_empty()).find_map(|parent| {
            let folder = Scratch::new_in(parent).ok()?;
            let library = folder.path().join(LIBRARY_NAME);
            // LD_PRELOAD is a list with these separators, and has no way to escape them.
            let splits = library.as_os_str().as_bytes().iter().any(|byte| b" :".contains(byte));
            if splits || statvfs(parent).ok()?.f_flag.contains(StatVfsMountFlags::NOEXEC) {
                return None;
            }
            fs::write(&library, bytes).ok()?;
            let trial = Invocation::shell(":", "/").env("LD_PRELOAD", &library).run().ok()?;
            let hook = Self { library, modules: Modules::default(), _folder: folder };
            (trial.exit.code() == Some(0) && !hook.disturbed(&trial)).then_some(hook)
        })
    }

    /// Makes an empty journal in a test's folder.
    pub(super) fn begin(&self, folder: &Path) -> Result<()> {
        let path = folder.join(JOURNAL_NAME);
        File::create(&path).and_then(|journal| journal.set_len(JOURNAL_BYTES)).in_file(path)
    }

    /// The variables that load the hook, given the libraries that would be preloaded without it.
    pub(super) fn environment(&self, folder: &Path, preloaded: Option<OsString>) -> [(OsString, OsString); 2] {
        let mut libraries = preloaded.unwrap_or_default();
        if !libraries.is_empty() {
            libraries.push(":");
        }
        libraries.push(&self.library);
        [("LD_PRELOAD".into(), libraries), ("SUITECUT_JOURNAL".into(), folder.join(JOURNAL_NAME).into())]
    }

    /// Whether a program complained of the hook, as one for another word size or C library does.
    pub(super) fn disturbed(&self, finished: &Finished) -> bool {
        let complaints = [
            format!("{LIBRARY_NAME}' from LD_PRELOAD cannot be preloaded"),
            format!("{LIBRARY_NAME}: "),
            format!("{LIBRARY_NAME})"),
            "ASan runtime does not come first".into(),
        ];
        let says = |stream: &[u8], text: &String| memchr::memmem::find(stream, text.as_bytes()).is_some();
        complaints.iter().any(|text| says(&finished.stderr, text) || says(&finished.stdout, text))
    }

    /// What the hook recorded in a test's folder. `started` are the processes that we ourselves started for the test.
    pub(super) fn read(&self, folder: &Path, started: &[u32]) -> Result<Journal> {
        Journal::read(&folder.join(JOURNAL_NAME), started, &self.modules)
    }
}
