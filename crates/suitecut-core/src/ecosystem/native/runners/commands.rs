//! Plain shell commands, one for each test, run from the project root.

use std::path::{Path, PathBuf};

use super::building::Building;
use super::setup::has_c_sources;
use super::tests_file;
use crate::config::RunnerConfig;
use crate::coverage::Launch;
use crate::ecosystem::native::build::systems::BuildSystem;
use crate::ecosystem::native::build::systems::make::Make;
use crate::ecosystem::native::cases::{Case, LIST_CASES, RUN_CASE, cases_by_command};
use crate::model::{Outcome, TestCase};
use crate::paths::BuildCopy;
use crate::runner::{
    Draft, Evidence, Key, Lister, OneByOne, Opening, OwnCommand, Problem, RunnerKind, quoted, run_one_by_one,
};
use crate::site::Finished;
use crate::store::{Store, StoreWriter};
use crate::surroundings::Unseen;
use crate::{Error, InFile, Result, text};

const USUAL_FILE: &str = "tests.tsv";

pub(super) const COMMANDS: RunnerKind = RunnerKind {
    name: "commands",
    keys: &[Key::text("tests", "One test a line: its name, a tab, and its shell command."), LIST_CASES, RUN_CASE],
    detect: |root| root.join(USUAL_FILE).is_file().then_some(Evidence::ListOfTests),
    search: None,
    draft,
    problems,
    open: |opening| Ok(Box::new(open(opening)?)),
    own_command: OwnCommand {
        keeps_a_budget: true,
        ..OwnCommand::compiled(|opening, order| run_one_by_one(open(opening)?, order))
    },
    filter: |names| Ok(names.wanted.join("\n")),
};

fn draft(root: &Path, draft: &mut Draft) {
    draft.runner.set_text("tests", USUAL_FILE);
    draft.find_test_folders(root);
    // A Makefile that another build system wrote is not ours to run in a copy.
    let is_generated = ["CMakeLists.txt", "configure"].iter().any(|name| root.join(name).exists());
    draft.build_system = (Make.is_used_in(root) && !is_generated && has_c_sources(root)).then(|| Make.name());
}

fn problems(root: &Path, config: &RunnerConfig) -> Vec<Problem> {
    let Some(missing) = config.text("tests").filter(|file| !root.join(file).exists()) else { return Vec::new() };
    let example = format!("printf '%s\\t%s\\n' NAME 'COMMAND' >> {}", quoted(missing));
    vec![Problem::new("there is no file of tests yet", example)]
}

fn open(opening @ Opening { suite, config, .. }: &Opening) -> Result<Commands> {
    let root = &suite.site.root;
    if config.text("tests").is_none() && config.text(LIST_CASES.name).is_none() {
        return Err(Error::new("the runner `commands` has no file of tests")
            .cure("Set `tests = \"tests.tsv\"` under [runner], or pass --tests FILE."));
    }
    Ok(Commands {
        file: config.text("tests").map(|file| root.join(file)),
        building: Building::new(opening, root)?,
        config: (*config).clone(),
        cases: Vec::new(),
        scripts: Vec::new(),
    })
}

struct Commands {
    file: Option<PathBuf>,
    building: Building,
    config: RunnerConfig,
    /// Those that `list_cases` gave. They come first, so the index of such a test is that of its case.
    cases: Vec<Case>,
    /// The shell command of each test, by its index. The test itself keeps only a digest of it.
    scripts: Vec<String>,
}

impl Lister for Commands {
    fn build(&mut self) -> Result<()> {
        self.building.update()
    }

    fn unseen(&self) -> Result<Unseen> {
        Ok(self.building.unseen())
    }

    fn build_copy(&self) -> Option<Box<dyn BuildCopy>> {
        self.building.copy()
    }

    fn record_build(&self, writer: &StoreWriter, earlier: Option<&Store>) -> Result<()> {
        self.building.record(Default::default(), writer, earlier)
    }

    fn list(&mut self) -> Result<Vec<TestCase>> {
        let shell = self.building.dir.invocation("true", &self.building.dir.source);
        self.cases = cases_by_command(&self.config, &shell)?.unwrap_or_default();
        let command = self.config.text(RUN_CASE.name).unwrap_or_default();
        let case = |case: &Case| TestCase { name: case.name.clone(), command: command.into(), ..TestCase::default() };
        let mut tests: Vec<TestCase> = self.cases.iter().map(case).collect();
        if let Some(file) = &self.file {
            tests.extend(tests_file::parse(&text::read(file)?).in_file(file)?);
        }
        self.scripts = tests.iter().map(|test| test.command.clone()).collect();
        Ok(tests.into_iter().enumerate().map(|(index, test)| TestCase { index, ..test }).collect())
    }
}

impl OneByOne for Commands {
    fn execute(&self, test: &TestCase, scratch: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        if let Some(case) = self.cases.get(test.index) {
            return case.execute(scratch, launch);
        }
        let finished = launch(self.building.dir.shell(&self.scripts[test.index]))?;
        Ok((finished.exit.outcome(), finished))
    }
}
