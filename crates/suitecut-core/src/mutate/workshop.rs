//! suitecut's own copy of the project, in which the mutants are built and the tests run.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use super::bench::{Bench, RunnerBench};
use super::copy::{copy_project, replace};
use super::javascript::JavaScriptBench;
use super::pytest::PytestBench;
use super::schema::Schema;
use super::switchboard::{Switchboard, VARIABLE};
use crate::build::{Variant, Workspace};
use crate::config::{BuildConfig, Project, RunnerConfig, WORK_FOLDER};
use crate::model::TestCase;
use crate::process::{Printed, Scratch, with_variables, write_if_changed};
use crate::runner::{self, FileServer, Purpose, TestSuite};
use crate::source::packages;
use crate::store::Store;
use crate::store::facts::{RunnerSettings, Settings};
use crate::{Error, ErrorKind, InFile, Result};

/// The switches use `unsafe`, and trip lints that a project may deny.
const RUSTC_WRAPPER: &str = "#!/bin/sh\nexec \"$@\" --cap-lints allow\n";

const BYTECODE: &str = "bytecode";

pub(super) struct Workshop {
    root: PathBuf,
    folder: PathBuf,
    /// The project at the place of the copy.
    copy: Project,
    runner: RunnerConfig,
    /// Set for C and C++ that suitecut builds itself. That build makes a copy of its own.
    own_build: Option<(Project, Workspace)>,
    /// The files that have another text in the copy, and how many mutants they hold.
    replaced: Option<(BTreeSet<String>, usize)>,
    built: Option<(TestSuite, Vec<TestCase>)>,
    _outside: Option<Scratch>,
    _lock: File,
}

/// A build that failed, and all that it printed.
pub(super) struct Broken {
    pub(super) error: Error,
    pub(super) output: String,
}

impl Workshop {
    pub(super) fn open(project: &Project, store: &Store, build: Option<&str>, name: &str) -> Result<Self> {
        let settings = store.fact::<Settings>()?.ok_or_else(|| {
            Error::new("this store was imported or holds several suites, so no one runner can run its tests")
                .cure("Measure one suite with `suitecut collect`, from a config that has one table [runner].")
        })?;
        let folder = project.root.join(WORK_FOLDER).join(name);
        fs::create_dir_all(&folder).in_file(&folder)?;
        let lock = File::create(folder.join("lock")).in_file(&folder)?;
        if matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            return Err(Error::new("another suitecut is trying mutants here")
                .in_file(&folder)
                .cure("Wait until it ends."));
        }
        write_if_changed(&folder.join(".gitignore"), "*\n")?;
        let folder = folder.canonicalize().in_file(&folder)?;
        // Python would take the bytecode of an earlier text that has the same size and second.
        let bytecode = folder.join(BYTECODE);
        if bytecode.exists() {
            fs::remove_dir_all(&bytecode).in_file(&bytecode)?;
        }

