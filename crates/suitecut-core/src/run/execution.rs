//! Starts one suite's own command, and accounts for each of its tests.

use std::collections::HashSet;
use std::time::Instant;

use super::budget;
use super::choice::Share;
use super::results::{Ran, Unrun};
use crate::config::suites::full_name;
use crate::ecosystem::run_build_command;
use crate::progress::Progress;
use crate::runner::{Account, News, Opening, Order, Purpose};
use crate::store::{Store, work_folder};
use crate::{Result, change};

/// An empty choice starts nothing. To a runner it could even mean "all".
pub(super) fn start(
    share: &Share,
    store: Option<&Store>,
    shadow: bool,
    deadline: Option<Instant>,
    progress: &dyn Progress,
) -> Result<Account> {
    let Share { suite, command, pick, is_whole, must_build, doubts_list } = share;
    if pick.is_empty() && !must_build && !shadow {
        return Ok(Account::default());
    }
    progress.start("Building and running the tests", None);
    work_folder::prepare(&suite.site.root);
    run_build_command(suite)?;
    let opening = Opening::new(suite, Purpose::Run)?;
    let all_known = shadow.then(|| pick.of_all_known());
    let order = Order {
        doubts_list: *doubts_list,
        pick: (!is_whole).then(|| all_known.as_ref().unwrap_or(pick)),
        jobs: suite.collect.jobs.map(usize::from),
        timeout: suite.collect.timeout.and(suite.collect.timeout()),
        deadline,
        progress,
    };
    if deadline.is_some() && !command.keeps_a_budget && !pick.wanted.is_empty() {
        return budget::in_parts(share, store, order, |order| (command.run)(&opening, order));
    }
    (command.run)(&opening, &order)
}

/// Adds what became of one suite's tests. `reason` is why a wanted test may lack a result.
pub(super) fn record(share: &Share, mut account: Account, shadow: bool, reason: Unrun, ran: &mut Ran) -> Result<()> {
    let Share { suite, pick, is_whole, .. } = share;
    let reported: HashSet<&str> = account.results.iter().map(|result| result.name.as_str()).collect();
    // Without a filter nothing was left out. So a stored test that a sound run did not report is no longer there.
    // A run that reports none at all is not sound.
    if *is_whole && pick.news != News::Nowhere && account.failure.is_none() && !reported.is_empty() {
        let is_reported = |name: &String| reported.contains(&**name);
        let absent = pick.wanted.iter().filter(|it| !is_reported(&it.name) && !it.part_of.iter().any(is_reported));
        let absent = absent.filter(|test| !account.unfinished.iter().any(|start| test.name.starts_with(start)));
        account.gone.extend(absent.map(|test| test.name.clone()));
    }
    let gone: HashSet<&str> = account.gone.iter().map(String::as_str).collect();
    let programs: HashSet<&str> =
        pick.wanted.iter().chain(&pick.spared).filter_map(|test| test.part_of.as_deref()).collect();
    let kept = pick.wanted.iter().map(|test| test.name.as_str()).filter(|name| !gone.contains(name));
    let is_new = |name: &&str| !pick.knows(name) && pick.takes(name) && !programs.contains(name);
    let new = account.results.iter().map(|result| result.name.as_str()).filter(is_new);
    let chosen: Vec<&str> = kept.chain(new).collect();
    ran.suite_size += chosen.len() + pick.spared.len();
    let chosen = chosen.into_iter().chain(account.redefined.iter().map(String::as_str));
    ran.chosen.extend(chosen.map(|name| full_name(&suite.name, name)));

    let expected = if shadow { &[&pick.wanted[..], &pick.spared].concat() } else { &pick.wanted };
    let outcomes = ran.results.add(suite, account, expected, reason);
    change::note_outcomes(&suite.site.root, outcomes.iter().map(|(name, outcome)| (name.as_str(), *outcome)))
}
