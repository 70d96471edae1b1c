//! The arguments that many commands share: where the coverage comes from, the criteria, and where a list goes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use suitecut_core::config::{CONFIG_FILE, Project};
use suitecut_core::ecosystem::kind_of;
use suitecut_core::formats::{self, ImportOptions};
use suitecut_core::matrix::{Matrix, choose_criteria};
use suitecut_core::model::{Criteria, Criterion};
use suitecut_core::progress::Progress;
use suitecut_core::store::{Store, StoreWriter, is_store};
use suitecut_core::{InFile, text};

use crate::console::Console;
use crate::words::{counted, quoted};

/// The project that the current folder belongs to.
pub(crate) fn project() -> Result<Project> {
    checked(Project::find(Path::new("."))?)
}

/// Refuses a project whose table [runner] has a mistake, whether or not this command runs tests.
pub(crate) fn checked(project: Project) -> Result<Project> {
    for runner in project.suites().iter().flat_map(|suite| &suite.runner) {
        kind_of(runner).in_file(project.root.join(CONFIG_FILE))?;
    }
    Ok(project)
}

/// Opens the project's default store.
pub(crate) fn default_store(project: &Project) -> Result<Store> {
    let path = project.default_store();
    if !path.exists() {
        bail!(
            "there is no store at {}\nMeasure the tests with `suitecut collect`, or name a store or coverage files.",
            path.display()
        );
    }
    Ok(Store::open(&path)?)
}

/// How coverage files are read.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Reading coverage files")]
pub(crate) struct ReadArgs {
    /// The files' format, in the place of recognition by content
    #[arg(long, value_name = "NAME")]
    format: Option<String>,
    /// Read only source files that match
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,
    /// Leave out source files that match
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Paths recorded under FROM, on another machine, lie under TO here
    #[arg(long, value_name = "FROM=TO", value_parser = mapping)]
    map: Vec<(String, String)>,
}

fn mapping(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(from, to)| (from.into(), to.into())).ok_or("write it as /recorded/folder=local/folder")
}

impl ReadArgs {
    /// The config's settings, with these flags added.
    pub(crate) fn options(&self, project: &Project) -> ImportOptions {
        let mut options = ImportOptions::new(project);
        options.format.clone_from(&self.format);
        options.sources.include.extend_from_slice(&self.include);
        options.sources.exclude.extend_from_slice(&self.exclude);
        options.sources.map.extend(self.map.iter().cloned());
        options
    }

    /// Opens one store, or reads anything else into a temporary one. No input means the default store.
    pub(crate) fn open(&self, inputs: &[PathBuf], console: &Console) -> Result<Store> {
        let store = self.open_whole_or_shard(inputs, console)?;
        store.require_whole()?;
        Ok(store)
    }

    pub(crate) fn open_whole_or_shard(&self, inputs: &[PathBuf], console: &Console) -> Result<Store> {
        console.start("Reading", None);
        match inputs {
            [] => self.unfiltered(default_store(&project()?)?),
            [path] if is_store(path) => self.unfiltered(Store::open(path)?),
            _ => {
                let writer = StoreWriter::temporary()?;
                formats::import(inputs, &self.options(&project()?), &writer, console)?;
                Ok(writer.finish()?)
            }
        }
    }

    fn unfiltered(&self, store: Store) -> Result<Store> {
        if !(self.include.is_empty() && self.exclude.is_empty() && self.map.is_empty()) {
            bail!(
                "{}: --include, --exclude and --map apply to coverage files, and this is a store\n\
                 Give them to `suitecut collect` or `suitecut import` when you make the store.",
                store.path().display()
            );
        }
        Ok(store)
    }
}

/// The `INPUT` of an analysis. Flatten it last: it opens a heading of its own in the help.
#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct InputArgs {
    /// A store, or coverage files and folders [default: .suitecut/suite.db]
    #[arg(value_name = "INPUT")]
    pub(crate) inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) read: ReadArgs,
}

