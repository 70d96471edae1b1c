//! Unpacks the hook and the tracer, and starts programs under them.

use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::journal::Journal;
use super::module::{Module, Modules};
use super::preloaded::Preloaded;
use super::processes::TRACER_NAME;
use super::records::{HEADER_BYTES, KEEPS_COVERAGE_AT, PYTHON_PATH_AT};
use crate::site::{Finished, Invocation};
use crate::{Error, InFile, Result};

const WITHOUT_CALLS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/files.so"));
const WITH_CALLS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/calls.so"));
const TRACER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/tracer"));
/// The hook looks for this name in the environment that it passes on.
const LIBRARY_NAME: &str = "suitecut-hook.so";
const JOURNAL_NAME: &str = "journal";
/// The files are sparse, but each process maps all of one, and a test may limit its address space.
const JOURNAL_BYTES: u64 = 16 << 20;
const LARGE_JOURNAL_BYTES: u64 = 1 << 30;

/// The hook, unpacked where the loader can use it.
pub(crate) struct Hook {
    library: Preloaded,
    modules: Modules,
}

impl Hook {
    /// Unpacks the hook into the first of `folders` from which it loads. `None` where preloading does not work.
    pub(crate) fn install(folders: &[PathBuf], calls: bool) -> Option<Self> {
        let bytes = if calls { WITH_CALLS } else { WITHOUT_CALLS };
        let hook = Self { library: Preloaded::unpack(folders, LIBRARY_NAME, bytes)?, modules: Modules::default() };
        fs::write(hook.tracer(), TRACER).ok()?;
        fs::set_permissions(hook.tracer(), PermissionsExt::from_mode(0o755)).ok()?;
        Some(hook)
    }

    fn tracer(&self) -> PathBuf {
        self.library.path().with_file_name(TRACER_NAME)
    }

    /// Makes an empty journal in a test's folder. The hook sends the test's coverage to that folder too.
    pub(crate) fn begin(&self, folder: &Path) -> Result<()> {
        Self::begin_with_coverage(folder, JOURNAL_BYTES)
    }

    /// The same for a process that runs many tests.
    pub(crate) fn begin_for_many_tests(&self, folder: &Path) -> Result<()> {
        Self::begin_with_coverage(folder, LARGE_JOURNAL_BYTES)
    }

    fn begin_with_coverage(folder: &Path, bytes: u64) -> Result<()> {
        let path = folder.join(JOURNAL_NAME);
        let journal = File::create(&path).in_file(&path)?;
        journal.set_len(bytes).in_file(&path)?;
        journal.write_all_at(&1_u32.to_ne_bytes(), KEEPS_COVERAGE_AT as u64).in_file(path)
    }

    /// Makes an empty journal for a build. Coverage goes where it would anyway.
    pub(crate) fn begin_large(&self, folder: &Path) -> Result<()> {
        let path = folder.join(JOURNAL_NAME);
        File::create(&path).and_then(|journal| journal.set_len(LARGE_JOURNAL_BYTES)).in_file(path)
    }

    /// Makes each Python that reports to the journal in `folder` search `modules` first, whatever its environment.
    pub(crate) fn lend_python_path(&self, folder: &Path, modules: &Path) -> Result<()> {
        let path = folder.join(JOURNAL_NAME);
        let bytes = modules.as_os_str().as_bytes();
        if PYTHON_PATH_AT + bytes.len() >= HEADER_BYTES {
            return Err(Error::new("this path is too long").in_file(modules).cure("Set TMPDIR to a shorter one."));
        }
        let journal = File::options().write(true).open(&path).in_file(&path)?;
        journal.write_all_at(bytes, PYTHON_PATH_AT as u64).in_file(path)
    }

    /// Makes a program, and all that it starts, report to the journal in `folder`.
    pub(crate) fn watch(&self, folder: &Path, mut program: Invocation) -> Invocation {
        let journal = folder.join(JOURNAL_NAME);
        let path = which::which_in(&program.program, program.variable("PATH"), &program.folder).ok();
        if let Some(path) = path.filter(|path| self.module(path).is_some_and(|module| module.evades_hook)) {
            let name = std::mem::replace(&mut program.program, self.tracer().into());
            program.args.splice(..0, [journal.clone().into(), path.into(), name]);
        }
        self.library.load_into(program).env("SUITECUT_JOURNAL", journal)
    }

    /// Whether a program complained of the hook, as one for another word size or C library does.
    pub(crate) fn disturbed(&self, finished: &Finished) -> bool {
        self.library.disturbed(finished)
    }

    /// What the journal in `folder` holds so far. `started` are the processes that we ourselves started for it.
    pub(crate) fn read(&self, folder: &Path, started: &[u32]) -> Result<Journal> {
        Journal::read(&folder.join(JOURNAL_NAME), started, &self.modules)
    }

    /// `None` for anything but a program or a shared library.
    pub(crate) fn module(&self, path: &Path) -> Option<Arc<Module>> {
        self.modules.get(path)
    }
}
