//! Decides which tests are split into their cases, and by what.

use std::collections::HashMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use globset::GlobSet;
use itertools::Itertools;

use super::boost::BoostTest;
use super::catch2::Catch2;
use super::doctest::Doctest;
use super::framework::{Case, Framework, ask};
use super::googletest::{FILTER, GoogleTest};
use crate::config::RunnerConfig;
use crate::coverage::test_code::is_named_for_tests;
use crate::paths::glob_set;
use crate::runner::Key;
use crate::site::{Exit, Invocation, walk};
use crate::syntax::contains_any;
use crate::{Error, Result};

/// GoogleTest comes last, since programs of the others often hold it for its mocks.
const FRAMEWORKS: &[&dyn Framework] = &[&Catch2::Two, &Catch2::Three, &Doctest, &BoostTest, &GoogleTest];
/// How deep below a build folder test programs are looked for.
const PROGRAM_DEPTH: usize = 5;
const ELF: &[u8] = b"\x7fELF";

pub(crate) const SPLIT: Key =
    Key::list("split", "In these tests, each case of Catch2, doctest, Boost.Test or GoogleTest is a test of its own.");
pub(crate) const LIST_CASES: Key = Key::text("list_cases", "Prints the name of each case, one a line.");
pub(crate) const RUN_CASE: Key = Key::text("run_case", "Runs the case that $CASE names.");

pub(crate) struct Splitter {
    /// The names of the tests to split. `None` for those of GoogleTest programs, or for none.
    tests: Option<GlobSet>,
    splits_googletest: bool,
    /// The commands that list the cases and run one.
    commands: Option<(String, String)>,
    known: HashMap<PathBuf, Option<&'static dyn Framework>>,
}

impl Splitter {
    pub(crate) fn new(config: &RunnerConfig) -> Result<Self> {
        let commands = commands(config)?;
        let globs = match config.words("split") {
            [] if commands.is_some() => &["*".to_owned()][..],
            globs => globs,
        };
        Ok(Self {
            tests: (!globs.is_empty()).then(|| glob_set(globs)).transpose()?,
            splits_googletest: config.kind() == "googletest",
            commands,
            known: HashMap::new(),
        })
    }

    pub(crate) fn is_on(&self) -> bool {
        self.tests.is_some() || self.splits_googletest
    }

    /// After a build, programs may be other than they were.
    pub(crate) fn forget_programs(&mut self) {
        self.known.clear();
    }

    /// Whether a test's only filter is the name of one case, as with `gtest_discover_tests` and its kin.
    pub(crate) fn names_one_case(&mut self, test: &str, program: &Invocation) -> bool {
        let arguments = Vec::from_iter(program.args.iter().map(|argument| argument.to_string_lossy()));
        let is_name = |name: &str| !name.contains(['*', '?', '[', '~', ',', ':']) && !name.starts_with(['-', '#']);
        let names = arguments.iter().filter_map(|argument| match argument.split_once('=') {
            Some((_, name)) if argument.starts_with(FILTER) => Some((argument, name)).filter(|_| !name.contains('-')),
            Some((_, name)) if argument.starts_with('-') => Some((argument, name)).filter(|_| test.contains(name)),
            _ => Some((argument, &**argument)).filter(|_| test.contains(&**argument)),
        });
        let Ok((filter, _)) = names.filter(|it| is_name(it.1)).exactly_one() else { return false };
        let framework =
            *self.known.entry(program.folder.join(&program.program)).or_insert_with_key(|it| framework_of(it));
        // A name in Boost.Test may be that of a suite.
        let framework = framework.filter(|it| it.marks() != BoostTest.marks());
        framework.is_some_and(|it| arguments.iter().filter(|argument| it.is_filter(argument)).eq([filter]))
    }

