//! What the measurements so far rest on, so that a rebuild or an edit is noticed: between an interrupted run and the
//! one that resumes it, during a run, and between shards.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::fact::Fact;
use crate::hashing::hex;
use crate::model::digest;

/// The magic, the version and the stamp, which differs between two compiles of the same code.
const NOTES_HEADER: usize = 12;

/// Paths are relative to the project root where they lie under it. What the tests themselves make is left out.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Baseline {
    /// The digest of each .gcno, which changes with the code and with the compiler's flags.
    pub(crate) objects: BTreeMap<String, String>,
    /// The size and the time of change of each file that was measured or opened.
    pub(crate) files: BTreeMap<String, (u64, i64, i64)>,
    /// Sources that were saved after their objects were compiled.
    #[serde(default)]
    pub(crate) outdated: BTreeSet<String>,
}

impl Fact for Baseline {
    const KEY: &'static str = "baseline";
}

impl Baseline {
    pub(crate) fn add_object(&mut self, root: &Path, gcno: &Path, began: SystemTime) {
        if let Some(digest) = existed(gcno, began).and_then(|_| notes_digest(gcno)) {
            self.objects.insert(gcno.strip_prefix(root).unwrap_or(gcno).to_string_lossy().into(), digest);
        }
    }

    pub(crate) fn add_file(&mut self, root: &Path, path: &str, began: SystemTime) {
        if let Some(file) = existed(&root.join(path), began) {
            self.files.entry(path.into()).or_insert(version(&file));
        }
    }

    /// The objects that are still there, as they are now.
    pub(crate) fn renewed(self, root: &Path) -> Self {
        let renew = |path: String| notes_digest(&root.join(&path)).map(|digest| (path, digest));
        Self { objects: self.objects.into_keys().filter_map(renew).collect(), ..Self::default() }
    }

    /// The objects that differ from those measured, or are gone.
    pub(crate) fn rebuilt_objects(&self, root: &Path) -> impl Iterator<Item = &str> {
        let differs = |&(path, known): &(&String, &String)| notes_digest(&root.join(path)).as_ref() != Some(known);
        self.objects.iter().filter(differs).map(|(path, _)| path.as_str())
    }

    fn changed_files(&self, root: &Path) -> impl Iterator<Item = &str> {
        let now = |path| fs::metadata(root.join(path)).ok().as_ref().map(version);
        self.files.iter().filter(move |&(path, &known)| now(path) != Some(known)).map(|(path, _)| path.as_str())
    }

    /// Something that is no longer as it was measured.
    pub(crate) fn change(&self, root: &Path) -> Option<&str> {
        self.changed_files(root).next().or_else(|| self.rebuilt_objects(root).next())
    }
}

/// A regular file that was not written since `began`. A time in the future is a file server's skewed clock.
fn existed(path: &Path, began: SystemTime) -> Option<Metadata> {
    fs::metadata(path).ok().filter(|file| file.is_file() && !written_since(file, began))
}

pub(crate) fn written_since(file: &Metadata, time: SystemTime) -> bool {
    file.modified().is_ok_and(|modified| (time..=SystemTime::now()).contains(&modified))
}

fn version(file: &Metadata) -> (u64, i64, i64) {
    (file.size(), file.mtime(), file.mtime_nsec())
}

fn notes_digest(gcno: &Path) -> Option<String> {
    Some(hex(digest(fs::read(gcno).ok()?.get(NOTES_HEADER..)?)))
}
