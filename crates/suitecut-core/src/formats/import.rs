//! Reads any mix of inputs into a store: coverage first, then what only adds to tests that may already exist.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::format::{Format, Reader};
use super::input_files::{InputFile, InputFiles};
use super::layout::{Layout, Unit};
use super::readers::Readers;
use super::sink::Sink;
use super::test_index::TestIndex;
use super::{coverage_py, gcda, junit, matrix, table, workers};
use crate::config::Project;
use crate::model::{Criterion, Kind, Observation, Recorder};
use crate::paths::{Paths, SourcesConfig};
use crate::progress::Progress;
use crate::store::facts::MeasuredAt;
use crate::store::snapshot::{Measured, snapshot};
use crate::store::{Copier, Store, StoreWriter};
use crate::syntax::Languages;
use crate::{Error, InFile, Result};

#[derive(Clone)]
pub struct ImportOptions {
    pub root: PathBuf,
    pub sources: SourcesConfig,
    /// Overrides recognition by content.
    pub format: Option<String>,
    /// Set to keep the project's files too, and the text of those in these languages, as `select` needs them.
    pub snapshot: Option<&'static Languages>,
}

impl ImportOptions {
    pub fn new(project: &Project) -> Self {
        Self { root: project.root.clone(), sources: project.config.sources.clone(), format: None, snapshot: None }
    }
}

/// Reads files and folders in any of the formats into `writer`, on all cores.
pub fn import(
    inputs: &[PathBuf],
    options: &ImportOptions,
    writer: &StoreWriter,
    progress: &dyn Progress,
) -> Result<()> {
    let input_files = InputFiles::of(inputs, options.format.as_deref().map(Format::named).transpose()?)?;
    let layout = Layout::of(&input_files, &options.root)?;
    let paths = Paths::new(&options.root, &options.sources)?;
    let mut readers = Readers::new(&paths, writer.catalogue(), progress);
    readers.objects.index = gcda::NotesIndex::new(input_files.notes.clone());
    let import = Import { input_files: &input_files, layout: &layout, readers: &readers, writer, progress };

    import.copy_store()?;
    import.read_units("Reading coverage", &layout.coverage, false)?;
    import
        .files(|reader| matches!(reader, Reader::Matrix))
        .try_for_each(|it| matrix::read(&it.path, writer, progress))?;
    if !layout.calls.is_empty() {
        let has_functions = writer.tests().iter().any(|test| test.has(Criterion::Function));
        import.read_units("Reading calls", &layout.calls, !has_functions)?;
    }
    import.add_what_is_missing()?;
    import.read_results_and_tables()?;
    import.refuse_nothing(inputs)?;

    paths.settle(writer.catalogue());
    // A store among the inputs brings the files that it was measured on.
    if let Some(languages) = options.snapshot
        && input_files.stores.is_empty()
    {
        import.snapshot(&options.root, languages)?;
    }
    // Last, since the text that a tool quoted is what it measured, whatever lies on disk now.
    let files = writer.catalogue().paths();
    readers
        .context
        .take_quoted_sources()
        .iter()
        .try_for_each(|(file, text)| writer.add_source(&files[file.index()], text))
}

struct Import<'a> {
    input_files: &'a InputFiles<'a>,
    layout: &'a Layout<'a>,
    readers: &'a Readers<'a>,
    writer: &'a StoreWriter,
    progress: &'a dyn Progress,
}

