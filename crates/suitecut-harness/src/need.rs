//! What a test needs of the machine.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::Mutex;

/// A program, a library or the like. A string stands for the program of that name on the PATH.
pub struct Need {
    name: String,
    probe: String,
}

impl Need {
    /// Something that is present if the shell script `probe` succeeds in an empty folder.
    pub fn new(name: impl Into<String>, probe: impl Into<String>) -> Self {
        Self { name: name.into(), probe: probe.into() }
    }

    pub(crate) fn name(self) -> String {
        self.name
    }

    /// Each probe runs once in a process, since some start a compiler or Python.
    pub(crate) fn is_met(&self) -> bool {
        static ANSWERS: Mutex<BTreeMap<String, bool>> = Mutex::new(BTreeMap::new());
        *ANSWERS.lock().unwrap().entry(self.probe.clone()).or_insert_with(|| {
            let folder = tempfile::tempdir().unwrap();
            Command::new("/bin/sh").args(["-c", &self.probe]).current_dir(&folder).output().unwrap().status.success()
        })
    }
}

impl From<&str> for Need {
    fn from(program: &str) -> Self {
        Self::new(program, format!("command -v {program}"))
    }
}
