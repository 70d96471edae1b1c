//! Fits the script's data into the page: the table's rows, then profiles, sources and call sequences while room lasts.
//!
//! The rows are plain JSON, so that the page starts at once. The rest is gzipped, and is read when a test is opened.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use serde::Serialize;
use suitecut_core::model::demangle;
use suitecut_core::store::{Store, TestId};

use super::curve::{Curve, Reading};
use super::evidence::{self, Evidence};
use super::findings::Findings;
use super::heat::HeatMap;
use super::lists::{self, List};
use super::packing::{pack, script_safe};
use super::table::{self, RowBuilder, Test};
use crate::markup::shown;

/// With the findings, which are bounded in number and length, this keeps a page under 10 MB.
const DATA_BYTES: usize = 7_500_000;
const TABLE_BYTES: usize = 3_000_000;
/// For the whole text of names that are shown shortened, so that a search finds any part of them.
const LONG_NAME_BYTES: usize = 1_000_000;
/// How many entries of the matrix the page takes however well they compress, since a browser must unpack them.
const MOST_ENTRIES: usize = 6_000_000;

pub(super) struct Embedded {
    /// Safe inside a `<script>` element.
    pub(super) json: String,
    /// How many tests have a row in the table.
    pub(super) listed: usize,
    /// The titles of the lists that can be taken out of the page.
    pub(super) lists: Vec<String>,
    /// How many long names can be searched only as they are shown.
    pub(super) without_whole_name: usize,
    /// How many of the judged ones lack their profile.
    pub(super) without_profile: usize,
    /// How many files lack their text, though the store has it.
    pub(super) without_source: usize,
    /// How many call sequences of listed tests are left out.
    pub(super) without_calls: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Data<'a> {
    tests: &'a [Test],
    whole_names: BTreeMap<TestId, &'a str>,
    lists: &'a [List],
    curve: &'a [Reading],
    heat_map: &'a HeatMap,
    evidence: String,
    sources: BTreeMap<usize, String>,
    calls: BTreeMap<usize, String>,
}

impl Embedded {
    pub(super) fn new(
        findings: &Findings,
        linked: &[TestId],
        heat_map: &HeatMap,
        curve: Option<&Curve>,
    ) -> Result<Self> {
        let (tests, table_bytes) = table_rows(findings, linked)?;
        let (whole_names, without_whole_name) = whole_names(findings.store, &tests)?;
        let lists = lists::offered(findings)?;
        let list_bytes: usize = lists.iter().map(|list| list.packed.len()).sum();
        let mut room = DATA_BYTES.saturating_sub(table_bytes + script_safe(&whole_names)?.len() + list_bytes);
        let ids = tests.iter().map(|test| test.named.id);
        let judged: Vec<TestId> = ids.filter(|&test| findings.matrix.row_of(test).is_some()).collect();
        let (profiled, evidence, packed) = profiles(findings, &judged, room / 2)?;
        room = room.saturating_sub(packed.len());

        let mut seen = HashSet::new();
        let sequences = tests.iter().filter_map(|test| Some((test.calls?, test.named.id)));
        let sequences: Vec<(usize, TestId)> = sequences.filter(|&(number, _)| seen.insert(number)).collect();
        let source_room = if sequences.is_empty() { room } else { room * 2 / 3 };
        let (sources, without_source) =
            sources(findings.store, &evidence, if findings.with_source { source_room } else { 0 })?;
        room -= sources.values().map(String::len).sum::<usize>();
        let calls = calls(findings.store, &sequences, room)?;

        let curve = curve.map_or(&[][..], |curve| &curve.readings);
        Ok(Self {
            listed: tests.len(),
            lists: lists.iter().map(|list| list.title.clone()).collect(),
            without_whole_name,
            without_profile: judged.len() - profiled,
            without_source,
            without_calls: sequences.len() - calls.len(),
            json: script_safe(&Data {
                tests: &tests,
                whole_names,
                lists: &lists,
                curve,
                heat_map,
                evidence: packed,
                sources,
                calls,
            })?,
        })
    }
}

/// The rows that fit, and their size.
fn table_rows(findings: &Findings, linked: &[TestId]) -> Result<(Vec<Test>, usize)> {
    let mut builder = RowBuilder::new(findings);
    let mut rows = Vec::new();
    let mut bytes = 0;
    for test in table::by_priority(findings, linked) {
        let row = builder.row(test);
        let size = script_safe(&row)?.len() + 1;
        if bytes + size > TABLE_BYTES {
            break;
        }
        bytes += size;
        rows.push(row);
    }
    Ok((rows, bytes))
}

/// The names that fit, of those that the rows show altered, and how many do not.
fn whole_names<'a>(store: &'a Store, rows: &[Test]) -> Result<(BTreeMap<TestId, &'a str>, usize)> {
    let mut names = BTreeMap::new();
    let mut room = LONG_NAME_BYTES;
    let mut left_out = 0;
    for row in rows {
        let whole = store.test(row.named.id).name.as_str();
        if whole == row.named.name {
            continue;
        }
        match room.checked_sub(script_safe(&whole)?.len()) {
            Some(rest) => {
                room = rest;
                names.insert(row.named.id, whole);
            }
            None => left_out += 1,
        }
    }
    Ok((names, left_out))
}

/// The evidence for as many of the first tests as fit: their number, the evidence, and its packed form.
fn profiles(findings: &Findings, tests: &[TestId], room: usize) -> Result<(usize, Evidence, String)> {
    let matrix = &findings.matrix;
    let mut rows = HashSet::new();
    let mut entries = 0;
    let within = |test: &&TestId| {
        entries += matrix.row_of(**test).filter(|&row| rows.insert(row)).map_or(0, |row| matrix.row(row).len());
        entries <= MOST_ENTRIES
    };
    let mut count = tests.iter().take_while(within).count();
    loop {
        let evidence = Evidence::new(findings, &tests[..count])?;
        let packed = pack(&evidence)?;
        if packed.len() <= room || count == 0 {
            return Ok((count, evidence, packed));
        }
        // Tests share points, so the size falls more slowly than their number.
        count = (count as f64 * (room as f64 / packed.len() as f64).powi(2).min(0.8)) as usize;
    }
}

/// The excerpts that fit, by the place of their file in the evidence, and how many do not.
fn sources(store: &Store, evidence: &Evidence, mut room: usize) -> Result<(BTreeMap<usize, String>, usize)> {
    let mut sources = BTreeMap::new();
    let mut left_out = 0;
    for (place, (file, lines)) in evidence.lines().into_iter().enumerate() {
        let Some(source) = store.shareable_source(file)? else { continue };
        let packed = pack(&evidence::excerpt(&source, &lines))?;
        match room.checked_sub(packed.len()) {
            Some(rest) => {
                room = rest;
                sources.insert(place, packed);
            }
            None => left_out += 1,
        }
    }
    Ok((sources, left_out))
}

/// The first call sequences, by their number, up to one that does not fit.
fn calls(store: &Store, sequences: &[(usize, TestId)], mut room: usize) -> Result<BTreeMap<usize, String>> {
    let mut calls = BTreeMap::new();
    for &(number, test) in sequences {
        let mut sequence = store.calls(test)?.unwrap_or_default();
        sequence.symbols.iter_mut().for_each(|symbol| *symbol = shown(&demangle(symbol)));
        let packed = pack(&sequence)?;
        let Some(rest) = room.checked_sub(packed.len()) else { break };
        room = rest;
        calls.insert(number, packed);
    }
    Ok(calls)
}
