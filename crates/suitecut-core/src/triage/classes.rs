//! Failures that look alike, so that a first run needs only one of each kind.

use std::collections::HashMap;

use itertools::Itertools;
use lazy_regex::regex;

use super::bench::TestNo;
use super::report::Report;
use crate::Result;
use crate::analysis::cluster::{self, cluster};
use crate::matrix::Matrix;
use crate::store::{Store, TestId};

/// The files and lines that a message names.
pub(super) fn places(message: &str) -> Vec<(&str, u32)> {
    let found = regex!(r#"([\w./+-]+\.[A-Za-z]\w*)(?::|", line |\()([0-9]+)"#).captures_iter(message);
    found.map(|found| found.extract()).filter_map(|(_, [file, line])| Some((file, line.parse().ok()?))).collect()
}

/// Tests are in one class if C3 puts their profiles in one cluster, and they failed at the same places. Each class has its
/// quickest test first.
pub(super) fn classes(store: &Store, report: &Report, failing: &[TestNo]) -> Result<Vec<Vec<TestNo>>> {
    let mut chosen = vec![false; store.tests().len()];
    failing.iter().filter_map(|&test| report.ids[test]).for_each(|id| chosen[id as usize] = true);
    let matrix = Matrix::load_sample(store, cluster::default_criteria(store), &chosen)?;
    let clustering = cluster(&matrix, &cluster::Options::default());
    let homes: HashMap<TestId, usize> =
        clustering.groups().enumerate().flat_map(|(home, tests)| tests.iter().map(move |&it| (it, home))).collect();
    let kind = |test: &TestNo| {
        let reported = &report.tests[*test];
        let places = Vec::from_iter(places(&reported.message).into_iter().unique());
        (report.ids[*test].and_then(|id| homes.get(&id)), reported.outcome, places)
    };
    let by_time =
        failing.iter().copied().sorted_by(|&a, &b| report.tests[a].seconds.total_cmp(&report.tests[b].seconds));
    Ok(by_time.into_group_map_by(kind).into_values().sorted().collect())
}
