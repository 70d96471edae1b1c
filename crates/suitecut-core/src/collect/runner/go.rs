//! `go test`, for the module at the project root. A test is named `import/path.TestName`; its subtests are part of it.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use path_clean::PathClean;
use serde::Deserialize;

use super::{Execute, Launch, Purpose, Report, RunOptions, Runner, RunnerConfig, TestCase, build, json_values};
use crate::collect::probe::Probe;
use crate::collect::process::{Exit, Finished, Invocation};
use crate::config::WORK_FOLDER;
use crate::model::{Doubt, Kind, Outcome};
use crate::{InFile, Result, formats};

pub(super) struct Go {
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
    pub(super) fn new(root: &Path, config: &RunnerConfig) -> Self {
        Self { root: root.into(), args: config.args.clone(), packages: Vec::new(), tests: Vec::new() }
    }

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

    fn measure_one(&self, test: &TestCase, probe: &mut Probe<'_>) -> Result<()> {
        let (package, folder) = (&self.packages[self.tests[test.place].0], probe.folder().to_owned());
        let [profile, log, children] = ["cover.out", "test.log", "children"].map(|name| folder.join(name));
        std::fs::create_dir_all(&children).in_file(&children)?;
        let (outcome, finished) = self.execute(test, &folder, &mut |program| {
            let program = program.arg("-test.coverprofile").arg(&profile).arg("-test.testlogfile").arg(&log);
            probe.run(program.env("GOCOVERDIR", &children))
        })?;

        let (readers, mut doubts) = (probe.readers(), Vec::new());
        if outcome == Outcome::Passed || outcome == Outcome::Skipped {
            doubts = readers.read(&formats::GO, &profile, probe.recorder())?;
        }
        let (reported, opened) = (self.read_children(&children, probe)?, opened_files(&log, &package.dir));
        // Go's log does not tell a program that was started from a file that was read.
        let may_be_program = |path: &&PathBuf| {
            path.metadata().ok().is_none_or(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
        };
        if package.starts_programs && opened.iter().filter(may_be_program).count() > reported {
            doubts.push(Doubt::on_all("it may have started a program that wrote no coverage"));
        }
        // Go does not measure _test.go files, so they count as data that each test of the package reads.
        probe.recorder().measure(Kind::Opened);
        opened
            .into_iter()
            .chain(package.test_files())
            .filter(|path| path.is_file())
            .for_each(|path| probe.opened(&path));

        let mut observation = probe.observe(test, &finished)?;
        observation.outcome = outcome;
        observation.doubts.extend(doubts);
        probe.report(observation)
    }

    /// Adds the coverage that subprocesses wrote, as they do from Go 1.20, and says how many there were.
    fn read_children(&self, folder: &Path, probe: &mut Probe<'_>) -> Result<usize> {
        let files = std::fs::read_dir(folder).in_file(folder)?.flatten();
        let count = files.filter(|file| file.file_name().to_string_lossy().starts_with("covcounters.")).count();
        let profile = folder.with_extension("out");
        let convert = Invocation::new("go", &self.root).args(["tool", "covdata", "textfmt", "-i"]).arg(folder);
        if count == 0 || convert.arg("-o").arg(&profile).run()?.exit != Exit::Code(0) {
            return Ok(0);
        }
        probe.readers().read(&formats::GO, &profile, probe.recorder())?;
        Ok(count)
    }
}

/// Each file that the log of a test says it opened or started, as often as it did.
fn opened_files(log: &Path, first_folder: &Path) -> Vec<PathBuf> {
    let (log, mut folder, mut opened) = (std::fs::read(log).unwrap_or_default(), first_folder.to_owned(), Vec::new());
    for line in String::from_utf8_lossy(&log).lines() {
        match line.split_once(' ') {
            Some(("chdir", path)) => folder = folder.join(path),
            Some(("open", path)) => opened.push(folder.join(path).clean()),
            _ => {}
        }
    }
    opened
}

impl Execute for Go {
    fn execute(&self, test: &TestCase, _: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        let (package, function) = &self.tests[test.place];
        let Package { program, dir, .. } = &self.packages[*package];
        let only = format!("-test.run=^{function}$");
        let finished = launch(Invocation::new(program, dir).args(["-test.v", "-test.paniconexit0", &only]))?;
        let printed = String::from_utf8_lossy(&finished.stdout);
        let outcome = match super::strict_outcome(&finished) {
            Outcome::Passed if !printed.contains(&format!("--- PASS: {function} (")) => Outcome::Skipped,
            outcome => outcome,
        };
        Ok((outcome, finished))
    }
}

impl Runner for Go {
    fn list(&mut self, purpose: Purpose) -> Result<Vec<TestCase>> {
        let (folder, flags) = match purpose {
            Purpose::Measure => ("go-measured", &["-cover", "-covermode=atomic", "-coverpkg=./..."][..]),
            Purpose::Run => ("go", &[][..]),
        };
        let (mut packages, mut cases) = (self.tested_packages()?, Vec::new());
        self.tests.clear();
        for (place, package) in packages.iter_mut().enumerate() {
            package.program = self.root.join(WORK_FOLDER).join(folder).join(format!("{}.test", package.import_path));
            build(&self.go(&["test", "-c"]).args(flags).arg("-o").arg(&package.program).arg(&package.import_path))?;
            let listed = Invocation::new(&package.program, &package.dir).arg("-test.list=.").output()?;
            for function in listed.lines().filter(|line| is_test_function(line)) {
                let (name, command) =
                    (format!("{}.{function}", package.import_path), format!("go test -run {function}"));
                // `go test` runs packages side by side, and the tests of one package in turn.
                let locks = vec![package.import_path.clone()];
                cases.push(TestCase { name, command, place: self.tests.len(), locks, serial: false });
                self.tests.push((place, function.into()));
            }
        }
        self.packages = packages;
        Ok(cases)
    }

    fn measure(&self, batch: &[TestCase], probe: &mut Probe<'_>) -> Result<()> {
        batch.iter().try_for_each(|test| self.measure_one(test, probe))
    }

    fn run(&self, tests: &[TestCase], options: RunOptions, report: Report<'_>) -> Result<()> {
        self.run_each(tests, options, report)
    }
}

/// The list also has benchmarks, and whatever `TestMain` prints.
fn is_test_function(line: &str) -> bool {
    ["Test", "Example", "Fuzz"].iter().any(|prefix| line.starts_with(prefix))
        && line.chars().all(|character| character.is_alphanumeric() || character == '_')
}
