//! Plain shell commands, one for each test, run from the project root.

use std::path::{Path, PathBuf};

use super::interface::Runner;
use super::kind::{Draft, Evidence, Key, Problem, RunnerKind};
use super::one_by_one::OneByOne;
use super::signs::quoted;
use super::tests_file;
use crate::config::RunnerConfig;
use crate::coverage::Launch;
use crate::model::{Outcome, TestCase};
use crate::process::{Finished, Invocation};
use crate::{Error, InFile, Result, text};

const USUAL_FILE: &str = "tests.tsv";

pub(super) const COMMANDS: RunnerKind = RunnerKind {
    name: "commands",
    keys: &[Key::text("tests", "One test a line: its name, a tab, and its shell command.")],
    detect: |root| root.join(USUAL_FILE).is_file().then_some(Evidence::ListOfTests),
    search: None,
    draft,
    problems,
    open,
};

fn draft(root: &Path, draft: &mut Draft) {
    draft.runner.set_text("tests", USUAL_FILE);
    draft.find_test_folders(root);
}

fn problems(root: &Path, config: &RunnerConfig) -> Vec<Problem> {
    let Some(missing) = config.text("tests").filter(|file| !root.join(file).exists()) else { return Vec::new() };
    let example = format!("printf '%s\\t%s\\n' NAME 'COMMAND' >> {}", quoted(missing));
    vec![Problem::new("there is no file of tests yet", example)]
}

fn open(root: &Path, config: &RunnerConfig) -> Result<Box<dyn Runner>> {
    let file = config.text("tests").ok_or_else(|| {
        Error::new("the runner `commands` has no file of tests")
            .cure("Set `tests = \"tests.tsv\"` under [runner], or pass --tests FILE.")
    })?;
    Ok(Box::new(Commands { root: root.into(), file: root.join(file) }))
}

struct Commands {
    root: PathBuf,
    file: PathBuf,
}

impl OneByOne for Commands {
    fn list(&mut self) -> Result<Vec<TestCase>> {
        tests_file::parse(&text::read(&self.file)?).in_file(&self.file)
    }

    fn execute(&self, test: &TestCase, _: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        let finished = launch(Invocation::shell(&test.command, &self.root))?;
        Ok((finished.exit.outcome(), finished))
    }
}
