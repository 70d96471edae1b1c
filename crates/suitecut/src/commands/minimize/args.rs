//! The flags of `minimize`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use globset::Glob;
use suitecut_core::analysis::minimize::{Budget, Cost, Options};
use suitecut_core::store::{Store, TestId};
use suitecut_core::text::closest;

use crate::console::Console;
use crate::goal::{GoalArgs, cost_parser, read_old_list};
use crate::input::{ByArgs, InputArgs, ListOutArgs};
use crate::words::time;

const EXAMPLES: &str = "\
Examples:
  suitecut minimize --list-out smoke.txt              the cheapest suite with the same coverage
  suitecut minimize --margin 2 --keep 'regress/*'     twice the cost, to keep more of the faults
  suitecut minimize --budget 5min                     the most coverage in five minutes
  suitecut minimize --previous smoke.txt --list-out smoke.txt
                                                      renew a list, and change it little";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// What to save [default: time where every judged test has one]
    #[arg(long, ignore_case = true, value_parser = cost_parser())]
    pub(super) cost: Option<Cost>,
    /// Spend up to X times the cover's cost, on the tests likeliest to find other faults [default: none; after `mutate`, a few more tests]
    #[arg(long, value_name = "X", value_parser = margin)]
    margin: Option<f64>,
    /// Cover the most that fits a time (90s, 5min), a number of tests (200) or a share of the suite's cost (10%)
    #[arg(long, value_name = "X", value_parser = budget)]
    budget: Option<Budget>,
    /// Keep the tests whose names match
    #[arg(long, value_name = "GLOB")]
    keep: Vec<String>,
    #[command(flatten)]
    pub(super) goal: GoalArgs,
    /// The last list: prefer its tests, so that the new one differs little
    #[arg(long, value_name = "FILE")]
    previous: Option<PathBuf>,
    /// Seconds to search for a cheaper cover and a proof; 0 stops at the first cover and bound
    #[arg(long, value_name = "S", default_value = "10", value_parser = time_limit)]
    time_limit: Duration,
    /// Write a proof of the lower bound, which `suitecut verify` checks
    #[arg(long, value_name = "FILE")]
    pub(super) certificate: Option<PathBuf>,
    /// Name, for each dropped test, the kept ones that cover it
    #[arg(long)]
    pub(super) explain: bool,
    #[command(flatten)]
    pub(super) by: ByArgs,
    #[command(flatten)]
    pub(super) list: ListOutArgs,
    #[command(flatten)]
    pub(super) input: InputArgs,
}

fn margin(text: &str) -> Result<f64, &'static str> {
    let factor = text.trim_end_matches(['x', 'X', '×']).parse().ok();
    factor.filter(|factor| (1.0..f64::INFINITY).contains(factor)).ok_or("give a factor of 1 or more, such as 1.5")
}

fn budget(text: &str) -> Result<Budget, &'static str> {
    let budget = match text.trim().strip_suffix('%') {
        Some(share) => share.trim().parse().ok().filter(|it| (0.0..=100.0).contains(it)).map(Budget::Percent),
        None => {
            text.trim().parse().ok().map(Budget::Tests).or_else(|| Some(Budget::Seconds(time(text)?.as_secs_f64())))
        }
    };
    budget.ok_or("give a time (90s, 5min, 1h), a whole number of tests (200), or a share from 0% to 100%")
}

fn time_limit(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.or_else(|| time(text)).ok_or("give seconds, such as 30, or a time with its unit, such as 5min")
}

impl Args {
    pub(super) fn options(&self, store: &Store, console: &Console) -> Result<Options> {
        let mut goal = self.goal.goal(store)?;
        for pattern in &self.keep {
            goal.keep.extend(matching(store, pattern)?);
        }
        goal.keep.sort_unstable();
        goal.keep.dedup();
        let previous = read_old_list(store, self.previous.as_deref(), console)?;
        let Self { cost, margin, budget, time_limit, .. } = *self;
        Ok(Options { goal, cost, margin, budget, previous, time_limit, ..Options::default() })
    }
}

/// The tests that a pattern matches. Names often hold brackets, as in `parse[empty]`, so it also matches with those
/// taken literally. A pattern that matches none is likely a slip that would drop a test.
fn matching(store: &Store, pattern: &str) -> Result<Vec<TestId>> {
    let literal = pattern.split('*').map(globset::escape).collect::<Vec<_>>().join("*");
    let globs: Vec<_> = [pattern, &literal].into_iter().flat_map(Glob::new).map(|it| it.compile_matcher()).collect();
    let matches = |name: &str| name == pattern || globs.iter().any(|glob| glob.is_match(name));
    let tests: Vec<TestId> = (0..).zip(store.tests()).filter(|(_, test)| matches(&test.name)).map(|it| it.0).collect();
    if tests.is_empty() {
        let cure = match closest(pattern, store.tests().iter().map(|test| test.name.as_str())) {
            Some(name) => format!("Did you mean `{name}`?"),
            None => "A pattern must match the whole name, as in '*parse*'. `suitecut show --all` lists them.".into(),
        };
        bail!("--keep `{pattern}` matches no test\n{cure}");
    }
    Ok(tests)
}
