//! What became of each test that a run was asked for.

use crate::runner::TestResult;

/// Why a test has no result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unrun {
    OverBudget,
    /// The runner was given the test and did not report it.
    Lost,
}

#[derive(Debug, Default)]
pub struct Results {
    /// In the order in which they were asked for. Only failures keep their output. After the tests come the
    /// failures that belong to none of them, such as that of a hook at the end of the session.
    pub ran: Vec<TestResult>,
    pub unrun: Vec<(String, Unrun)>,
}

impl Results {
    pub fn failures(&self) -> impl Iterator<Item = &TestResult> {
        self.ran.iter().filter(|result| result.outcome.is_failure())
    }
}
