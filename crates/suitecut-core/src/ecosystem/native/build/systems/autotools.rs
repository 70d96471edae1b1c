//! A configure script and make, with or without automake. Our build takes the arguments that the user's configure got.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use globset::GlobSet;

use super::make::Make;
use super::system::{BuildSystem, Setup};
use crate::ecosystem::native::build::dir::BuildDir;
use crate::paths::glob_set;
use crate::site::Invocation;
use crate::text::text_of;
use crate::{Error, Result};

/// Scripts that make the configure script, for a project in which autoreconf alone does not.
const BOOTSTRAPS: [&str; 5] = ["autogen.sh", "buildconf.sh", "bootstrap", "bootstrap.sh", "buildconf"];
/// Arguments that tie a configure run to its own folder.
const LOCAL_ARGUMENTS: [&str; 4] = ["--srcdir", "--cache-file", "--config-cache", "-C"];

/// Prints one `suitecut KEY WORD` line for each word. The shell expands wildcards, as it does for the harness.
const PRINT_VARIABLES: &str = "--eval=suitecut-variables: ; @\
    printf 'suitecut test %s\\n' $(TESTS); \
    printf 'suitecut expected-failure %s\\n' $(XFAIL_TESTS); \
    printf 'suitecut subfolder %s\\n' $(SUBDIRS); \
    printf 'suitecut source %s\\n' $(srcdir); \
    printf 'suitecut suite-log %s\\n' $(TEST_SUITE_LOG); \
    printf 'suitecut program-suffix %s\\n' $(EXEEXT); \
    printf 'suitecut suffix %s\\n' $(TEST_EXTENSIONS); \
    printf 'suitecut own-driver %s\\n' $(if $(strip $(LOG_COMPILE) $(AM_TESTS_FD_REDIRECT) $(filter-out $(SHELL) %test-driver,$(LOG_DRIVER))),yes); \
    printf 'suitecut needed %s\\n' $(filter $(EXTRA_PROGRAMS),$(TESTS)) $(if $(wildcard atconfig),$(TESTSUITE)) \
        $(foreach kind,LIBRARIES LTLIBRARIES PROGRAMS SCRIPTS DATA HEADERS PYTHON, \
            $(check_$(kind)) $(dist_check_$(kind)) $(nodist_check_$(kind)))";

pub(crate) struct Autotools;

/// One folder of an automake build, as its Makefile describes it.
pub(crate) struct Folder {
    /// Below the top of the build.
    pub(crate) path: PathBuf,
    variables: HashMap<String, Vec<String>>,
}

impl Folder {
    /// The words under one of the keys of [`PRINT_VARIABLES`].
    pub(crate) fn words(&self, key: &str) -> &[String] {
        self.variables.get(key).map_or(&[], Vec::as_slice)
    }
}

/// make, for a folder of an automake build.
pub(crate) fn make(dir: &BuildDir, folder: &Path) -> Invocation {
    // GNU packages have a GNUmakefile of slow rules for maintainers, which make would prefer.
    dir.invocation("make", folder).args(["--silent", "--file=Makefile", "AM_COLOR_TESTS=no"]).args(&dir.runner_args)
}

/// The folders in which `make check` would work, in its order.
pub(crate) fn folders(dir: &BuildDir) -> Result<Vec<Folder>> {
    let mut folders = Vec::new();
    visit(dir, PathBuf::new(), &glob_set(&dir.skip)?, &mut folders)?;
    Ok(folders)
}

fn visit(dir: &BuildDir, path: PathBuf, skip: &GlobSet, folders: &mut Vec<Folder>) -> Result<()> {
    let printed = make(dir, &path).args([PRINT_VARIABLES, "suitecut-variables"]).output()?;
    let mut folder = Folder { path, variables: HashMap::new() };
    for (key, word) in printed.lines().filter_map(|line| line.strip_prefix("suitecut ")?.split_once(' ')) {
        folder.variables.entry(key.into()).or_default().extend((!word.is_empty()).then(|| word.into()));
    }
    for subfolder in folder.words("subfolder").iter().filter(|&name| name != ".") {
        let below = folder.path.join(subfolder);
        if !skip.is_match(&below) && dir.folder.join(&below).join("Makefile").is_file() {
            visit(dir, below, skip, folders)?;
        }
    }
    folders.push(folder);
    Ok(())
}

