//! Records the project's files in a store, so that `select` needs neither git nor the old checkout.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::time::{Duration, SystemTime};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::config::CONFIG_FILE;

use super::facts::{Fact, Inputs};
use super::format::is_store;
use super::reader::Store;
use super::writer::StoreWriter;
use crate::hashing::Digest;
use crate::model::{FileId, Kind};
use crate::site::git;
use crate::source::diff::{UNKNOWN_DIGEST, Version};
use crate::source::disk::{self, DiskFile};
use crate::source::kinds;
use crate::source::tree::{Recorded, Tree};
use crate::syntax::Languages;

/// What a store knows of its files besides their content. Whoever copies its sources copies this too.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Snapshot {
    /// Written by the build or by the tests, so that a change to them is no edit.
    pub(crate) products: BTreeSet<String>,
    pub(crate) executable: BTreeSet<String>,
    /// An object that the compiler optimised, if there is one.
    pub(crate) optimized: BTreeSet<String>,
    /// Sources that were newer than their objects, so that their lines may not be those that ran.
    pub(crate) outdated: BTreeSet<String>,
    /// The build's options, as `NAME=VALUE`.
    pub(crate) settings: BTreeSet<String>,
    /// The digest of the path of each folder in which the project was measured.
    pub(crate) roots: BTreeSet<String>,
    pub(crate) inputs: Option<Inputs>,
}

impl Fact for Snapshot {
    const KEY: &'static str = "snapshot";
}

impl Snapshot {
    /// Adds what another shard of the same suite knows.
    pub(crate) fn join(&mut self, other: Self) {
        self.products.extend(other.products);
        self.executable.extend(other.executable);
        self.optimized.extend(other.optimized);
        self.outdated.extend(other.outdated);
        self.settings.extend(other.settings);
        self.roots.extend(other.roots);
        if let Some(inputs) = other.inputs {
            self.inputs.get_or_insert_default().join(inputs);
        }
    }
}

/// When the coverage was measured.
#[derive(Debug, Clone, Copy)]
pub enum Measured {
    /// By this process, whose first test began at this time.
    JustNow(SystemTime),
    /// By another tool. The time is that of its oldest coverage file, if known.
    Earlier(Option<SystemTime>),
}

impl Measured {
    fn precedes(self, modified: SystemTime) -> bool {
        match self {
            Self::JustNow(started) => modified > started,
            // A checkout or an archive writes sources and coverage files in any order.
            Self::Earlier(written) => written.is_some_and(|written| modified > written + Duration::from_secs(2)),
        }
    }
}

/// Stores the bytes of measured files and of source files, and the digest of every other file under `root`.
///
/// Call it once every test is in the writer. It returns the sources that were saved after the measuring began: nobody
/// knows which version of them ran, so they count as changed until they are measured again.
pub fn snapshot(root: &Path, writer: &StoreWriter, when: Measured, languages: &Languages) -> Result<Vec<String>> {
    let just_now = matches!(when, Measured::JustNow(_));
    let known = writer.catalogue().paths();
    let files_of = |kinds: &[Kind]| -> HashSet<&str> {
        let points = kinds.iter().flat_map(|&kind| writer.catalogue().points(kind));
        points.filter_map(|point| Some(known[point.file?.index()].as_str())).collect()
    };
    let measured = files_of(&[Kind::Function, Kind::Line]);
    let opened = files_of(&[Kind::Opened]);
    // Without a measured file in this folder, it is not the project: there is no reason to read all that lies in it.
    if !just_now && !measured.iter().any(|path| root.join(path).is_file()) {
        return Ok(Vec::new());
    }
    // git may track files that a `.gitignore` names.
    let in_git: HashSet<String> = git::tracked(root).into_iter().collect();
    let tracked = in_git.iter().filter(|path| disk::belongs(root, path)).cloned();
    let paths: BTreeSet<String> = disk::walk(root)
        .chain(tracked)
        .filter(|path| !is_store(&root.join(path)))
        .chain(known.iter().cloned())
        .collect();
    let paths = Vec::from_iter(paths);
    let mut facts = Snapshot::default();
    let mut unsettled = Vec::new();
    for batch in paths.chunks(64) {
        let found: Vec<Option<DiskFile>> = batch.par_iter().map(|path| DiskFile::read(&root.join(path))).collect();
        for (path, found) in batch.iter().zip(found).filter_map(|(path, found)| Some((path, found?))) {
            let source = measured.contains(path.as_str()) || path == CONFIG_FILE || languages.is_code(path);
            let fresh = when.precedes(found.modified);
            let built = found.bytes.as_deref().is_some_and(|it| kinds::is_compiled(it) && kinds::is_instrumented(it));
            let input = source || kinds::is_build_file(path) || opened.contains(path.as_str());
            if built || (just_now && fresh && !input) {
                facts.products.insert(path.clone());
                continue;
            }
            facts.executable.extend(found.executable.then(|| path.clone()));
            // What a test wrote itself does not count as opened, so it may have read an earlier version of this.
            let is_used = opened.contains(path.as_str()) || in_git.contains(path);
            if fresh && (source || (just_now && is_used)) {
                writer.add_source_digest(path, UNKNOWN_DIGEST)?;
                unsettled.push(path.clone());
            } else if let Some(bytes) = found.bytes.filter(|_| source) {
                writer.add_source(path, &bytes)?;
            } else {
                writer.add_source_digest(path, found.digest)?;
            }
        }
    }
    writer.set_fact(&facts)?;
    Ok(unsettled)
}

/// The working tree, to be compared with a store. The files that are `exempt` count as unchanged.
pub(crate) fn working_tree(root: &Path, store: &Store, snapshot: &Snapshot, exempt: &BTreeSet<String>) -> Tree {
    let recorded = Recorded {
        digests: store.files().iter().map(|file| (&*file.path, file.digest)).collect(),
        executable: &snapshot.executable,
        unread: exempt.iter().chain(&snapshot.products).map(String::as_str).collect(),
    };
    Tree::read(root, disk::walk(root).filter(|path| !is_store(&root.join(path))), &recorded)
}

impl Version for Store {
    fn digests(&self) -> BTreeMap<&str, (FileId, Digest)> {
        let files = (0..).map(FileId).zip(self.files());
        files.filter_map(|(id, file)| Some((file.path.as_str(), (id, file.digest?)))).collect()
    }

    fn source(&self, file: FileId) -> Result<Option<Vec<u8>>> {
        self.source(file)
    }
}
