//! The state that all readers of one run share.

use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use hashbrown::{HashMap, HashSet};

use super::builds::{Builds, Landmark};
use super::modules::Modules;
use crate::locking::lock;
use crate::model::{Catalogue, FileId};
use crate::paths::{self, Paths};
use crate::progress::Progress;
use crate::{Error, Result};

/// What the files so far have shown, on any thread: resolved paths, builds, and the warnings that were given.
pub(super) struct Context<'a> {
    pub(super) paths: &'a Paths,
    pub(super) catalogue: &'a Catalogue,
    pub(super) progress: &'a dyn Progress,
    builds: Builds,
    modules: OnceLock<Modules>,
    /// By relative path as written.
    sources: Mutex<HashMap<String, Source>>,
    /// By working folder, then by path as written.
    files: Mutex<HashMap<String, HashMap<String, Option<FileId>>>>,
    /// The sources that the coverage files themselves hold.
    quoted_sources: Mutex<HashMap<FileId, Vec<u8>>>,
    warned: Mutex<HashSet<&'static str>>,
}

/// What a path without a working folder stands for.
#[derive(Clone)]
pub(super) enum Source {
    /// The same in every report: a file, or `None` if it is not measured.
    Fixed(Option<FileId>),
    /// A file below one of these folders of the project.
    Below(Arc<[PathBuf]>),
}

impl<'a> Context<'a> {
    pub(super) fn new(paths: &'a Paths, catalogue: &'a Catalogue, progress: &'a dyn Progress) -> Self {
        Self {
            paths,
            catalogue,
            progress,
            builds: Builds::default(),
            modules: OnceLock::new(),
            sources: Mutex::default(),
            files: Mutex::default(),
            quoted_sources: Mutex::default(),
            warned: Mutex::default(),
        }
    }

    /// The file that a tool means by `written`, or `None` if it is not measured.
    pub(super) fn file(&self, written: &str, working_folder: Option<&str>) -> Option<FileId> {
        let mut files = lock(&self.files);
        let known = files.entry_ref(working_folder.unwrap_or_default()).or_default();
        let resolve = || self.paths.resolve(written, working_folder).map(|path| self.catalogue.file(&path));
        *known.entry_ref(written).or_insert_with(resolve)
    }

    pub(super) fn modules(&self) -> &Modules {
        self.modules.get_or_init(|| Modules::of(self.paths.root()))
    }

    pub(super) fn source(&self, written: &str) -> Source {
        let find = || {
            let is_open = !paths::is_absolute(written) && !self.paths.is_mapped(written);
            let holders = if is_open { self.modules().holders(&paths::portable(written)) } else { Vec::new() };
            match holders.iter().all(|holder| holder.as_os_str().is_empty()) {
                true => Source::Fixed(self.file(written, None)),
                false => Source::Below(holders.into()),
            }
        };
        lock(&self.sources).entry_ref(written).or_insert_with(find).clone()
    }

    /// Warns of `problem` at the first input that has it, and not again.
    pub(super) fn warn_once(&self, input: &Path, problem: &'static str) {
        if lock(&self.warned).insert(problem) {
            self.progress.warn(&format!("{}: {problem}", input.display()));
        }
    }

    pub(super) fn landmark(&self, subject: impl Hash, value: impl Hash) -> Landmark {
        self.builds.landmark(subject, value)
    }

    /// Fails if an earlier input gave `file` other landmarks than `input` does.
    pub(super) fn check_build(&self, file: FileId, landmarks: &[Landmark], input: &Path) -> Result<()> {
        let Some(other) = self.builds.contradicted(file, landmarks, input) else { return Ok(()) };
        let mut inputs: [PathBuf; 2] = [other, input.to_owned()];
        inputs.sort();
        let source = &self.catalogue.paths()[file.index()];
        let cause = format!(
            "two builds are mixed: this file and {} describe different versions of {source}",
            inputs[0].display()
        );
        Err(Error::new(cause).in_file(&inputs[1]).cure(
            "Record every test on one build, and check that neither file is truncated. If these are two sources with \
             one name, or one source compiled in two ways, leave it out with --exclude.",
        ))
    }

    pub(super) fn quote_source(&self, file: FileId, text: Vec<u8>) {
        lock(&self.quoted_sources).entry(file).or_insert(text);
    }

    pub(super) fn take_quoted_sources(&self) -> HashMap<FileId, Vec<u8>> {
        std::mem::take(&mut lock(&self.quoted_sources))
    }

    /// Whether the inputs name source files, of which none is measured.
    pub(super) fn left_out_every_file(&self) -> bool {
        let files = lock(&self.files);
        !files.is_empty() && files.values().flat_map(HashMap::values).all(Option::is_none)
    }
}