impl Import<'_> {
    fn files(&self, wanted: fn(Reader) -> bool) -> impl Iterator<Item = &InputFile<'_>> {
        self.input_files.files.iter().filter(move |found| wanted(found.format.reader))
    }

    fn copy_store(&self) -> Result<()> {
        let store = match self.input_files.stores[..] {
            [] => return Ok(()),
            [path] => Store::open(path)?,
            [_, second, ..] => {
                let error = Error::new("only one of the inputs can be a store").in_file(second);
                return Err(error.cure("Give one store. Shards are joined by `suitecut merge`, and versions compared by `suitecut affected`."));
            }
        };
        Copier::new(&store, self.writer)?.copy_all(self.progress, |_, _| {})
    }

    fn read_units(&self, phase: &str, units: &[Unit<'_>], functions_from_calls: bool) -> Result<()> {
        self.progress.start(phase, Some(units.len() as u64));
        let start = || Recorder::new(self.writer.catalogue());
        workers::share(units.iter(), self.progress, start, |recorder, unit| {
            let mut sink = Sink::of_named_tests(&self.readers.context, recorder, unit.folder);
            sink.functions_from_calls = functions_from_calls;
            let first = self.read_files(unit, &mut sink)?;
            self.add_tests(unit, first.format, sink).in_file(&first.path)?;
            self.progress.advance(1);
            Ok(())
        })
    }

    /// Returns the first file that was read.
    fn read_files<'u>(&self, unit: &Unit<'u>, sink: &mut Sink<'u, '_>) -> Result<&'u InputFile<'u>> {
        let mut files = unit.files.as_slice();
        // Counters that were left beside gcov's output need not have their notes.
        let counters = files.iter().take_while(|found| *found.format == gcda::FORMAT).count();
        if counters < files.len()
            && !files[..counters]
                .iter()
                .all(|it| gcda::has_notes(&it.path, &self.readers.objects, &self.readers.context))
        {
            files = &files[counters..];
        }
        for of_one_format in files.chunk_by(|a, b| a.format == b.format) {
            sink.close_files();
            for found in of_one_format {
                sink.input = &found.path;
                sink.switch_test("");
                match found.format.reader {
                    Reader::Coverage(read) | Reader::Calls(read) => read(&found.path, sink).in_file(&found.path)?,
                    Reader::Counters => gcda::read(&found.path, &self.readers.objects, sink).in_file(&found.path)?,
                    Reader::Matrix | Reader::Results | Reader::Table => {}
                }
                sink.refuse_crowded_line().in_file(&found.path)?;
            }
        }
        Ok(files[0])
    }

    fn add_tests(&self, unit: &Unit<'_>, format: &Format, sink: Sink<'_, '_>) -> Result<()> {
        let is_merged = sink.merged || !unit.is_deliberate;
        let mut tests = sink.into_tests(unit.label).peekable();
        let unnamed = tests.next_if(|test| test.name.is_empty());
        if tests.peek().is_none() {
            self.doubt_lone_test(unit, format, is_merged)?;
            return self.writer.add(Observation { name: unit.name.clone(), ..unnamed.unwrap_or_default() });
        }
        if let Some(outside) = unnamed {
            let points = |kind| outside.profile[kind].iter().flat_map(|hits| &hits.points);
            if coverage_py::has_contexts(format) {
                for kind in Kind::ALL {
                    points(kind).for_each(|id| self.writer.catalogue().mark_shared(kind, id));
                }
            } else if Kind::ALL.into_iter().any(|kind| points(kind).next().is_some()) {
                self.writer.add(Observation { name: unit.name.clone(), ..outside })?;
            }
        }
        tests.try_for_each(|test| self.writer.add(test))
    }

    /// One report that names no test is most likely that of a whole suite.
    fn doubt_lone_test(&self, unit: &Unit<'_>, format: &Format, is_merged: bool) -> Result<()> {
        if self.layout.coverage.len() > 1 || matches!(format.reader, Reader::Calls(_)) {
            return Ok(());
        }
        if is_merged || coverage_py::has_contexts(format) {
            return Err(Error::new(
                "this is merged coverage with no per-test data: it does not tell which test ran what",
            )
            .cure(format!("Record it per test. {}", format.per_test)));
        }
        self.progress.warn(&format!(
            "the input is one test, `{}`. If it is the merged coverage of a suite, record it per test. {}",
            unit.name, format.per_test
        ));
        Ok(())
    }

    /// Keeps the tests that left no coverage, and names the files that may have been meant for tests.
    fn add_what_is_missing(&self) -> Result<()> {
        let empty = self.layout.empty_tests(self.input_files);
        if let Some(first) = empty.first() {
            let count = empty.len();
            self.progress.warn(&format!(
                "test folders without coverage: {count}, such as `{first}`. Their tests are kept and not judged."
            ));
        }
        if let Some(name) = &self.layout.renamed {
            self.progress.warn(&format!(
                "files in several folders have one name, so their tests are named with their folders, as `{name}` is. \
                 If a folder is one test, merge its files into one."
            ));
        }
        if let Some(first) = self.input_files.suspects.first() {
            let count = self.input_files.suspects.len();
            let first = first.display();
            self.progress.warn(&format!(
                "files in no known format beside those of tests: {count}, such as {first}. They were passed over."
            ));
        }
        empty.into_iter().try_for_each(|name| self.writer.add(Observation::named(name)))
    }

    fn read_results_and_tables(&self) -> Result<()> {
        if self.files(|reader| matches!(reader, Reader::Results | Reader::Table)).next().is_none() {
            return Ok(());
        }
        self.progress.start("Reading results and tables", None);
        let mut test_index = TestIndex::new(self.writer, self.progress);
        for InputFile { path, .. } in self.files(|reader| matches!(reader, Reader::Table)) {
            table::read(path, &mut test_index).in_file(path)?;
        }
        let mut reports = junit::Reports::default();
        for found in self.files(|reader| matches!(reader, Reader::Results)) {
            self.progress.check()?;
            reports.read(&found.path, self.layout.owner_of_report(found))?;
        }
        reports.join(&mut test_index);
        test_index.finish()
    }

    fn snapshot(&self, root: &Path, languages: &Languages) -> Result<()> {
        self.progress.start("Keeping the sources", None);
        // The files of one test are written together.
        let coverage = self.layout.coverage.iter().filter_map(|unit| unit.files.first());
        let oldest = coverage.filter_map(|found| found.path.metadata().ok()?.modified().ok()).min();
        let measured = MeasuredAt::at(oldest.unwrap_or_else(SystemTime::now));
        self.writer.set_fact(&measured.in_checkout(root))?;
        let newer = snapshot(root, self.writer, Measured::Earlier(oldest), languages)?;
        if let Some(first) = newer.first() {
            self.progress.warn(&format!(
                "sources that were saved after the coverage: {}, such as {first}. `select` counts them as changed.",
                newer.len()
            ));
        }
        Ok(())
    }

    fn refuse_nothing(&self, inputs: &[PathBuf]) -> Result<()> {
        let first = self.input_files.files.first();
        let input = first.map(|found| &found.path).or(inputs.first()).map_or(Path::new("."), PathBuf::as_path);
        if self.writer.test_count() == 0 {
            let error = Error::new("the input names no test").in_file(input);
            return Err(error.cure(first.map_or("Give another input.", |found| found.format.per_test)));
        }
        if self.readers.context.left_out_every_file() {
            return Err(Error::new("every source file in the coverage was left out")
                .in_file(input)
                .cure("Check --include, --exclude and [sources] in suitecut.toml against the paths in the file."));
        }
        Ok(())
    }
}
