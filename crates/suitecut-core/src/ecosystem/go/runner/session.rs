//! Builds, lists and runs the tests of Go packages.

use crate::surroundings::{OF_C_COMPILERS, Unseen};
use itertools::Itertools;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::flags::{Flags, alternatives};
use super::modules;
use super::packages::{self, Package};
use super::programs::programs;
use super::toolchain::{Toolchain, tools};
use crate::Result;
use crate::coverage::{CoverageSource, Launch};
use crate::ecosystem::go::coverage::GoProfiles;
use crate::model::{Outcome, TestCase};
use crate::paths::{WORK_FOLDER, to_stored};
use crate::runner::{Lister, OneByOne, Opening, Purpose, WholeRuns, build};
use crate::site::{Exit, Finished, Invocation, Site};
use crate::store::facts::Inputs;
use crate::store::{Store, StoreWriter};

/// The variables that `go`, or the runtime of its programs, acts on.
const STEERING: &str = "GOFLAGS GOOS GOARCH GOAMD64 GOARM* GO386 GOEXPERIMENT GODEBUG GOGC GOMAXPROCS GOMEMLIMIT GORACE \
GOTRACEBACK GOTOOLCHAIN GOWORK GOFIPS140 GO111MODULE CGO_*";

/// The minor version of Go 1 that brought the format of objects that we read.
const WITH_KNOWN_OBJECTS: u32 = 20;

#[derive(Default)]
pub(super) struct GoTest {
    site: Site,
    measures: bool,
    args: Vec<String>,
    flags: Flags,
    /// The PATH of a test.
    path: OsString,
    /// Each package with tests, and how its test program is started.
    programs: Vec<(Package, Invocation)>,
    /// The folder of each of the project's packages, by import path.
    folders: HashMap<String, PathBuf>,
    beside: Unseen,
    embedded: BTreeSet<PathBuf>,
    /// Each test's program, its function, and the value of `-run` for it alone.
    tests: Vec<(usize, String, String)>,
    whole_runs: WholeRuns,
}

impl GoTest {
    pub(super) fn new(Opening { suite, config, purpose, .. }: &Opening) -> Self {
        let args = config.words("args").to_vec();
        Self { site: suite.site.clone(), measures: *purpose == Purpose::Measure, args, ..Self::default() }
    }

    fn build_module(&mut self, go: &Invocation, patterns: &[String]) -> Result<()> {
        let measures = self.measures;
        let list = go.clone().args(["list", "-json"]).args(if measures { &["-deps", "-test"][..] } else { &[] });
        let packages = packages::list(&list.args(&self.flags.build).args(patterns), &self.site.root)?;
        let go_test = go.clone().arg("test").args(&self.flags.build).args(&self.flags.vet);
        let folder = self.site.root.join(WORK_FOLDER).join(if measures { "go-measured" } else { "go" });
        for package in packages.tested {
            let program = folder.join(format!("{}.test", package.import_path));
            let mut compile = go_test.clone().args(["-c", "-o"]).arg(&program);
            if measures {
                let linked = Vec::from_iter(package.linked.iter().map(String::as_str)).join(",");
                // Atomic counters slow hot loops several times over. Goroutines that race may lose counts, but never the first.
                let mode = if self.flags.detects_races { "-covermode=atomic" } else { "-covermode=count" };
                compile = compile.args(["-cover", mode, "-coverpkg", &linked]);
            }
            build(&compile.arg(&package.import_path))?;
            let start = match self.flags.wrapper.split_first() {
                Some((wrapper, words)) => self.site.command(wrapper, &package.folder).args(words).arg(program),
                None => self.site.command(program, &package.folder),
            };
            let start = start.env("PWD", &package.folder).env("PATH", &self.path);
            self.programs.push((package, start));
        }
        self.embedded.extend(packages.embedded);
        self.folders.extend(packages.folders);
        self.beside.sources.extend(packages.beside.sources);
        self.beside.files.extend(packages.beside.files);
        Ok(())
    }

    /// Starts a program on those of its tests that have their index in `range`.
    fn start(&self, program: usize, range: RangeInclusive<usize>) -> Invocation {
        let only = self.tests[range].iter().filter(|it| it.0 == program).map(|it| &it.2).join("|");
        self.programs[program].1.clone().args(["-test.v", "-test.paniconexit0", &format!("-test.run={only}")])
    }

    /// Runs a test after those of its program from `first` on. The exit code tells of those too, so the report decides.
    fn execute_from(&self, first: usize, test: &TestCase, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        let (program, function, _) = &self.tests[test.index];
        let finished = launch(self.start(*program, first..=test.index).args(&self.flags.program))?;
        let has_passed = passing(&String::from_utf8_lossy(&finished.stdout)).any(|name| name == function);
        let outcome = match finished.strict_outcome() {
            Outcome::Failed if has_passed && first < test.index => Outcome::Passed,
            Outcome::Passed if !has_passed => Outcome::Skipped,
            outcome => outcome,
        };
        Ok((outcome, finished))
    }