/// Makes the configure script, which a checkout usually lacks.
fn bootstrap(dir: &BuildDir) -> Result<()> {
    let script = BOOTSTRAPS.iter().map(|name| dir.top().join(name)).find(|script| script.is_file());
    match (dir.step(&dir.invocation("autoreconf", dir.top()).arg("--install")), script) {
        (Err(_), Some(script)) => dir.step(&dir.invocation(script, dir.top()).env("NOCONFIGURE", "1")),
        (made, _) => made,
    }
}

impl BuildSystem for Autotools {
    fn name(&self) -> &'static str {
        "autotools"
    }

    fn is_used_in(&self, root: &Path) -> bool {
        ["configure.ac", "configure.in", "configure"].iter().any(|name| root.join(name).is_file())
    }

    fn tools(&self, root: &Path) -> Vec<(&'static str, &'static str)> {
        let mut tools = vec![("make", "make")];
        if !root.join("configure").is_file() {
            tools.push(("autoreconf", "autoconf"));
            tools.extend(root.join("Makefile.am").is_file().then_some(("automake", "automake")));
            tools.extend(text_of(root.join("configure.ac")).contains("LT_INIT").then_some(("libtoolize", "libtool")));
        }
        tools
    }

    fn is_build_folder(&self, top: &Path, folder: &Path) -> bool {
        // A bundled package has a configure script of its own.
        let is_ours = folder == top || !folder.join("configure").exists();
        is_ours && folder.join("config.status").is_file() && folder.join("Makefile").is_file()
    }

    /// Every project builds among its sources, and only some build apart from them.
    fn folder(&self, setup: &Setup<'_>) -> PathBuf {
        let is_apart = setup.users_build.is_some_and(|folder| folder != setup.users_top);
        if is_apart { setup.layout.out.clone() } else { setup.top.clone() }
    }

    fn options(&self, setup: &Setup<'_>) -> Result<Vec<String>> {
        let Some(folder) = setup.users_build else { return Ok(Vec::new()) };
        let status = folder.join("config.status");
        let printed = Invocation::new(&status, folder).arg("--config").output()?;
        let words = shlex::split(&printed).ok_or_else(|| Error::new("its options cannot be read").in_file(&status))?;
        let mut options = Vec::new();
        for word in words.iter().filter(|word| !LOCAL_ARGUMENTS.iter().any(|local| word.starts_with(local))) {
            options.push(match word.split_once('=') {
                Some((variable @ ("CC" | "CXX"), command)) => format!("{variable}={}", setup.wrapped(command)?),
                _ => setup.moved(word),
            });
        }
        Ok(options)
    }

    fn configure(&self, dir: &BuildDir, options: &[String]) -> Result<()> {
        if !dir.top().join("configure").is_file() {
            bootstrap(dir)?;
        }
        // Through a relative path, since configure refuses a source folder with a space in its name.
        let top = pathdiff::diff_paths(dir.top(), &dir.folder).unwrap_or_default();
        let script = Path::new(".").join(top).join("configure");
        dir.step(&dir.invocation("/bin/sh", "").args(["-c", r#"exec "$0" "$@""#]).arg(script).args(options))
    }

    fn build(&self, dir: &BuildDir) -> Result<()> {
        if !dir.top().join("Makefile.am").is_file() {
            return Make.build(dir);
        }
        let parallel =
            |folder: &Path| make(dir, folder).args(["--jobs", &dir.jobs()]).args(dir.keep_going.then_some("-k"));
        dir.step(&parallel(Path::new("")).args(&dir.config.targets))?;
        for folder in folders(dir)?.iter().filter(|folder| !folder.words("needed").is_empty()) {
            dir.step(&parallel(&folder.path).args(folder.words("needed")))?;
        }
        Ok(())
    }
}