    /// The cases of the test that `program` runs. None if it stays whole, which is always safe.
    pub(crate) fn cases(&mut self, test: &str, program: &Invocation) -> Result<Vec<Case>> {
        let is_chosen = self.tests.as_ref().is_some_and(|tests| tests.is_match(test));
        let arguments = || program.args.iter().map(|argument| argument.to_string_lossy());
        // GoogleTest passes when its filter matches nothing, so we judge a test with one ourselves.
        let is_one_case = arguments().any(|argument| argument.starts_with(FILTER));
        if !(is_chosen || is_one_case || (self.splits_googletest && self.tests.is_none())) {
            return Ok(Vec::new());
        }
        let path = program.folder.join(&program.program);
        let Some(framework) = *self.known.entry(path).or_insert_with_key(|path| framework_of(path)) else {
            let commands = self.commands.as_ref().filter(|_| is_chosen);
            return commands.map_or(Ok(Vec::new()), |(list, run)| by_commands(list, run, program));
        };
        let is_googletest = framework.marks() == GoogleTest.marks();
        if is_one_case && is_googletest {
            return Ok(vec![Case::new(test.into(), program.clone(), Some(framework))]);
        }
        if !(is_chosen || is_googletest) || arguments().any(|argument| framework.is_filter(&argument)) {
            return Ok(Vec::new());
        }
        let unasked = Arc::new(Mutex::new(Some(program.clone())));
        let case = |name: String| Case {
            unasked: unasked.clone(),
            invocation: program.clone().arg(framework.filter(&[&name])),
            framework: Some(framework),
            name,
        };
        Ok(framework.list(program)?.into_iter().unique().map(case).collect())
    }
}

fn commands(config: &RunnerConfig) -> Result<Option<(String, String)>> {
    match (config.text("list_cases"), config.text("run_case")) {
        (Some(list), Some(run)) => Ok(Some((list.into(), run.into()))),
        (None, None) => Ok(None),
        _ => Err(Error::new("of the keys `list_cases` and `run_case`, one is missing")
            .cure("Set both under [runner]; docs/runners.md has an example.")),
    }
}

/// The cases of a suite that has nothing but the config's two commands. `shell` gives their folder and variables.
pub(crate) fn cases_by_command(config: &RunnerConfig, shell: &Invocation) -> Result<Option<Vec<Case>>> {
    commands(config)?.map(|(list, run)| by_commands(&list, &run, shell)).transpose()
}

/// Each command gets the test's own command as its arguments, with the test's folder and variables.
fn by_commands(list: &str, run: &str, program: &Invocation) -> Result<Vec<Case>> {
    let shell = |script: &str| {
        let shell = Invocation { program: "/bin/sh".into(), args: Vec::new(), ..program.clone() };
        shell.args(["-c", script, "sh"]).arg(&program.program).args(&program.args)
    };
    let listed = ask(shell(list))?;
    if listed.exit != Exit::Code(0) {
        return Err(shell(list)
            .failure(&listed)
            .cure("Mend `list_cases`, or name the tests that it suits in `split`."));
    }
    let printed = String::from_utf8_lossy(&listed.stdout);
    let names = printed.lines().map(str::trim).filter(|name| !name.is_empty()).unique();
    Ok(names.map(|name| Case::new(name.into(), shell(run).env("CASE", name), None)).collect())
}

fn framework_of(program: &Path) -> Option<&'static dyn Framework> {
    // libtool leaves a script, and keeps the program itself in .libs.
    let behind_script = program.with_file_name(".libs").join(program.file_name()?);
    let bytes = std::fs::read(behind_script).or_else(|_| std::fs::read(program)).ok()?;
    if !bytes.starts_with(ELF) {
        return None;
    }
    FRAMEWORKS.iter().copied().find(|framework| contains_any(&bytes, framework.marks()))
}

pub(crate) fn is_googletest(program: &Path) -> bool {
    framework_of(program).is_some_and(|framework| framework.marks() == GoogleTest.marks())
}

/// The programs of a known framework in a folder and below it.
pub(crate) fn programs_in(folder: &Path) -> Vec<PathBuf> {
    executables_in(folder).filter(|path| framework_of(path).is_some()).collect()
}

/// The compiled programs with a name such as `io_test` or `tests`, in a folder and below it.
pub(crate) fn programs_named_for_tests(folder: &Path) -> Vec<PathBuf> {
    let is_named = |path: &PathBuf| path.file_name().is_some_and(|name| is_named_for_tests(name.as_ref()));
    let is_compiled = |path: &PathBuf| std::fs::read(path).is_ok_and(|bytes| bytes.starts_with(ELF));
    executables_in(folder).filter(is_named).filter(is_compiled).collect()
}

fn executables_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_program = |path: &PathBuf| {
        let runs = path.symlink_metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
        runs && !path.file_name().unwrap_or_default().to_string_lossy().contains(".so")
    };
    walk(folder, PROGRAM_DEPTH).filter(is_program)
}
