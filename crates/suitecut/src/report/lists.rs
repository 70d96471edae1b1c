//! The lists of tests that a reader can copy or download from the page.

use std::collections::HashSet;

use anyhow::Result;
use serde::Serialize;
use suitecut_core::ecosystem::filter_in_store;
use suitecut_core::store::TestId;

use super::findings::Findings;
use super::packing::pack;
use crate::words::counted;

/// For all lists together, once packed.
const MOST_BYTES: usize = 1_500_000;

#[derive(Serialize)]
pub(super) struct List {
    pub(super) title: String,
    /// The name of the download.
    file: &'static str,
    /// The whole text, with no name shortened or left out.
    pub(super) packed: String,
}

/// A list is left out where it cannot be whole: it is too long, or a name holds a line break.
pub(super) fn offered(findings: &Findings) -> Result<Vec<List>> {
    let kept = counted(findings.kept.len(), "kept test");
    let distinct = &findings.redundancy.kept;
    let kept_names: HashSet<&str> = findings.kept.iter().map(|&test| findings.matrix.name(test)).collect();
    // A filter that its tool would misread is not offered.
    let filter = filter_in_store(findings.store, |name| kept_names.contains(name)).ok().flatten();
    let choices = [
        (format!("{kept}, one name a line"), "keep.txt", lines(findings, &findings.kept)),
        (
            format!("{} without duplicates", counted(distinct.len(), "test")),
            "without-duplicates.txt",
            lines(findings, distinct),
        ),
        (format!("{kept}, as the runner's filter"), "keep-filter.txt", filter),
    ];
    let mut lists = Vec::new();
    let mut room = MOST_BYTES;
    for (title, file, text) in choices {
        let Some(packed) = text.as_ref().map(pack).transpose()? else { continue };
        let Some(rest) = room.checked_sub(packed.len()) else { break };
        room = rest;
        lists.push(List { title, file, packed });
    }
    Ok(lists)
}

fn lines(findings: &Findings, tests: &[TestId]) -> Option<String> {
    let names = tests.iter().map(|&test| findings.matrix.name(test));
    names.map(|name| (!name.contains(['\n', '\r'])).then(|| format!("{name}\n"))).collect()
}
