//! `run --changed --update`: gives the verdict on a change, and brings the store up to date.

use std::collections::HashSet;

use super::choice::Share;
use super::execution::{record, start};
use super::results::{Ran, Unrun};
use crate::Result;
use crate::collect::{Plan, collect_after};
use crate::config::Project;
use crate::config::suites::full_name;
use crate::model::{Flaw, Outcome};
use crate::progress::Progress;
use crate::runner::{Account, TestResult};
use crate::store::{Store, Test};

/// `shares` were chosen by `store`, which is replaced.
pub(super) fn run_and_update(
    project: &Project,
    store: &Store,
    shares: &[Share],
    ran: &mut Ran,
    progress: &dyn Progress,
) -> Result<()> {
    let run_plainly = |share: &Share, ran: &mut Ran| {
        let account = start(share, Some(store), false, None, progress);
        record(share, account.map_err(|error| error.in_suite(&share.suite.name))?, false, Unrun::Lost, ran)
    };
    let (in_one_pass, in_two): (Vec<_>, Vec<_>) = shares.iter().partition(|share| share.command.measures_alike);
    in_two.into_iter().try_for_each(|share| run_plainly(share, ran))?;
    let is_unchanged = ran.selection.as_ref().is_some_and(|selection| selection.changed.is_empty());
    if is_unchanged && shares.iter().all(|share| share.pick.is_empty()) {
        return in_one_pass.into_iter().try_for_each(|share| run_plainly(share, ran));
    }

    let plan = Plan { runner: None, output: store.path().into(), shard: None, times: None, changed: true };
    let collected = match collect_after(project, &plan, &to_blame(ran, store), progress) {
        Ok(collected) => Ok(collected),
        Err(error) => Err(error.unless_interrupted()?),
    };
    for share in in_one_pass {
        match collected.as_ref().ok().and_then(|(store, measured)| green_account(share, store, measured)) {
            Some(account) => record(share, account, false, Unrun::Lost, ran)?,
            // Measuring is slower, and shows the user less. So a failure is left for the plain command to judge.
            None => run_plainly(share, ran)?,
        }
    }
    match collected {
        // Code that does not build cannot be measured either, and the verdict matters more.
        Err(error) if ran.results.has_failed => progress.warn(&format!("the store is as it was: {error}")),
        collected => _ = collected?,
    }
    Ok(())
}

/// The tests that failed. For a failure that belongs to no known test, all that were chosen.
fn to_blame(ran: &Ran, store: &Store) -> Vec<String> {
    let failed = Vec::from_iter(ran.results.failures().map(|result| result.name.clone()));
    let is_test = |name: &String| store.find(name).is_some() || ran.chosen.contains(name);
    if failed.iter().all(is_test) { failed } else { [&failed[..], &ran.chosen].concat() }
}

/// What the measuring says of a suite, if it took every wanted test that is left, and found nothing wrong.
fn green_account(Share { suite, pick, .. }: &Share, store: &Store, measured: &[String]) -> Option<Account> {
    let tests = measured.iter().filter_map(|name| Some(store.test(store.find(name)?)));
    let tests = Vec::from_iter(tests.filter(|test| test.suite.as_deref().unwrap_or_default() == suite.name));
    let is_green = |test: &&Test| {
        matches!(test.outcome, Outcome::Passed | Outcome::Skipped)
            && test.doubts.iter().all(|doubt| !matches!(doubt.reason, Flaw::RunFailed | Flaw::Unreported))
    };
    let names: HashSet<&str> = tests.iter().map(|test| test.name_in_suite()).collect();
    let gone = Vec::from_iter(pick.wanted.iter().map(|test| test.name.clone()).filter(|name| !names.contains(&**name)));
    let is_stored = |name: &String| store.find(&full_name(&suite.name, name)).is_some();
    let result = |test: &&Test| TestResult {
        seconds: test.seconds.unwrap_or_default(),
        ..TestResult::untimed(test.name_in_suite(), test.outcome, "")
    };
    (tests.iter().all(is_green) && !gone.iter().any(is_stored)).then(|| Account {
        results: tests.iter().map(result).collect(),
        gone,
        ..Account::default()
    })
}