impl InputArgs {
    pub(crate) fn open(&self, console: &Console) -> Result<Store> {
        self.read.open(&self.inputs, console)
    }

    /// `suitecut COMMAND` on the same input, for a hint. `command` may end in flags.
    pub(crate) fn again(&self, command: &str) -> String {
        let (name, flags) = command.split_once(' ').unwrap_or((command, ""));
        let inputs = match self.inputs.len() {
            ..=3 => self.inputs.iter().map(|path| format!(" {}", quoted(&path.to_string_lossy()))).collect(),
            _ => " INPUT...".to_owned(),
        };
        format!("suitecut {name}{inputs} {flags}").trim_end().to_owned()
    }
}

#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct ByArgs {
    /// The criteria to judge by, from function, calls, line, branch, requirement and mutant
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub(crate) by: Vec<Criterion>,
}

impl ByArgs {
    pub(crate) fn criteria(&self, store: &Store, default: Criteria) -> Result<Criteria> {
        Ok(choose_criteria(store, &self.by, default)?)
    }

    /// The matrix of the judged tests.
    pub(crate) fn matrix(&self, store: &Store, default: Criteria, console: &Console) -> Result<Matrix> {
        console.start("Building the matrix", None);
        let criteria = self.criteria(store, default)?;
        if criteria.contains(Criterion::Mutant) {
            warn_of_unknown_kills(store, console)?;
        }
        Ok(Matrix::load(store, criteria)?)
    }
}

fn warn_of_unknown_kills(store: &Store, console: &Console) -> Result<()> {
    let untried = store.tests().iter().filter(|test| !test.has(Criterion::Mutant)).count();
    // `mutate` cannot help a store that was imported.
    if untried > 0 && !store.settings()?.is_empty() {
        console.warn(&format!(
            "since the last change, the kills of {} are unknown, and count as none. Run `suitecut mutate --changed`.",
            counted(untried, "test")
        ));
    }
    Ok(())
}

#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct ListOutArgs {
    /// Write the list of tests to a file, one name a line
    #[arg(long, value_name = "FILE")]
    pub(crate) list_out: Option<PathBuf>,
}

impl ListOutArgs {
    pub(crate) fn write<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let Some(path) = &self.list_out else { return Ok(()) };
        refuse_store(path)?;
        Ok(text::write_list(path, names)?)
    }
}

/// Guards a store against an output path given by mistake.
pub(crate) fn refuse_store(output: &Path) -> Result<()> {
    if is_store(output) {
        bail!("{}: this is a store, and it was not overwritten\nChoose another name for the output.", output.display());
    }
    Ok(())
}

/// Guards each command's input files against its own outputs. A store has guards of its own.
pub(crate) fn refuse_to_overwrite(arguments: &clap::ArgMatches) -> Result<()> {
    let Some((_, arguments)) = arguments.subcommand() else { return Ok(()) };
    let files = |id| {
        let given = arguments.try_get_many::<PathBuf>(id).ok().flatten();
        given.into_iter().flatten().filter(|path| path.is_file()).filter_map(|path| path.canonicalize().ok())
    };
    let inputs: Vec<PathBuf> = ["inputs", "diff", "tests", "junit"].into_iter().flat_map(files).collect();
    let mut outputs = ["list_out", "output", "certificate", "markdown"].into_iter().flat_map(files);
    match outputs.find(|output| !is_store(output) && inputs.contains(output)) {
        Some(path) => bail!("{}: this is also an input\nChoose another name for the output.", path.display()),
        None => Ok(()),
    }
}

/// The `not_judged` key of the JSON output: name to reason.
pub(crate) fn not_judged(matrix: &Matrix) -> BTreeMap<&str, &str> {
    matrix.not_judged().iter().map(|test| (matrix.name(test.test), &*test.reason)).collect()
}
