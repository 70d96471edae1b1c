//! Spends a time budget on the tests that are likeliest to fail.

use std::collections::HashMap;
use std::time::Instant;

use super::choice::Share;
use crate::Result;
use crate::analysis::order::order;
use crate::change;
use crate::config::suites::full_name;
use crate::matrix::Matrix;
use crate::model::{Criterion, TestCase};
use crate::progress::Progress;
use crate::runner::{Account, Order, Pick};
use crate::store::{Store, TestId};

/// Puts the wanted tests in the order of `suitecut order`, after those that the store does not know.
pub(super) fn likeliest_first(shares: &mut [Share], store: &Store, progress: &dyn Progress) -> Result<()> {
    let Some(root) = shares.first().map(|share| share.suite.site.root.clone()) else { return Ok(()) };
    let ids = |share: &Share| -> Vec<TestId> {
        share.pick.wanted.iter().filter_map(|test| store.find(&full_name(&share.suite.name, &test.name))).collect()
    };
    let known: Vec<TestId> = shares.iter().flat_map(ids).collect();
    let failed: Vec<TestId> = change::last_failed(&root)?.iter().filter_map(|name| store.find(name)).collect();
    let matrix = Matrix::load(store, store.criteria().without(Criterion::Calls))?;
    let ordered = order(&matrix, &known, &failed, progress)?.tests;
    let ranks: HashMap<&str, usize> = ordered.into_iter().map(|test| store.test(test).name.as_str()).zip(0..).collect();
    shares.iter_mut().for_each(|share| share.rank(&ranks));
    Ok(())
}

/// For a command that can neither be given an order nor be stopped between two tests. It is started for one part after
/// another, each of which should take half of the time that is left. A test whose time is unknown is a part of its own.
pub(super) fn in_parts(
    share: &Share,
    store: Option<&Store>,
    order: Order,
    start: impl Fn(&Order) -> Result<Account>,
) -> Result<Account> {
    let Share { suite, pick, .. } = share;
    let seconds = |test: &TestCase| store?.test(store?.find(&full_name(&suite.name, &test.name))?).seconds;
    let mut account = Account::default();
    let mut done = 0;
    while let Some(left) = order.deadline.and_then(|deadline| deadline.checked_duration_since(Instant::now()))
        && done < pick.wanted.len()
    {
        let sums = pick.wanted[done..].iter().scan(0.0, |sum, test| {
            *sum += seconds(test).unwrap_or(f64::INFINITY);
            Some(*sum)
        });
        let end = done + sums.take_while(|sum| *sum <= left.as_secs_f64() / 2.0).count().max(1);
        let others = [&pick.wanted[..done], &pick.wanted[end..], &pick.spared].concat();
        let mut part = Pick::new(pick.wanted[done..end].to_vec(), others, |_| false);
        if done == 0 {
            part.edited.clone_from(&pick.edited);
        }
        account.join(start(&Order { pick: Some(&part), deadline: None, ..order })?);
        done = end;
    }
    // A coarse filter runs some tests in several parts.
    Ok(account.without_repeats())
}
