//! Records the project's files in a store, so that `select` needs neither git nor the old checkout.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::time::{Duration, SystemTime};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::config::CONFIG_FILE;

use super::blobs::Blobs;
use super::facts::{Fact, Inputs, Withheld};
use super::format::is_store;
use super::ignored::Ignored;
use super::reader::Store;
use super::secrets::Secrets;
use super::survey::{Query, Surveyed, survey};
use super::watched::{self, Watched};
use super::writer::StoreWriter;
use crate::hashing::Digest;
use crate::model::{FileId, Kind};
use crate::site::git;
use crate::source::diff::{UNKNOWN_DIGEST, Version};
use crate::source::disk::{self, DiskFile};
use crate::source::kinds;
use crate::source::tree::Tree;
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
    /// The build's options, as `NAME=VALUE` with the value sealed.
    pub(crate) settings: BTreeSet<String>,
    /// The digest of the path of each folder in which the project was measured.
    pub(crate) roots: BTreeSet<String>,
    pub(crate) inputs: Option<Inputs>,
    pub(super) watched: Watched,
    /// Of the files that git tracks.
    pub(super) blobs: Blobs,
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
        self.watched.join(other.watched);
        self.blobs.join(other.blobs);
        if let Some(inputs) = other.inputs {
            self.inputs.get_or_insert_default().join(inputs);
        }
    }

    /// Adds the digests of the ignored files that the build reads, once the runner has named its inputs.
    pub(crate) fn watch_inputs(&mut self, root: &Path, writer: &StoreWriter) -> Result<()> {
        // A whole package stands for a build step that names no input, and holds all the logs and caches too.
        let is_package = |path: &str| kinds::build_file_names().any(|name| root.join(path).join(name).exists());
        let read = self.inputs.iter().flat_map(|it| it.read.iter().chain(&it.embedded));
        self.watched.read = read.filter(|path| !path.is_empty() && !is_package(path)).cloned().collect();
        if self.watched.read.is_empty() {
            return Ok(());
        }
        let known: HashSet<String> = writer.catalogue().paths().into_iter().collect();
        for path in self.watched.files(root, &HashSet::new()) {
            let is_new = !known.contains(&path) && !self.products.contains(&path) && !is_store(&root.join(&path));
            if let Some(found) = is_new.then(|| DiskFile::read(&root.join(&path))).flatten() {
                writer.add_source_digest(&path, found.digest)?;
                self.executable.extend(found.executable.then_some(path));
            }
        }
        Ok(())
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

/// Stores the bytes of measured files and of source files, and the digest of every other file under `root`. Of a file
/// that git ignores it stores at most the digest, unless a build generated it.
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
    let families: HashSet<&str> = measured.iter().filter_map(|path| Some(languages.of(path)?.family)).collect();
    let measured_languages: Vec<_> = languages.0.iter().copied().filter(|it| families.contains(it.family)).collect();
    let is_compiled = |path: &str| measured_languages.iter().any(|it| !it.is_script && it.owns(path));
    // Some tools tell a folder that is listed from no other path that is opened.
    let listed = files_of(&[Kind::Listed, Kind::Opened]).into_iter().filter(|path| root.join(path).is_dir());
    let watched = Watched::new(&measured_languages, listed);
    let compiled: Vec<String> = disk::walk_with_ignored(root).filter(|path| is_compiled(path)).collect();
    let spelled = compiled.par_iter().flat_map_iter(|path| watched::names_in(&root.join(path))).collect();
    let mut paths = watched.files(root, &spelled);
    paths.extend(tracked);
    paths.retain(|path| !is_store(&root.join(path)));
    paths.extend(watched::manifests(root, &measured_languages).into_iter().chain(known.iter().cloned()));
    let queries = paths.iter().map(|path| Query { path, recorded: None, needs_receipt: in_git.contains(path) });
    let surveyed = survey(root, &Vec::from_iter(queries), &Blobs::default());
    let blobs = Blobs::new(surveyed.iter().flatten().filter_map(|it| it.receipt).collect());
    let ignored = Ignored::at(root);
    let mut texts = Texts { writer, ignored: &ignored, withheld: Withheld::default(), private: HashSet::new() };
    let mut generated = Vec::new();
    let mut facts = Snapshot { watched, blobs, ..Snapshot::default() };
    let mut unsettled = Vec::new();
    for (path, surveyed) in paths.iter().zip(surveyed) {
        let Some(Surveyed { file, is_instrumented, .. }) = surveyed else { continue };
        let source = measured.contains(path.as_str()) || path == CONFIG_FILE || languages.is_code(path);
        let Some(found) = (if source { DiskFile::read(&root.join(path)) } else { Some(file) }) else { continue };
        let fresh = when.precedes(found.modified);
        let input = || source || kinds::is_build_file(path) || opened.contains(path.as_str());
        let is_needed = || measured.contains(path.as_str()) || opened.contains(path.as_str()) || is_compiled(path);
        if is_instrumented || (just_now && fresh && (!input() || (ignored.holds(path) && !is_needed()))) {
            facts.products.insert(path.clone());
            continue;
        }
        facts.executable.extend(found.executable.then(|| path.clone()));
        // What a test wrote itself does not count as opened, so it may have read an earlier version of this.
        let is_used = opened.contains(path.as_str()) || in_git.contains(path);
        if fresh && (source || (just_now && is_used)) {
            writer.add_source_digest(path, UNKNOWN_DIGEST)?;
            unsettled.push(path.clone());
        } else if source && ignored.holds(path) && ignored.is_generated(path) {
            generated.push((path, found));
        } else {
            texts.add(path, found)?;
        }
    }
    generated.into_iter().try_for_each(|(path, found)| texts.add_generated(path, found))?;
    writer.set_fact(&texts.withheld)?;
    writer.set_fact(&facts)?;
    Ok(unsettled)
}

