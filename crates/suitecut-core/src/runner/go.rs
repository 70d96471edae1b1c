//! `go test`, for the module at the project root. A test is named `import/path.TestName`; its subtests are part of it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::interface::{Purpose, Runner};
use super::kind::{Evidence, Key, Problem, RunnerKind};
use super::one_by_one::OneByOne;
use super::tools::{build, lacking};
use crate::Result;
use crate::config::{RunnerConfig, WORK_FOLDER};
use crate::coverage::go::GoProfiles;
use crate::coverage::{CoverageSource, Launch};
use crate::model::{Outcome, TestCase};
use crate::process::{Finished, Invocation, json_values};

pub(super) const GO: RunnerKind = RunnerKind {
    name: "go",
    keys: &[Key::ARGS],
    detect: |root| root.join("go.mod").is_file().then_some(Evidence::Manifest),
    search: None,
    draft: |_, _| {},
    problems,
    open,
};

fn problems(root: &Path, _: &RunnerConfig) -> Vec<Problem> {
    let version = Invocation::new("go", root).arg("version");
    Vec::from_iter(lacking("Go", &version, (1, 16), "sudo apt-get install golang-go"))
}

fn open(root: &Path, config: &RunnerConfig) -> Result<Box<dyn Runner>> {
    Ok(Box::new(Go { root: root.into(), args: config.words("args").to_vec(), packages: Vec::new(), tests: Vec::new() }))
}

struct Go {
    root: PathBuf,
    args: Vec<String>,
    packages: Vec<Package>,
    /// Each test's package and function.
    tests: Vec<(usize, String)>,
}

/// What `go list` says of a package.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Package {
    dir: PathBuf,
    import_path: String,
    test_go_files: Vec<PathBuf>,
    x_test_go_files: Vec<PathBuf>,
    deps: Vec<String>,
    test_imports: Vec<String>,
    x_test_imports: Vec<String>,
    #[serde(skip)]
    program: PathBuf,
    #[serde(skip)]
    starts_programs: bool,
}

impl Package {
    fn test_files(&self) -> impl Iterator<Item = PathBuf> {
        self.test_go_files.iter().chain(&self.x_test_go_files).map(|name| self.dir.join(name))
    }

    fn imports(&self) -> impl Iterator<Item = &str> {
        self.deps.iter().chain(&self.test_imports).chain(&self.x_test_imports).map(String::as_str)
    }
}

impl Go {
    fn go(&self, words: &[&str]) -> Invocation {
        Invocation::new("go", &self.root).args(words).args(&self.args)
    }

    fn tested_packages(&self) -> Result<Vec<Package>> {
        let mut packages: Vec<Package> = json_values("go list", &build(&self.go(&["list", "-json"]).arg("./..."))?)?;
        // The helper packages of a test are among those listed, with all that they import in turn.
        let starters = packages.iter().filter(|package| package.deps.iter().any(|name| name == "os/exec"));
        let starters: BTreeSet<String> =
            starters.map(|package| package.import_path.clone()).chain(["os/exec".into()]).collect();
        packages.retain(|package| package.test_files().next().is_some());
        for package in &mut packages {
            let starts_programs = package.imports().any(|name| starters.contains(name));
            package.starts_programs = starts_programs;
        }
        Ok(packages)
    }
}

impl OneByOne for Go {
    fn build(&mut self, purpose: Purpose) -> Result<()> {
        let (folder, flags) = match purpose {
            Purpose::Measure => ("go-measured", &["-cover", "-covermode=atomic", "-coverpkg=./..."][..]),
            Purpose::Run => ("go", &[][..]),
        };
        let mut packages = self.tested_packages()?;
        for package in &mut packages {
            package.program = self.root.join(WORK_FOLDER).join(folder).join(format!("{}.test", package.import_path));
            build(&self.go(&["test", "-c"]).args(flags).arg("-o").arg(&package.program).arg(&package.import_path))?;
        }
        self.packages = packages;
        Ok(())
    }

    fn list(&mut self) -> Result<Vec<TestCase>> {
        let mut cases = Vec::new();
        self.tests.clear();
        for (index, package) in self.packages.iter().enumerate() {
            let listed = Invocation::new(&package.program, &package.dir).arg("-test.list=.").output()?;
            for function in listed.lines().filter(|line| is_test_function(line)) {
                let name = format!("{}.{function}", package.import_path);
                let command = format!("go test -run {function}");
                // `go test` runs packages side by side, and the tests of one package in turn.
                let locks = vec![package.import_path.clone()];
                cases.push(TestCase { name, command, index: self.tests.len(), locks, serial: false });
                self.tests.push((index, function.into()));
            }
        }
        Ok(cases)
    }

    fn execute(&self, test: &TestCase, _: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        let (package, function) = &self.tests[test.index];
        let Package { program, dir, .. } = &self.packages[*package];
        let only = format!("-test.run=^{function}$");
        let finished = launch(Invocation::new(program, dir).args(["-test.v", "-test.paniconexit0", &only]))?;
        let printed = String::from_utf8_lossy(&finished.stdout);
        let outcome = match finished.strict_outcome() {
            Outcome::Passed if !printed.contains(&format!("--- PASS: {function} (")) => Outcome::Skipped,
            outcome => outcome,
        };
        Ok((outcome, finished))
    }

    fn sources(&self, test: &TestCase) -> Vec<Box<dyn CoverageSource + '_>> {
        let package = &self.packages[self.tests[test.index].0];
        vec![Box::new(GoProfiles {
            package: &package.dir,
            test_files: package.test_files().collect(),
            starts_programs: package.starts_programs,
        })]
    }
}

/// The list also has benchmarks, and whatever `TestMain` prints.
fn is_test_function(line: &str) -> bool {
    ["Test", "Example", "Fuzz"].iter().any(|prefix| line.starts_with(prefix))
        && line.chars().all(|character| character.is_alphanumeric() || character == '_')
}
