//! Finds the files under the inputs, and the format of each.

use std::path::{Path, PathBuf};

use hashbrown::HashMap;
use rayon::prelude::*;

use super::file_head::FileHead;
use super::format::{Format, Reader};
use super::known::FORMATS;
use super::walk::{walk, walk_error};
use super::{gcda, input, lcov, simplecov, table};
use crate::store::is_store;
use crate::{Error, InFile, Result};

/// A file with one of these that does not look like its format is damaged, not unrelated.
const OWN_EXTENSIONS: [&str; 4] = ["info", "lcov", "export", "coverprofile"];

/// What tools leave beside their reports, and what would pass for a test or a table.
const BY_PRODUCTS: [&str; 7] = [
    "_baseline_report.dat",
    "_coverage_report.dat",
    ".last_run.json",
    "coverage-summary.json",
    "jacoco.csv",
    "failsafe-summary.xml",
    "testng-results.xml",
];

pub(super) struct InputFile<'a> {
    pub(super) path: PathBuf,
    /// The input that it lies under, or the folder of a file that is an input itself.
    pub(super) root: &'a Path,
    pub(super) format: &'static Format,
    /// One of several files that a tool wrote for one run.
    pub(super) is_part: bool,
    /// The name that the file gives its first test, where its first bytes tell.
    pub(super) label: Option<String>,
}

impl<'a> InputFile<'a> {
    /// For a file whose first bytes do not tell its format.
    fn assumed(path: &Path, root: &'a Path, format: &'static Format) -> Self {
        Self { path: path.to_owned(), root, format, is_part: false, label: None }
    }
}

#[derive(Default)]
pub(super) struct InputFiles<'a> {
    pub(super) files: Vec<InputFile<'a>>,
    pub(super) stores: Vec<&'a Path>,
    /// The .gcno files.
    pub(super) notes: Vec<PathBuf>,
    /// Bazel's lists of sources without hits, which it also writes for targets that are no tests.
    pub(super) baselines: Vec<PathBuf>,
    /// The files in no known format.
    pub(super) unrecognised: Vec<PathBuf>,
    /// The folders below the inputs.
    pub(super) folders: Vec<PathBuf>,
    /// Unrecognised files that are named like the tests' files beside them.
    pub(super) suspects: Vec<PathBuf>,
}

/// With a `chosen` format, other coverage formats are not considered.
fn recognise<'a>(path: &Path, root: &'a Path, chosen: Option<&'static Format>) -> Result<Option<InputFile<'a>>> {
    // A suite has so many .gcda files that opening each twice would show.
    let head = if gcda::is_named_as_counters(path) { Vec::new() } else { input::head(path).in_file(path)? };
    let file = FileHead::new(path, &head);
    let others =
        FORMATS.into_iter().filter(|it| chosen.is_none() || matches!(it.reader, Reader::Results | Reader::Table));
    let format = chosen.into_iter().chain(others).find(|format| (format.recognises)(&file));
    let label = lcov::first_test(&file).or_else(|| simplecov::first_command(&head));
    Ok(format.map(|format| InputFile {
        path: path.to_owned(),
        root,
        format,
        is_part: format.parts.as_ref().is_some_and(|parts| (parts.is_part)(&file)),
        label: label.map(|label| String::from_utf8_lossy(label).trim().to_owned()).filter(|label| !label.is_empty()),
    }))
}

impl<'a> InputFiles<'a> {
    pub(super) fn of(inputs: &'a [PathBuf], chosen: Option<&'static Format>) -> Result<Self> {
        let mut input_files = Self::default();
        for input in inputs {
            let metadata = input.metadata().in_file(input)?;
            if metadata.is_dir() {
                input_files.add_folder(input, chosen)?;
            } else if metadata.is_file() {
                input_files.add_file(input, chosen)?;
            } else {
                return Err(Error::new("this is not a regular file").in_file(input).cure("Write the data to a file."));
            }
        }
        if input_files.files.is_empty() && input_files.stores.is_empty() {
            return Err(input_files.nothing_found(inputs.first().map_or(Path::new("."), PathBuf::as_path)));
        }
        input_files.examine_unrecognised()?;
        Ok(input_files)
    }

    fn add_file(&mut self, path: &'a Path, chosen: Option<&'static Format>) -> Result<()> {
        if is_store(path) {
            self.stores.push(path);
        } else if gcda::is_named_as_notes(path) {
            self.notes.push(path.to_owned());
        } else {
            let by_name = || table::is_named_as_table(path).then_some(&table::FORMAT);
            let root = path.parent().unwrap_or(path);
            let assumed = || chosen.or_else(by_name).map(|format| InputFile::assumed(path, root, format));
            self.files.push(recognise(path, root, chosen)?.or_else(assumed).ok_or_else(|| unknown(path))?);
        }
        Ok(())
    }