/// Decides of each file whether its text may be stored.
struct Texts<'a> {
    writer: &'a StoreWriter,
    ignored: &'a Ignored,
    withheld: Withheld,
    /// The digests of the ignored files so far.
    private: HashSet<Digest>,
}

impl Texts<'_> {
    fn add(&mut self, path: &str, found: DiskFile) -> Result<()> {
        match found.bytes {
            Some(_) if self.ignored.holds(path) => {
                self.private.insert(found.digest);
                self.withhold(path, found.digest)
            }
            Some(bytes) => self.writer.add_source(path, &bytes),
            None => self.writer.add_source_digest(path, found.digest),
        }
    }

    /// Call it after all other files: a build may have copied an ignored one, or filled in the value of a variable.
    fn add_generated(&mut self, path: &str, found: DiskFile) -> Result<()> {
        let has_secret = |bytes: &[u8]| Secrets::of_environment().occur_in(&String::from_utf8_lossy(bytes));
        match found.bytes.filter(|bytes| !self.private.contains(&found.digest) && !has_secret(bytes)) {
            Some(bytes) => self.writer.add_source(path, &bytes),
            None => self.withhold(path, found.digest),
        }
    }

    fn withhold(&mut self, path: &str, digest: Digest) -> Result<()> {
        self.withheld.0.insert(path.into());
        self.writer.add_source_digest(path, digest)
    }
}

/// The working tree, to be compared with a store. The files that are `exempt` count as unchanged.
pub(crate) fn working_tree(root: &Path, store: &Store, snapshot: &Snapshot, exempt: &BTreeSet<String>) -> Tree {
    // The tools make an ignored lock file when they first run, so a fresh clone has none.
    let is_not_made = |path: &str| {
        ["lock", "sum"].contains(&kinds::extension(path))
            && !root.join(path).exists()
            && store.is_withheld(path).unwrap_or(false)
    };
    let is_unread = |path: &str| exempt.contains(path) || snapshot.products.contains(path) || is_not_made(path);
    let (unread, recorded): (Vec<_>, Vec<_>) = store.files().iter().partition(|file| is_unread(&file.path));
    let mut files = Vec::from_iter(unread.iter().filter_map(|file| Some((file.path.clone(), file.digest?))));
    let mut other_modes = Vec::new();

    let queries = recorded.iter().map(|file| Query { path: &file.path, recorded: file.digest, needs_receipt: false });
    for (was, found) in recorded.iter().zip(survey(root, &Vec::from_iter(queries), &snapshot.blobs)) {
        let Some(Surveyed { file, .. }) = found else { continue };
        files.push((was.path.clone(), file.digest));
        if was.digest.is_some() && file.executable != snapshot.executable.contains(&was.path) {
            other_modes.push(was.path.clone());
        }
    }
    other_modes.sort();

    let known: HashSet<&str> = store.files().iter().map(|file| &*file.path).collect();
    let is_new =
        |path: &String| !known.contains(&**path) && !exempt.contains(path) && !snapshot.products.contains(path);
    let new = Vec::from_iter(snapshot.watched.files(root, &HashSet::new()).into_iter().filter(is_new));
    files.par_extend(new.into_par_iter().filter(|path| !is_store(&root.join(path))).filter_map(|path| {
        let found = DiskFile::read(&root.join(&path))?;
        (!found.bytes.as_deref().is_some_and(kinds::is_compiled)).then_some((path, found.digest))
    }));
    Tree::new(root, files, other_modes)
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
