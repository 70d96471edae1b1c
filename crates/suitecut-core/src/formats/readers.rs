//! The state that all readers of one run share, and their entry points for `collect`.

use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use hashbrown::{HashMap, HashSet};

use super::builds::{Builds, Landmark};
use super::sink::Sink;
use super::{Format, Reader, gcda};
use crate::model::{Catalogue, Doubt, FileId, Recorder};
use crate::paths::Paths;
use crate::progress::Progress;
use crate::{Error, InFile, Result};

/// Reads coverage files from any number of threads. It remembers resolved paths and parsed .gcno files.
pub struct Readers<'a> {
    pub(super) paths: &'a Paths,
    pub(super) catalogue: &'a Catalogue,
    pub(super) progress: &'a dyn Progress,
    /// The command for .gcda files of an unknown version.
    pub(super) gcov: Option<String>,
    pub(super) objects: gcda::Objects,
    builds: Builds,
    /// By working folder, then by path as written.
    files: Mutex<HashMap<String, HashMap<String, Option<FileId>>>>,
    /// The sources that the coverage files themselves hold.
    quoted_sources: Mutex<HashMap<FileId, Vec<u8>>>,
    warned: Mutex<HashSet<&'static str>>,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Readers<'a> {
    pub fn new(paths: &'a Paths, catalogue: &'a Catalogue, progress: &'a dyn Progress) -> Self {
        let (gcov, objects, builds, files, quoted_sources, warned) = Default::default();
        Self { paths, catalogue, progress, gcov, objects, builds, files, quoted_sources, warned }
    }

    /// Names the gcov to run on .gcda files of an unknown version, in place of `$GCOV`, `gcov-N` and `gcov`.
    pub fn with_gcov(self, gcov: Option<String>) -> Self {
        Self { gcov, ..self }
    }

    /// Adds all the coverage in a file to `recorder`, whatever tests the file names.
    pub fn read(&self, format: &Format, path: &Path, recorder: &mut Recorder<'_>) -> Result<Vec<Doubt>> {
        let Reader::Coverage(read) = format.reader else {
            return Err(Error::new(format!("a {} file is not the coverage of one test", format.name)).in_file(path));
        };
        let mut sink = Sink::of_one_test(self, recorder, path);
        read(path, &mut sink).in_file(path)?;
        Ok(sink.into_doubts())
    }

    /// Adds the counters of one object to `recorder`.
    pub fn gcda(&self, gcda: &Path, gcno: &Path, recorder: &mut Recorder<'_>) -> Result<Vec<Doubt>> {
        let mut sink = Sink::of_one_test(self, recorder, gcda);
        gcda::read_with_notes(gcda, gcno, &mut sink).in_file(gcda)?;
        Ok(sink.into_doubts())
    }

    /// Lists the points of an object in the catalogue, whether or not a test runs it, and returns its functions.
    pub fn gcno(&self, gcno: &Path) -> Result<Vec<(FileId, String)>> {
        gcda::functions(gcno, self).in_file(gcno)
    }

    /// The file that a tool means by `written`, or `None` if it is not measured.
    pub fn file(&self, written: &str, working_folder: Option<&str>) -> Option<FileId> {
        let mut files = lock(&self.files);
        let known = files.entry_ref(working_folder.unwrap_or_default()).or_default();
        let resolve = || self.paths.resolve(written, working_folder).map(|path| self.catalogue.file(&path));
        *known.entry_ref(written).or_insert_with(resolve)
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
