//! Builds, lists and runs the tests of Go packages.

use crate::hashing::name_for;
use crate::surroundings::{OF_C_COMPILERS, Unseen};
use itertools::Itertools;
use std::collections::BTreeSet;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::flags::Flags;
use super::modules;
use super::packages::{self, Package};
use crate::Result;
use crate::coverage::{CoverageSource, Launch};
use crate::ecosystem::go::coverage::GoProfiles;
use crate::model::{Outcome, TestCase};
use crate::paths::WORK_FOLDER;
use crate::runner::{Lister, OneByOne, Opening, Purpose, build};
use crate::site::{Finished, Invocation, Site};
use crate::store::facts::Inputs;

/// The variables that `go`, or the runtime of its programs, acts on.
const STEERING: &str = "GOFLAGS GOOS GOARCH GOAMD64 GOARM* GO386 GOEXPERIMENT GODEBUG GOGC GOMAXPROCS GOMEMLIMIT GORACE \
GOTRACEBACK GOTOOLCHAIN GOWORK GOFIPS140 GO111MODULE CGO_*";

#[derive(Default)]
pub(super) struct GoTest {
    site: Site,
    measures: bool,
    flags: Flags,
    /// Each package with tests, and how its test program is started.
    programs: Vec<(Package, Invocation)>,
    /// The folder of each of the project's packages, by import path.
    folders: HashMap<String, PathBuf>,
    beside: Unseen,
    /// Each test's program and function.
    tests: Vec<(usize, String)>,
}

impl GoTest {
    pub(super) fn new(Opening { suite, config, purpose, .. }: &Opening) -> Self {
        let flags = Flags::new(config.words("args"));
        Self { site: suite.site.clone(), measures: *purpose == Purpose::Measure, flags, ..Self::default() }
    }

    fn build_module(&mut self, go: &Invocation, patterns: &[String]) -> Result<()> {
        let measures = self.measures;
        let list = go.clone().args(["list", "-json"]).args(if measures { &["-deps", "-test"][..] } else { &[] });
        let packages = packages::list(&list.args(&self.flags.build).args(patterns), &self.site.root)?;
        let go_test = go.clone().arg("test").args(&self.flags.build).args(&self.flags.vet);
        // `go test` also fails if a package without tests does not compile.
        if !measures && !packages.untested.is_empty() {
            build(&go_test.clone().args(&packages.untested))?;
        }
        let folder = self.site.root.join(WORK_FOLDER).join(if measures { "go-measured" } else { "go" });
        for package in packages.tested {
            let program = folder.join(format!("{}.test", package.import_path));
            let mut compile = go_test.clone().args(["-c", "-o"]).arg(&program);
            if measures {
                let linked = Vec::from_iter(package.linked.iter().map(String::as_str)).join(",");
                compile = compile.args(["-cover", "-covermode=atomic", "-coverpkg", &linked]);
            }
            build(&compile.arg(&package.import_path))?;
            let start = self.site.command(program, &package.folder).env("PWD", &package.folder);
            self.programs.push((package, start));
        }
        self.folders.extend(packages.folders);
        self.beside.sources.extend(packages.beside.sources);
        self.beside.files.extend(packages.beside.files);
        Ok(())
    }

    /// The program's own list, in which `init` and `TestMain` can print anything, even on the line of a name.
    fn functions_of(&self, package: &Package, start: &Invocation) -> Result<Vec<String>> {
        let (filter, _) = self.flags.filters();
        let listed = start.clone().arg(format!("-test.list={filter}")).args(&self.flags.program).output()?;
        let candidates = package.test_functions()?;
        let known: HashSet<&str> = candidates.iter().map(String::as_str).collect();
        let name_in = |line: &str| line.char_indices().find_map(|(at, _)| known.get(&line[at..]).copied());
        let functions = listed.lines().filter_map(name_in).unique().map(String::from).collect_vec();
        // A `TestMain` that sends the output elsewhere hides the list too.
        Ok(if functions.is_empty() && self.flags.only.is_none() { candidates } else { functions })
    }
}

impl Lister for GoTest {
    fn build(&mut self) -> Result<()> {
        self.programs.clear();
        for (module, patterns) in modules::by_module(&self.flags.patterns, &self.site.root) {
            self.build_module(&modules::go_in(&self.site, &module), &patterns)?;
        }
        Ok(())
    }

    fn list(&mut self) -> Result<Vec<TestCase>> {
        let mut cases = Vec::new();
        self.tests.clear();
        for (index, (package, start)) in self.programs.iter().enumerate() {
            for function in self.functions_of(package, start)? {
                let name = format!("{}.{function}", package.import_path);
                let command = format!("go test -run {function}");
                // `go test` runs packages side by side, and the tests of one package in turn.
                let locks = vec![package.import_path.clone()];
                cases.push(TestCase { name, command, index: self.tests.len(), locks, ..TestCase::default() });
                self.tests.push((index, function));
            }
        }
        Ok(cases)
    }

    /// `go` reads only sources, manifests, and the files that the sources embed.
    fn inputs(&self) -> Result<Option<Inputs>> {
        Ok(Some(Inputs { tools: tools(&self.site)?, ..Inputs::of_language("Go") }))
    }

    fn unseen(&self) -> Result<Unseen> {
        let variables = STEERING.split(' ').chain(OF_C_COMPILERS).map(String::from).collect();
        Ok(Unseen { variables, ..self.beside.clone() })
    }
}

impl OneByOne for GoTest {
    fn execute(&self, test: &TestCase, _: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        let (program, function) = &self.tests[test.index];
        let (_, subtests) = self.flags.filters();
        let only = format!("-test.run=^{function}${subtests}");
        let start = self.programs[*program].1.clone().args(["-test.v", "-test.paniconexit0", &only]);
        let finished = launch(start.args(&self.flags.program))?;
        let printed = String::from_utf8_lossy(&finished.stdout);
        let outcome = match finished.strict_outcome() {
            Outcome::Passed if !printed.contains(&format!("--- PASS: {function} (")) => Outcome::Skipped,
            outcome => outcome,
        };
        Ok((outcome, finished))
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

/// The version of Go, and the settings that `go env -w` keeps in a file.
pub(in crate::ecosystem::go) fn tools(site: &Site) -> Result<BTreeSet<String>> {
    let names = ["GOVERSION", "GOFLAGS", "GOEXPERIMENT", "CGO_ENABLED"];
    let said = site.command("go", "").without(names).arg("env").args(names).output()?;
    let mut values = said.lines();
    let version = format!("Go {}", values.next().unwrap_or_default());
    Ok([version, format!("Go's settings {}", name_for(&Vec::from_iter(values))?)].into())
}
