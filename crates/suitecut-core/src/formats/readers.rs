//! Reading single files, as `collect` does.

use std::path::{Path, PathBuf};

use super::llvm_raw::Mappings;

use super::context::Context;
use super::format::{Format, Reader};
use super::gcda;
use super::sink::Sink;
use crate::model::{Catalogue, Doubt, FileId, Recorder};
use crate::paths::Paths;
use crate::progress::Progress;
use crate::{Error, InFile, Result};

/// Reads coverage files from any number of threads. It remembers resolved paths and parsed .gcno files.
pub struct Readers<'a> {
    pub(super) context: Context<'a>,
    pub(super) objects: gcda::Objects,
    mappings: Mappings,
}

impl<'a> Readers<'a> {
    pub fn new(paths: &'a Paths, catalogue: &'a Catalogue, progress: &'a dyn Progress) -> Self {
        Self {
            context: Context::new(paths, catalogue, progress),
            objects: gcda::Objects::default(),
            mappings: Mappings::default(),
        }
    }

    /// Names the gcov to run on .gcda files of an unknown version, in place of `$GCOV`, `gcov-N` and `gcov`.
    pub fn with_gcov(mut self, gcov: Option<String>) -> Self {
        self.objects.gcov = gcov;
        self
    }

    /// Adds all the coverage in a file to `recorder`, whatever tests the file names.
    pub fn read(&self, format: &Format, path: &Path, recorder: &mut Recorder<'_>) -> Result<Vec<Doubt>> {
        let Reader::Coverage(read) = format.reader else {
            return Err(Error::new(format!("a {} file is not the coverage of one test", format.name)).in_file(path));
        };
        let mut sink = Sink::of_one_test(&self.context, recorder, path);
        read(path, &mut sink).in_file(path)?;
        Ok(sink.into_doubts())
    }

    /// Adds the counters of one object to `recorder`.
    pub fn gcda(&self, gcda: &Path, gcno: &Path, recorder: &mut Recorder<'_>) -> Result<Vec<Doubt>> {
        let mut sink = Sink::of_one_test(&self.context, recorder, gcda);
        gcda::read_with_notes(gcda, gcno, &self.objects, &mut sink).in_file(gcda)?;
        Ok(sink.into_doubts())
    }

    /// Adds the raw profiles that these programs wrote. `None`, with nothing added, if only LLVM's tools can read them.
    pub(crate) fn raw_profiles(
        &self,
        profiles: &[PathBuf],
        programs: &[&Path],
        recorder: &mut Recorder<'_>,
    ) -> Option<Vec<Doubt>> {
        let mut sink = Sink::of_one_test(&self.context, recorder, profiles.first()?);
        self.mappings.read(profiles, programs, &mut sink).then(|| sink.into_doubts())
    }

    /// Lists the points of an object in the catalogue, whether or not a test runs it, and returns its functions.
    pub fn gcno(&self, gcno: &Path) -> Result<Vec<(FileId, String)>> {
        gcda::functions(gcno, &self.objects, &self.context).in_file(gcno)
    }

    /// The file that a tool means by `written`, or `None` if it is not measured.
    pub fn file(&self, written: &str, working_folder: Option<&str>) -> Option<FileId> {
        self.context.file(written, working_folder)
    }
}