        let runner = settings.runner.config();
        let outside = FileServer::serves(&runner).then(|| place_outside(&project.root)).transpose()?;
        let holder = outside.as_ref().map_or(&*folder, Scratch::path);
        let copy = Project { root: holder.join("source"), config: project.config.clone() };
        let own_build = if build.is_none() { own_build(project, &runner, name)? } else { None };
        let mut workshop = Self {
            root: project.root.clone(),
            folder,
            copy,
            runner,
            own_build,
            replaced: None,
            built: None,
            _outside: outside,
            _lock: lock,
        };
        if workshop.own_build.is_none() {
            workshop.aim_at_copy(project, &settings, build)?;
        }
        Ok(workshop)
    }

    /// Has the runner build and test the copy, also where its settings name the project's own folder.
    fn aim_at_copy(&mut self, project: &Project, settings: &Settings, build: Option<&str>) -> Result<()> {
        // Its Makefiles name the user's folders, wherever they are copied to.
        if project.root.join("CMakeCache.txt").exists() {
            return Err(Error::new("this project is built in its source folder, so a copy of it cannot be built")
                .cure("Remove CMakeCache.txt, and build in a folder of its own."));
        }
        let Self { runner, copy, folder, .. } = self;
        let configured = project.config.runner.as_ref().and_then(|runner| runner.text("build"));
        if let Some(command) = build.or(configured).or(runner.text("build")) {
            runner.set_text("build", moved(command, &project.root, &copy.root));
        } else if runner.kind() == "commands" {
            return Err(Error::new("nothing says how to build the programs that the tests run").cure(
                "Pass --build COMMAND, or set `build` under [runner] in suitecut.toml. It runs in a copy of the project.",
            ));
        }
        if let Some(tests) = settings.tests_file() {
            let listed = crate::text::read(&project.root.join(tests))?;
            let path = folder.join("tests.tsv");
            write_if_changed(&path, &moved(&listed, &project.root, &copy.root))?;
            runner.set_text("tests", path.to_string_lossy());
        }
        Ok(())
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Builds the project with these files in the place of its own, and lists its tests.
    pub(super) fn build(&mut self, schemas: &BTreeMap<String, Schema>) -> Result<Option<Broken>> {
        if self.own_build.is_none() {
            self.lay_out(schemas)?;
        }
        let built = with_variables(self.variables()?, || {
            let suite = match &self.own_build {
                Some((project, workspace)) => {
                    let mut suite = runner::open(&self.runner, project)?;
                    let overlay = schemas.iter().map(|(path, schema)| (path.clone(), Some(schema.text.clone())));
                    suite.variant = Variant { overlay: overlay.collect(), plain: true, ..Variant::default() };
                    suite.workspace = Some(workspace.clone());
                    // For any other purpose, the suite would take the user's build.
                    suite.build(Purpose::Measure).map(|()| suite)
                }
                None => {
                    let mut suite = runner::open(&self.runner, &self.copy)?;
                    suite.build(Purpose::Run).map(|()| suite)
                }
            };
            let mut suite = suite?;
            let tests = if self.has_server() { Vec::new() } else { suite.list()? };
            Ok((suite, tests))
        });
        match built {
            Ok(built) => self.built = Some(built),
            Err(error) if Error::kind(&error) == ErrorKind::Interrupted => return Err(error),
            Err(error) => return Ok(Some(Broken { output: self.printed(&error), error })),
        }
        Ok(None)
    }

    /// A test of the latest build, by its name in the store. A server looks for it by that name.
    pub(super) fn cases(&self) -> impl Fn(&str) -> Option<TestCase> {
        let listed = self.built.iter().flat_map(|(_, tests)| tests);
        let cases: BTreeMap<&str, &TestCase> = listed.map(|case| (case.name.as_str(), case)).collect();
        move |name| match self.has_server() {
            true => Some(TestCase { name: name.into(), ..TestCase::default() }),
            false => cases.get(name).map(|&case| case.clone()),
        }
    }

    pub(super) fn bench(&self, board: Switchboard) -> Result<Box<dyn Bench + '_>> {
        let variables = self.variables()?;
        if self.is_pytest() {
            let pytest = with_variables(variables, || runner::pytest_command(&self.copy.root, &self.runner));
            return Ok(Box::new(PytestBench::new(pytest.args(self.runner.words("args")), board)?));
        }
        if FileServer::serves(&self.runner) {
            let variables = [variables, vec![(VARIABLE.into(), board.path().into())]].concat();
            let server = with_variables(variables, || FileServer::new(&self.copy.root, &self.runner))?;
            return Ok(Box::new(JavaScriptBench { server, board }));
        }
        let (suite, _) = self.built.as_ref().expect("the mutants are built before they are tried");
        Ok(Box::new(RunnerBench { suite, board, variables }))
    }

    /// All that a failed build printed.
    fn printed(&self, error: &Error) -> String {
        if let Some(log) = self.own_build.as_ref().and_then(|(_, workspace)| fs::read(workspace.log()).ok()) {
            return String::from_utf8_lossy(&log).into_owned();
        }
        let whole = std::error::Error::source(error).and_then(|source| source.downcast_ref::<Printed>());
        whole.map_or(error.cause(), |printed| &printed.0).to_owned()
    }

    fn is_pytest(&self) -> bool {
        self.runner.kind() == "pytest"
    }

    fn has_server(&self) -> bool {
        self.is_pytest() || FileServer::serves(&self.runner)
    }

    fn lay_out(&mut self, schemas: &BTreeMap<String, Schema>) -> Result<()> {
        let mutants = schemas.values().map(|schema| schema.arms.len()).sum();
        // A Makefile may not know that an object depends on a header. That does no harm while mutants only go.
        match self.replaced.take() {
            Some((paths, before)) if mutants <= before => {
                for path in paths.iter().filter(|path| !schemas.contains_key(*path)) {
                    replace(&self.copy.root, path, &fs::read(self.root.join(path)).in_file(path)?)?;
                }
            }
            _ => copy_project(&self.root, &self.copy.root)?,
        }
        for (path, schema) in schemas {
            replace(&self.copy.root, path, &schema.text)?;
            if let Some((path, text)) = &schema.neighbour {
                replace(&self.copy.root, path, text.as_bytes())?;
            }
        }
        self.replaced = Some((schemas.keys().cloned().collect(), mutants));
        Ok(())
    }

    /// What keeps each tool inside the copy, and has it report all errors at once.
    fn variables(&self) -> Result<Vec<(OsString, OsString)>> {
        let wrapper = self.folder.join("rustc-wrapper");
        write_if_changed(&wrapper, RUSTC_WRAPPER)?;
        fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755)).in_file(&wrapper)?;
        let extended = |name: &str, ours: &str| format!("{ours} {}", std::env::var(name).unwrap_or_default()).into();
        let mut variables: Vec<(&str, OsString)> = vec![
            ("GIT_CEILING_DIRECTORIES", self.folder.clone().into()),
            ("CARGO_TARGET_DIR", self.folder.join("target").into()),
            // A backtrace, and the debug information behind it, cost more than most tests.
            ("CARGO_PROFILE_DEV_DEBUG", "0".into()),
            ("RUST_BACKTRACE", "0".into()),
            ("RUSTC_WORKSPACE_WRAPPER", wrapper.into()),
            ("GOFLAGS", extended("GOFLAGS", "-gcflags=-e -vet=off -buildvcs=false")),
            ("GNUMAKEFLAGS", extended("GNUMAKEFLAGS", "-k")),
        ];
        // Python may start once for each mutant. Whoever wants no bytecode in the project does not mind it here.
        if std::env::var_os("PYTHONDONTWRITEBYTECODE").is_some() {
            variables.push(("PYTHONDONTWRITEBYTECODE", OsString::new()));
            variables.push(("PYTHONPYCACHEPREFIX", self.folder.join(BYTECODE).into()));
        }
        variables.extend(self.python_path().map(|path| ("PYTHONPATH", path)));
        Ok(variables.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }

    /// An installed package leads to the user's files, so the folders that hold the copy's packages come first.
    fn python_path(&self) -> Option<OsString> {
        let mut folders = Vec::new();
        for path in self.replaced.iter().flat_map(|(paths, _)| paths).filter(|path| path.ends_with(".py")) {
            let file = self.copy.root.join(path);
            let top = file.ancestors().skip(1).take_while(|folder| folder.join("__init__.py").exists()).last();
            let source = file.ancestors().find(|folder| folder.ends_with("src") && folder.starts_with(&self.copy.root));
            let holder = top.filter(|top| source.is_none_or(|source| source.starts_with(top))).and_then(Path::parent);
            folders.extend(holder.or(source).map(Path::to_owned));
        }
        folders.dedup();
        let users = std::env::var("PYTHONPATH").ok().map(|path| moved(&path, &self.root, &self.copy.root));
        folders.extend(users.iter().flat_map(std::env::split_paths));
        std::env::join_paths(&folders).ok().filter(|_| !folders.is_empty())
    }
}