    fn add_folder(&mut self, root: &'a Path, chosen: Option<&'static Format>) -> Result<()> {
        let mut paths = Vec::new();
        for entry in walk(root) {
            let entry = entry.map_err(walk_error)?;
            match entry.file_type() {
                kind if kind.is_dir() => self.folders.push(entry.into_path()),
                _ if gcda::is_named_as_notes(entry.path()) => self.notes.push(entry.into_path()),
                _ if entry.file_name() == "baseline_coverage.dat" => self.baselines.push(entry.into_path()),
                _ if BY_PRODUCTS.iter().any(|name| entry.file_name() == *name) => {}
                kind if kind.is_file() => paths.push(entry.into_path()),
                _ => {}
            }
        }
        let formats: Vec<_> = paths.par_iter().map(|path| recognise(path, root, chosen)).collect();
        let formats = formats.into_iter().collect::<Result<Vec<_>>>()?;
        let assumed = chosen.filter(|&chosen| !formats.iter().flatten().any(|it| it.format == chosen));
        let known = self.files.len();
        for (path, found) in paths.into_iter().zip(formats) {
            match found.or_else(|| Some(InputFile::assumed(&path, root, assumed?))) {
                Some(found) => self.files.push(found),
                None => self.unrecognised.push(path),
            }
        }
        // An empty folder among others is a test that wrote nothing, or a build folder given for its notes.
        if self.files.len() == known {
            self.folders.push(root.to_owned());
        }
        Ok(())
    }

    /// A test whose file is passed over would vanish from every list, so such a file is never passed over in silence.
    fn examine_unrecognised(&mut self) -> Result<()> {
        let kind = |path: &Path| (path.parent().map(Path::to_owned), FileHead::of_name(path).extension().to_owned());
        if self.unrecognised.is_empty() {
            return Ok(());
        }
        let per_test = |found: &&InputFile<'_>| found.format.reader.is_per_test();
        let mut names = HashMap::new();
        let mut kinds = HashMap::new();
        for found in self.files.iter().filter(per_test) {
            names.insert(found.path.file_name(), found.format);
            kinds.insert(kind(&found.path), found.format);
        }
        for path in &self.unrecognised {
            let kind = kind(path);
            let Some(format) = kinds.get(&kind).or(names.get(&path.file_name())) else { continue };
            if OWN_EXTENSIONS.contains(&kind.1.as_str()) || input::head(path).in_file(path)?.trim_ascii().is_empty() {
                return Err(input::cut_short(&format!(
                    "it is empty, or not {} like the files of the other tests",
                    format.name
                ))
                .in_file(path));
            }
            self.suspects.push(path.clone());
        }
        Ok(())
    }

    fn nothing_found(&self, input: &Path) -> Error {
        if let Some(notes) = self.notes.first() {
            return Error::new("there are .gcno files but no .gcda: no test has run on this build")
                .in_file(notes)
                .cure(gcda::FORMAT.per_test);
        }
        let convertible =
            |path: &&PathBuf| input::head(path).is_ok_and(|head| FileHead::new(path, &head).conversion().is_some());
        match (self.unrecognised.iter().find(convertible), self.unrecognised.as_slice()) {
            (Some(path), _) | (_, [path]) => unknown(path),
            (None, []) => {
                Error::new("the folder is empty: it has no coverage files").in_file(input).cure(how_to_record())
            }
            (None, [first, ..]) => {
                let count = self.unrecognised.len();
                let first = first.display();
                Error::new(format!("none of its {count} files, such as {first}, is coverage in a known format"))
                    .in_file(input)
                    .cure(how_to_record())
            }
        }
    }
}

fn unknown(path: &Path) -> Error {
    let head = input::head(path).unwrap_or_default();
    let error = match FileHead::new(path, &head).conversion() {
        Some(conversion) => Error::new("this format cannot be read as it is").cure(conversion),
        None if head.is_empty() => Error::new("the file is empty"),
        None => Error::new("this is in no known format"),
    };
    error.in_file(path).cure(how_to_record())
}

fn how_to_record() -> String {
    format!(
        "Record coverage per test: build with coverage (for C and C++, --coverage) and run `suitecut init` and \
         `suitecut collect`, or write one file or folder for each test. The formats, for --format, are: {}.",
        Format::names()
    )
}
