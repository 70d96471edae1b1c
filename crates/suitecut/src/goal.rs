//! What `minimize` and `verify` share: the flags that set the goal, and costs as people read them.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use suitecut_core::analysis::goal::{Cost, Goal};
use suitecut_core::model::{Criteria, Criterion};
use suitecut_core::progress::Progress;
use suitecut_core::store::{Store, TestId};
use suitecut_core::text::TestList;

use crate::console::Console;
use crate::words::{counted, duration, quoted};

#[derive(Debug, clap::Args)]
pub(crate) struct GoalArgs {
    /// Cover each point with N tests, where that many run it
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    depth: u32,
    /// Also keep every known fault detected
    #[arg(long)]
    keep_faults: bool,
    /// Tests to do without, one name a line; what only they run is given up
    #[arg(long, value_name = "FILE")]
    exclude_list: Option<PathBuf>,
}

impl GoalArgs {
    pub(crate) fn goal(&self, store: &Store) -> Result<Goal> {
        let exclude = self.exclude_list.as_ref().map_or(Ok(Vec::new()), |path| read_list(store, path))?;
        Ok(Goal { depth: self.depth, keep_faults: self.keep_faults, keep: Vec::new(), exclude })
    }

    /// These flags again, each after a space, for a hint.
    pub(crate) fn again(&self) -> String {
        let depth = (self.depth > 1).then(|| format!(" --depth {}", self.depth));
        let faults = self.keep_faults.then(|| " --keep-faults".to_owned());
        let exclude = self.exclude_list.as_ref().map(|path| format!(" --exclude-list {}", shell_word(path)));
        [depth, faults, exclude].into_iter().flatten().collect()
    }
}

pub(crate) fn shell_word(path: &Path) -> String {
    quoted(&path.to_string_lossy()).into_owned()
}

/// A call sequence is no set of points, so it cannot be covered.
pub(crate) fn coverable(store: &Store, asked: &[Criterion]) -> Result<Criteria> {
    anyhow::ensure!(
        !asked.contains(&Criterion::Calls),
        "a call sequence is not a set of points that tests can cover\n\
         Leave `calls` out of --by. `suitecut redundant` compares call sequences."
    );
    Ok(store.criteria().without(Criterion::Calls))
}

fn names(store: &Store) -> Vec<&str> {
    store.tests().iter().map(|test| test.name.as_str()).collect()
}

/// The tests of a list file, in its order. A name that the suite lacks is an error.
pub(crate) fn read_list(store: &Store, path: &Path) -> Result<Vec<TestId>> {
    Ok(TestList::read_known(path, &names(store))?.into_iter().map(|test| test as TestId).collect())
}

/// The tests of a list from an earlier run, which may name some that have gone since.
pub(crate) fn read_old_list(store: &Store, path: Option<&Path>, console: &Console) -> Result<Vec<TestId>> {
    let Some(path) = path else { return Ok(Vec::new()) };
    let list = TestList::read(path, &names(store))?;
    if let Some((line, name)) = list.unknown.first() {
        let ignored = counted(list.unknown.len(), "such line");
        console.warn(&format!("{}:{line}: the suite has no test `{name:.200}`; ignoring {ignored}", path.display()));
    }
    Ok(list.tests.into_iter().map(|test| test as TestId).collect())
}

/// Reads the value of `--cost`.
pub(crate) fn cost_parser() -> impl TypedValueParser<Value = Cost> {
    let cost = |text: String| if text.eq_ignore_ascii_case("time") { Cost::Time } else { Cost::Count };
    PossibleValuesParser::new(["count", "time"]).map(cost)
}

/// `12 tests` or `3.4 s`.
pub(crate) fn cost_text(unit: Cost, cost: u64) -> String {
    if unit == Cost::Time { duration(unit.value(cost)) } else { counted(cost, "test") }
}

/// A whole number of tests, or seconds.
pub(crate) fn cost_json(unit: Cost, cost: u64) -> serde_json::Value {
    if unit == Cost::Time { unit.value(cost).into() } else { cost.into() }
}