/// A folder for a copy that Jest and Vitest must not see, since they would find its tests beside the project's own.
fn place_outside(root: &Path) -> Result<Scratch> {
    let scratch = Scratch::new_in(&std::env::temp_dir()).in_file(std::env::temp_dir())?;
    if let Some(above) = root.ancestors().skip(1).map(|it| it.join(packages::FOLDER)).find(|it| it.is_dir()) {
        symlink(above, scratch.path().join(packages::FOLDER)).in_file(scratch.path())?;
    }
    Ok(scratch)
}

/// A build that the user configured by hand cannot move, so ours takes its place, with its options.
fn own_build(project: &Project, runner: &RunnerConfig, name: &str) -> Result<Option<(Project, Workspace)>> {
    let mut project = project.clone();
    let is_the_projects = project.config.runner.as_ref().map(RunnerSettings::from) == Some(runner.into());
    if project.config.build.is_none() || !is_the_projects {
        let system = match runner.kind() {
            "ctest" | "googletest" if project.root.join("CMakeLists.txt").exists() => "cmake",
            "automake" => "autotools",
            "meson" => "meson",
            _ => return Ok(None),
        };
        project.config.build = Some(BuildConfig { system: system.into(), ..BuildConfig::default() });
        project.config.runner = Some(runner.clone());
    }
    let workspace = Workspace::of(&project)?.map(|workspace| workspace.named(&format!("{name}/build")));
    Ok(workspace.map(|workspace| (project, workspace)))
}

/// The text with each mention of the project's root turned into one of the copy.
fn moved(text: &str, root: &Path, copy: &Path) -> String {
    let root =
        regex::Regex::new(&format!(r"(?m)(^|[^\w./-]|-[A-Z]){}($|[^\w.-])", regex::escape(&root.to_string_lossy())));
    let put = |parts: &regex::Captures<'_>| format!("{}{}{}", &parts[1], copy.display(), &parts[2]);
    root.expect("an escaped text is a valid pattern").replace_all(text, put).into_owned()
}
