//! Runs pytest's tests in forks of a process that has collected them, since a start costs as much as hundreds of tests.
//!
//! A mutant in code that runs at import must be on from the start, so it gets a process of its own.

mod server;

use std::time::Duration;

use self::server::{Answer, Server};
use super::bench::{Bench, Run};
use super::schema::MutantId;
use super::switchboard::{Marks, Setting, Switchboard, VARIABLE};
use crate::model::{Outcome, TestCase};
use crate::process::Invocation;
use crate::{Error, InFile, Result};

const PLUGIN: &str = include_str!("suitecut_forks.py");

pub(super) struct PytestBench {
    pytest: Invocation,
    board: Switchboard,
    /// Started while no mutant was on.
    plain: Option<Started>,
    mutated: Option<Mutated>,
}

struct Started {
    server: Server,
    marks: Marks,
    steps: u64,
}

struct Mutated {
    id: MutantId,
    /// The only module that it has collected.
    module: Option<String>,
    /// `None` if the mutant keeps pytest from starting.
    server: Option<Server>,
}

impl PytestBench {
    pub(super) fn new(pytest: Invocation, board: Switchboard) -> Result<Self> {
        let folder = board.path().with_extension("pytest");
        std::fs::create_dir_all(&folder).in_file(&folder)?;
        std::fs::write(folder.join("suitecut_forks.py"), PLUGIN).in_file(&folder)?;
        let mut search = folder.clone().into_os_string();
        search.extend(pytest.variable("PYTHONPATH").iter().flat_map(|others| [":".as_ref(), others.as_os_str()]));
        let pytest = pytest
            .args(["-p", "suitecut_forks", "-p", "no:randomly", "-qq", "--basetemp"])
            .arg(folder.join("tmp"))
            .env("PYTHONPATH", search)
            .env(VARIABLE, board.path());
        Ok(Self { pytest, board, plain: None, mutated: None })
    }

    fn plain(&mut self) -> Result<&mut Started> {
        if self.plain.is_none() {
            self.board.set(Setting::Compare)?;
            let log = self.board.path().with_extension("log");
            let server = Server::start(&self.pytest, &log, None)?.ok_or_else(|| {
                Error::new("pytest does not start in suitecut's copy of the project")
                    .in_file(&log)
                    .cure("That file has what it printed. Check that the tests run in a fresh copy of the project.")
            })?;
            self.plain = Some(Started { server, marks: self.board.marks()?, steps: self.board.read()?.steps });
        }
        Ok(self.plain.as_mut().expect("it was just started"))
    }

    /// `None` if the mutant keeps pytest from starting.
    fn ask(&mut self, tests: &[&TestCase], setting: Setting, timeout: Duration) -> Result<Option<Answer>> {
        let plain = self.plain()?;
        let (start_steps, start_time) = (plain.steps, plain.server.start_time);
        let (id, most_steps) = match setting {
            Setting::Mutant { id, most_steps } if plain.marks.changed.contains(id) => (id, most_steps),
            _ => {
                self.board.set(setting)?;
                let answer = self.plain()?.server.ask(tests, timeout)?;
                if answer.is_none() {
                    self.plain = None;
                }
                return Ok(answer);
            }
        };
        // Most mutants fall to the first tests, so at first only their module is collected.
        let module = only_module(tests);
        let earlier = self.mutated.take().filter(|it| it.id == id);
        let mutated = match earlier {
            Some(earlier) if earlier.module.is_none() || earlier.module == module => earlier,
            earlier => {
                let module = module.filter(|_| earlier.is_none());
                self.board.set(Setting::Mutant { id, most_steps: most_steps.saturating_add(10 * start_steps) })?;
                let pytest = self.pytest.clone().env("SUITECUT_ONLY_MODULE", module.as_deref().unwrap_or_default());
                let log = self.board.path().with_extension("mutated.log");
                Mutated { id, module, server: Server::start(&pytest, &log, Some(timeout + 10 * start_time))? }
            }
        };
        self.board.set(setting)?;
        match &mut self.mutated.insert(mutated).server {
            Some(server) => server.ask(tests, timeout),
            None => Ok(None),
        }
    }
}

/// The name of the file that holds all these tests.
fn only_module(tests: &[&TestCase]) -> Option<String> {
    let module = |test: &TestCase| Some(test.name.split("::").next()?.rsplit('/').next()?.to_owned());
    let first = module(tests.first()?)?;
    tests.iter().all(|test| module(test).as_ref() == Some(&first)).then_some(first)
}

impl Bench for PytestBench {
    fn board(&self) -> &Switchboard {
        &self.board
    }

    fn spare_steps(&self) -> u64 {
        1_000_000
    }

    fn run(&mut self, test: &TestCase, setting: Setting, timeout: Duration) -> Result<Run> {
        let answer = self.ask(&[test], setting, timeout)?;
        let Answer { outcome, output, seconds, .. } =
            answer.unwrap_or(Answer { outcome: Outcome::Crashed, ..Answer::default() });
        Ok(Run { outcome, exit_code: None, output: output.into_bytes(), seconds, reading: self.board.read()? })
    }

    fn runs_groups(&self) -> bool {
        true
    }

    fn passing(&mut self, tests: &[&TestCase], setting: Setting, timeout: Duration) -> Result<usize> {
        let passed = self.ask(tests, setting, timeout)?.map_or(0, |answer| answer.passed);
        // A test may pass although a process that it started ran away.
        Ok(if passed == tests.len() && self.board.read()?.ran_away { 0 } else { passed })
    }

    fn start_up(&mut self) -> Result<Marks> {
        Ok(self.plain()?.marks.clone())
    }
}
