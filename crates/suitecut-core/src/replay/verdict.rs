//! Finds the failures of the project's own command that `run --changed` does not show.

use std::collections::BTreeSet;

use crate::run::Ran;
use crate::store::Store;
use crate::{Error, Result};

/// A failure counts as missed only if it repeats this many more times.
const CONFIRMATIONS: usize = 2;
/// The names of the failures that leave no results.
const ERROR: &str = "(build or start)";
const RUNAWAY: &str = "(no end)";

pub(super) type Names = BTreeSet<String>;

/// How a command ended.
pub(super) enum Verdict {
    Ran(Box<Ran>),
    /// It could not build or start the tests.
    Error(Error),
    /// It had to be ended.
    RanAway,
}

#[derive(Debug, Clone, Default)]
pub struct Overlooked {
    /// What began to fail under the project's own command, and not under `run --changed`.
    pub missed: BTreeSet<String>,
    /// The same, except that it did not fail each time, or also failed without the change.
    pub flaky: BTreeSet<String>,
}

impl Verdict {
    /// Only an interrupt stays an error.
    pub(super) fn of(ran: Result<Ran>) -> Result<Self> {
        ran.map_or_else(|error| error.unless_interrupted().map(Self::Error), |ran| Ok(Self::Ran(Box::new(ran))))
    }

    /// Each thing for which the command would not exit with 0.
    pub(super) fn failures(&self) -> Names {
        match self {
            Self::Ran(ran) => {
                let failed = ran.results.failures().map(|result| &result.name);
                failed.chain(ran.results.unrun.iter().map(|(name, _)| name)).cloned().collect()
            }
            Self::Error(_) => [ERROR.into()].into(),
            Self::RanAway => [RUNAWAY.into()].into(),
        }
    }

    /// For the verdict of `run --changed` with this store. `before` and `now` are the failures of the project's own command,
    /// and `run_again` gives them once more. It runs the whole suite, since a test may fail only after another.
    pub(super) fn overlooks(
        &self,
        store: &Store,
        [before, now]: [&Names; 2],
        mut run_again: impl FnMut() -> Result<Names>,
    ) -> Result<Overlooked> {
        let Self::Ran(ran) = self else { return Ok(Overlooked::default()) };
        let shown = self.failures();
        // What belongs to no test, such as a crash or a broken build, may go by another name in a smaller run.
        let is_test = |name: &str| store.find(name).is_some() || ran.chosen.iter().any(|chosen| chosen == name);
        let is_shown = |name: &String| shown.contains(name) || (!shown.is_subset(before) && !is_test(name));
        let missed = now.difference(before).filter(|name| !is_shown(name)).cloned().collect();
        let mut overlooked = Overlooked { missed, flaky: Names::new() };
        for _ in 0..CONFIRMATIONS {
            if !overlooked.missed.is_empty() {
                let again = run_again()?;
                overlooked.excuse(|name| !again.contains(name));
            }
        }
        Ok(overlooked)
    }
}

impl Overlooked {
    pub(super) fn excuse(&mut self, is_flaky: impl Fn(&String) -> bool) {
        self.flaky.extend(self.missed.extract_if(.., |name| is_flaky(name)));
    }
}
