//! Records the project's files in a store, so that `select` needs neither git nor the old checkout.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::files::{self, Language};
use super::git;
use crate::Result;
use crate::config::CONFIG_FILE;
use crate::model::{Digest, Kind, digest};
use crate::store::{StoreWriter, is_store};

/// The key of [`Facts`] among a store's facts. Whoever copies a store's sources copies this too.
pub(crate) const SNAPSHOT_KEY: &str = "snapshot";
/// Of a larger file only the digest is taken.
const LARGEST_SOURCE: u64 = 64 << 20;

/// What a store knows of its files besides their content.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Facts {
    /// Written by the build or by the tests, so that a change to them is no edit.
    pub(super) products: BTreeSet<String>,
    pub(super) executable: BTreeSet<String>,
    /// An object that the compiler optimised, if there is one.
    pub(super) optimized: BTreeSet<String>,
    /// Sources that were newer than their objects, so that their lines may not be those that ran.
    pub(super) outdated: BTreeSet<String>,
    /// The build's options, as `NAME=VALUE`.
    pub(super) settings: BTreeSet<String>,
    /// The digest of the path of each folder in which the project was measured.
    pub(super) roots: BTreeSet<String>,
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

/// A file as it is on disk.
pub(super) struct Found {
    pub(super) digest: Digest,
    pub(super) bytes: Option<Vec<u8>>,
    pub(super) executable: bool,
    modified: SystemTime,
}

impl Found {
    /// `None` for anything that cannot be read as a file. A link to anything else stands for its target's name.
    pub(super) fn read(path: &Path) -> Option<Self> {
        let Some(about) = fs::metadata(path).ok().filter(fs::Metadata::is_file) else {
            let digest = digest(fs::read_link(path).ok()?.as_os_str().as_bytes());
            return Some(Self { digest, bytes: None, executable: false, modified: SystemTime::UNIX_EPOCH });
        };
        let bytes = (about.len() <= LARGEST_SOURCE).then(|| fs::read(path)).transpose().ok()?;
        let digest = match &bytes {
            Some(bytes) => digest(bytes),
            None => *blake3::Hasher::new()
                .update_reader(File::open(path).ok()?)
                .ok()?
                .finalize()
                .as_bytes()
                .first_chunk()?,
        };
        let executable = about.permissions().mode() & 0o100 != 0;
        Some(Self { digest, bytes, executable, modified: about.modified().ok()? })
    }
}

/// Stores the bytes of measured files and of source files, and the digest of every other file under `root`.
///
/// Call it once every test is in the writer. It returns the sources that were saved after the measuring began: nobody
/// knows which version of them ran, so they count as changed until they are measured again.
pub fn snapshot(root: &Path, writer: &StoreWriter, when: Measured) -> Result<Vec<String>> {
    let just_now = matches!(when, Measured::JustNow(_));
    let known = writer.catalogue().paths();
    let files_of = |kinds: &[Kind]| -> HashSet<&str> {
        let points = kinds.iter().flat_map(|&kind| writer.catalogue().points(kind));
        points.filter_map(|point| Some(known[point.file?.index()].as_str())).collect()
    };
    let (measured, opened) = (files_of(&[Kind::Function, Kind::Line]), files_of(&[Kind::Opened]));
    // Without a measured file in this folder, it is not the project: there is no reason to read all that lies in it.
    if !just_now && !measured.iter().any(|path| root.join(path).is_file()) {
        return Ok(Vec::new());
    }
    // git may track files that a `.gitignore` names.
    let tracked = git::tracked(root).into_iter().filter(|path| belongs(root, path));
    let paths: BTreeSet<String> = walk(root).chain(tracked).chain(known.iter().cloned()).collect();
    let (paths, mut facts, mut unsettled) = (Vec::from_iter(paths), Facts::default(), Vec::new());
    for batch in paths.chunks(64) {
        let found: Vec<Option<Found>> = batch.par_iter().map(|path| Found::read(&root.join(path))).collect();
        for (path, found) in batch.iter().zip(found).filter_map(|(path, found)| Some((path, found?))) {
            let source = measured.contains(path.as_str()) || Language::of(path).is_some() || path == CONFIG_FILE;
            let fresh = when.precedes(found.modified);
            let built = found.bytes.as_deref().is_some_and(|it| files::is_compiled(it) && files::is_instrumented(it));
            let input = source || files::is_build_file(path) || opened.contains(path.as_str());
            if built || (just_now && fresh && !input) {
                facts.products.insert(path.clone());
                continue;
            }
            facts.executable.extend(found.executable.then(|| path.clone()));
            match found.bytes.filter(|_| source) {
                Some(_) if fresh => {
                    writer.add_source_digest(path, Digest::default())?;
                    unsettled.push(path.clone());
                }
                Some(bytes) => writer.add_source(path, &bytes)?,
                None => writer.add_source_digest(path, found.digest)?,
            }
        }
    }
    writer.set_meta(SNAPSHOT_KEY, &facts)?;
    Ok(unsettled)
}

/// The files under `root` but for stores, the files of tools, and what a `.gitignore` names.
pub(super) fn walk(root: &Path) -> impl Iterator<Item = String> {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.hidden(false).parents(false).ignore(false).require_git(false).current_dir(root);
    walk.filter_entry(|entry| {
        !(entry.file_type().is_some_and(|it| it.is_dir()) && files::is_tool_folder(entry.path()))
    });
    let entries =
        walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|it| it.is_file() || it.is_symlink()));
    let paths = entries.filter_map(move |entry| Some(entry.path().strip_prefix(root).ok()?.to_str()?.to_owned()));
    paths.filter(move |path| belongs(root, path))
}

fn belongs(root: &Path, path: &str) -> bool {
    let locks_a_store = path.strip_suffix(".lock").is_some_and(|store| root.join(format!("{store}.partial")).exists());
    let is_test_log = path.strip_suffix(".log").is_some_and(|test| root.join(format!("{test}.trs")).exists());
    !(files::is_product(path) || is_test_log || locks_a_store || is_store(&root.join(path)))
}