    /// The tests that `-run` and `-skip` leave, each with the value of `-run` for it alone.
    fn functions_of(&self, package: &Package, start: &Invocation) -> Result<Vec<(String, String)>> {
        let candidates = packages::test_functions(&package.test_files)?;
        let known: HashSet<&str> = candidates.iter().map(String::as_str).collect();
        let list = |filter: &str| start.clone().arg(format!("-test.list=(?:{filter})")).args(&self.flags.program);
        // `init` and `TestMain` can print anything, even on the line of a name.
        let name_in = |line: &str| line.char_indices().find_map(|(at, _)| known.get(&line[at..]).copied());
        let matching = |filter: &str| -> Result<Vec<&str>> {
            Ok(list(filter).output()?.lines().filter_map(name_in).unique().collect())
        };
        let mut found = Vec::new();
        for (top, below) in alternatives(self.flags.only.as_deref().unwrap_or_default()) {
            found.extend(matching(top)?.into_iter().map(|function| (function, below)));
        }
        // A `TestMain` that sends the output elsewhere hides the list. One that runs no test misses the faulty filter.
        if found.is_empty() && self.flags.only.is_none() && list("(").run()?.exit != Exit::Code(0) {
            found = candidates.iter().map(|function| (function.as_str(), "")).collect();
        }
        let skips = self.flags.skip.iter().filter(|skip| !skip.is_empty()).flat_map(|skip| alternatives(skip));
        for (top, _) in skips.filter(|(_, below)| below.is_empty()) {
            let skipped = matching(top)?;
            found.retain(|(function, _)| !skipped.contains(function));
        }
        let filters =
            found.iter().map(|(function, below)| (*function, format!("^{function}${below}"))).into_group_map();
        Ok(found
            .iter()
            .map(|it| it.0)
            .unique()
            .map(|function| (function.into(), filters[function].join("|")))
            .collect())
    }
}

impl Lister for GoTest {
    fn build(&mut self) -> Result<()> {
        let toolchain = Toolchain::of(&self.site)?;
        self.flags = Flags::new(&self.args).with_defaults(&toolchain.flags);
        self.path = toolchain.programs.into();
        self.path.extend(self.site.command("go", "").variable("PATH").into_iter().flat_map(|rest| [":".into(), rest]));
        self.programs.clear();
        for (module, patterns) in modules::by_module(&self.flags, &self.site.root) {
            self.build_module(&modules::go_in(&self.site, &module), &patterns)?;
        }
        Ok(())
    }

    fn list(&mut self) -> Result<Vec<TestCase>> {
        let mut cases = Vec::new();
        self.tests.clear();
        for (index, (package, start)) in self.programs.iter().enumerate() {
            for (function, only) in self.functions_of(package, start)? {
                let name = format!("{}.{function}", package.import_path);
                let command = format!("go test -run {function}");
                // `go test` runs packages side by side, and the tests of one package in turn.
                let locks = vec![package.import_path.clone()];
                let serial = self.flags.is_serial;
                cases.push(TestCase { name, command, index: self.tests.len(), locks, serial, ..TestCase::default() });
                self.tests.push((index, function, only));
            }
        }
        Ok(cases)
    }

    /// `go` reads only sources, manifests, and the files that the sources embed.
    fn inputs(&self) -> Result<Option<Inputs>> {
        let embedded =
            self.embedded.iter().filter_map(|path| path.strip_prefix(&self.site.root).ok()).map(to_stored).collect();
        Ok(Some(Inputs { tools: tools(&self.site)?, embedded, ..Inputs::of_language("Go") }))
    }

    fn record_build(&self, writer: &StoreWriter, earlier: Option<&Store>) -> Result<()> {
        if Toolchain::of(&self.site)?.minor < WITH_KNOWN_OBJECTS {
            return Ok(());
        }
        let earlier = Store::fact_or_default(earlier)?;
        programs(&self.site, &self.args, &earlier)?.iter().try_for_each(|programs| writer.set_fact(programs))
    }

    fn unseen(&self) -> Result<Unseen> {
        let variables = STEERING.split(' ').chain(OF_C_COMPILERS).map(String::from).collect();
        Ok(Unseen { variables, ..self.beside.clone() })
    }
}

impl OneByOne for GoTest {
    fn execute(&self, test: &TestCase, _: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        self.execute_from(test.index, test, launch)
    }

    fn needed_by(&self, test: &TestCase, launch: Launch<'_>) -> Result<Vec<String>> {
        let (program, function, _) = &self.tests[test.index];
        let package = &self.programs[*program].0.import_path;
        let earlier = self.tests[..test.index].iter().filter(|it| it.0 == *program);
        let earlier = earlier.map(|(_, function, _)| format!("{package}.{function}")).collect_vec();
        let run_whole = || {
            let all = self.start(*program, 0..=self.tests.len() - 1).args(&self.flags.program);
            Ok(passing(&String::from_utf8_lossy(&launch(all)?.stdout)).map(String::from).collect())
        };
        let needs_them = !earlier.is_empty() && self.whole_runs.passes(*program, function, run_whole)?;
        Ok(if needs_them { earlier } else { Vec::new() })
    }

    fn execute_with_needed(&self, test: &TestCase, _: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        self.execute_from(0, test, launch)
    }

    fn sources(&self, test: &TestCase) -> Vec<Box<dyn CoverageSource + '_>> {
        let (package, _) = &self.programs[self.tests[test.index].0];
        vec![Box::new(GoProfiles {
            folders: &self.folders,
            inputs: &package.inputs,
            starts_programs: package.starts_programs,
        })]
    }
}

/// The names of the tests that a program says have passed.
fn passing(printed: &str) -> impl Iterator<Item = &str> {
    printed.split("--- PASS: ").skip(1).filter_map(|rest| Some(rest.split_once(" (")?.0))
}
