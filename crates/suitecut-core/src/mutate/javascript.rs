//! Runs the tests of Jest and Vitest in a process that stays, since a start costs more than most files of tests.

use std::time::{Duration, Instant};

use super::bench::{Bench, Run};
use super::switchboard::{Setting, Switchboard};
use crate::Result;
use crate::model::{Outcome, TestCase};
use crate::runner::{FileServer, file_of_test};

pub(super) struct JavaScriptBench {
    pub(super) server: FileServer,
    pub(super) board: Switchboard,
}

impl JavaScriptBench {
    /// The tests share a file.
    fn ask(&mut self, tests: &[&str], setting: Setting, timeout: Duration) -> Result<(Vec<Outcome>, Duration)> {
        if !self.server.is_ready() {
            // The tool's config may load mutated code, which would then keep this setting.
            self.board.set(Setting::Plain)?;
            self.server.start()?;
        }
        self.board.set(setting)?;
        let began = Instant::now();
        Ok((self.server.run(tests, timeout)?, began.elapsed()))
    }
}

impl Bench for JavaScriptBench {
    fn board(&self) -> &Switchboard {
        &self.board
    }

    fn spare_steps(&self) -> u64 {
        1_000_000
    }

    fn run(&mut self, test: &TestCase, setting: Setting, timeout: Duration) -> Result<Run> {
        let (outcomes, time) = self.ask(&[&test.name], setting, timeout)?;
        let reading = self.board.read()?;
        Ok(Run { outcome: outcomes[0], exit_code: None, output: Vec::new(), seconds: time.as_secs_f64(), reading })
    }

    fn runs_groups(&self) -> bool {
        true
    }

    /// The file of the first test that has not passed runs next, with all its tests of the group.
    fn passing(&mut self, tests: &[&TestCase], setting: Setting, timeout: Duration) -> Result<usize> {
        let mut has_passed: Vec<Option<bool>> = vec![None; tests.len()];
        for first in 0..tests.len() {
            if has_passed[first].is_none() {
                let file = file_of_test(&tests[first].name);
                let places = Vec::from_iter((first..tests.len()).filter(|&it| file_of_test(&tests[it].name) == file));
                let names: Vec<&str> = places.iter().map(|&place| tests[place].name.as_str()).collect();
                let (outcomes, _) = self.ask(&names, setting, timeout)?;
                let ran_away = self.board.read()?.ran_away;
                for (place, outcome) in places.into_iter().zip(outcomes) {
                    has_passed[place] = Some(outcome == Outcome::Passed && !ran_away);
                }
            }
            if has_passed[first] != Some(true) {
                return Ok(first);
            }
        }
        Ok(tests.len())
    }
}
