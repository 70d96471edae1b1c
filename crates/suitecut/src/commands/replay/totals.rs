//! What is summed up alike for commits and for seeded edits.

use std::collections::BTreeSet;

use suitecut_core::replay::Overlooked;

use crate::summary::Summary;

pub(super) fn mean(shares: impl Iterator<Item = f64>) -> Option<f64> {
    let shares: Vec<f64> = shares.collect();
    (!shares.is_empty()).then(|| shares.iter().sum::<f64>() / shares.len() as f64)
}

pub(super) fn flaky<'a>(overlooked: impl Iterator<Item = &'a Overlooked>) -> BTreeSet<&'a str> {
    overlooked.flat_map(|it| &it.flaky).map(String::as_str).collect()
}

pub(super) fn describe_flaky(flaky: BTreeSet<&str>, summary: &mut Summary) {
    if !flaky.is_empty() {
        let names = summary.few(flaky.into_iter());
        summary.gap().line(format!("Not counted, since they fail only at times: {names}."));
    }
}
