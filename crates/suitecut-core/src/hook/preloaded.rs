//! A library of ours that the loader puts into other people's programs.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use rustix::fs::{StatVfsMountFlags, statvfs};

use crate::site::{Finished, Invocation, Scratch};

pub(super) struct Preloaded {
    folder: Scratch,
    name: &'static str,
}

impl Preloaded {
    /// Unpacks it into the first of `folders` from which it loads. `None` where preloading does not work.
    pub(super) fn unpack(folders: &[PathBuf], name: &'static str, bytes: &[u8]) -> Option<Self> {
        folders.iter().filter(|_| !bytes.is_empty()).find_map(|parent| {
            let library = Self { folder: Scratch::new_in(parent).ok()?, name };
            // LD_PRELOAD is a list with these separators, and has no way to escape them.
            let splits = library.path().as_os_str().as_bytes().iter().any(|byte| b" :".contains(byte));
            if splits || statvfs(parent).ok()?.f_flag.contains(StatVfsMountFlags::NOEXEC) {
                return None;
            }
            fs::write(library.path(), bytes).ok()?;
            let trial = Invocation::shell(":", "/").env("LD_PRELOAD", library.path()).run().ok()?;
            (trial.exit.code() == Some(0) && !library.disturbed(&trial)).then_some(library)
        })
    }

    pub(super) fn path(&self) -> PathBuf {
        self.folder.path().join(self.name)
    }

    pub(super) fn load_into(&self, program: Invocation) -> Invocation {
        let mut libraries = program.variable("LD_PRELOAD").unwrap_or_default();
        if !libraries.is_empty() {
            libraries.push(":");
        }
        libraries.push(self.path());
        program.env("LD_PRELOAD", libraries)
    }

    pub(super) fn disturbed(&self, finished: &Finished) -> bool {
        let name = self.name;
        let complaints = [
            format!("{name}' from LD_PRELOAD cannot be preloaded"),
            format!("{name}: "),
            format!("{name})"),
            "ASan runtime does not come first".into(),
        ];
        let says = |stream: &[u8], text: &String| memchr::memmem::find(stream, text.as_bytes()).is_some();
        complaints.iter().any(|text| says(&finished.stderr, text) || says(&finished.stdout, text))
    }
}
