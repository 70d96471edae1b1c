//! What the mutants of a test may do outside the copy: no more than the test did without one.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::paths::{from_stored, to_stored};
use crate::site::{Confinement, DEVICES, Ports, SHARED_MEMORY_FOLDER};

/// The made-up paths of `hook/c/ports.c`.
const PORT: &str = "/suitecut-port";
const SHARED_MEMORY: &str = "/suitecut-shared-memory";

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Allowance {
    /// Files, and folders that hold nothing but what the test wrote.
    paths: BTreeSet<String>,
    pub(super) ports: Ports,
    /// As [`crate::switch::Custody::writes_counters`].
    pub(super) writes_counters: bool,
}

impl Allowance {
    /// For a test that has just written these paths. `ours` are the folders that every test may write in.
    pub(super) fn for_writer_of(written: &BTreeSet<&Path>, ours: &[PathBuf]) -> Self {
        let mut ports = BTreeSet::new();
        let mut paths: BTreeSet<PathBuf> = BTreeSet::new();
        for &path in written {
            if let Ok(port) = path.strip_prefix(PORT) {
                ports.extend(port.to_str().and_then(|port| port.parse::<u16>().ok()));
            } else if path == SHARED_MEMORY {
                paths.insert(SHARED_MEMORY_FOLDER.into());
            } else if !ours.iter().chain(&paths).any(|folder| path.starts_with(folder)) && !is_harmless(path) {
                // The hook has also reported where each link leads.
                paths.extend(place_for(path, written).filter(|it| it.canonicalize().is_ok_and(|real| real == *it)));
            }
        }
        let paths = paths.iter().map(|path| to_stored(path)).collect();
        Self { paths, ports: Ports::for_user_of(ports), writes_counters: false }
    }

    pub(super) fn writing_counters(self, writes_counters: bool) -> Self {
        Self { writes_counters, ..self }
    }

    /// Such an allowance does not hold for a later run, since other files may have come into the folder by then.
    pub(super) fn has_folder(&self) -> bool {
        self.paths.iter().any(|path| from_stored(path).is_dir())
    }

    pub(super) fn confinement(&self, ours: &[PathBuf]) -> Confinement {
        let paths = self.paths.iter().map(|path| from_stored(path));
        Confinement {
            writable: paths.chain(ours.iter().cloned()).chain(DEVICES.map(PathBuf::from)).collect(),
            ports: Some(self.ports.clone()),
            limits_signals: true,
        }
    }
}

fn is_harmless(path: &Path) -> bool {
    DEVICES.iter().chain(&["/dev/fd", "/dev/stdout", "/dev/stderr"]).any(|device| path.starts_with(device))
}

/// To create, replace or remove a file, a test needs the right to do so to all files below its folder. It gets that
/// only where there are no others, and otherwise the right to write into this one file.
fn place_for(path: &Path, written: &BTreeSet<&Path>) -> Option<PathBuf> {
    let is_its_own = |folder: &&Path| {
        let mut entries = WalkDir::new(folder).into_iter();
        entries.all(|entry| entry.is_ok_and(|it| it.file_type().is_dir() || written.contains(it.path())))
    };
    let folder = path.ancestors().skip(1).find(|folder| folder.is_dir()).filter(is_its_own);
    folder.or((!path.is_dir()).then_some(path)).map(Path::to_owned)
}
