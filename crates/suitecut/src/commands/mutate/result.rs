//! What `mutate` prints and writes about a store's mutants.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;
use suitecut_core::InFile;
use suitecut_core::analysis::kills::{self, Finding};
use suitecut_core::model::{Kind, Mutant, MutantStatus};
use suitecut_core::mutate::{self, FairSample, NotMutated};
use suitecut_core::store::Store;

use crate::console::Console;
use crate::exit::Exit;
use crate::goal::shell_word;
use crate::mutants::{estimate, unmutated_code};
use crate::summary::Summary;
use crate::words::{counted, number, percent};

/// In the list of survivors, each side of a change is cut to this many characters.
const LONGEST_SIDE: usize = 45;
/// So many of them come before the first that differs.
const CONTEXT: usize = 15;

#[derive(Serialize)]
struct Json<'a> {
    mutants: Vec<JsonMutant<'a>>,
    stopped: Option<JsonSample>,
    not_mutated: NotMutated,
}

#[derive(Serialize)]
struct JsonSample {
    #[serde(flatten)]
    sample: FairSample,
    low: f64,
    high: f64,
}

#[derive(Serialize)]
struct JsonMutant<'a> {
    #[serde(flatten)]
    mutant: &'a Mutant,
    status: MutantStatus,
    killed_by: Vec<&'a str>,
}

/// A shard gets a report only if one is asked for.
pub(crate) fn present(store: &Store, report: Option<&Path>, console: &Console) -> Result<Exit> {
    let findings = kills::findings(store)?;
    let is_shard = mutate::is_shard(store)?;
    let sample = mutate::sample_if_stopped(store)?;
    let not_mutated = mutate::not_mutated(store)?;
    let beside_store = store.path().with_file_name("mutation-report.json");
    let report = report.or((!is_shard).then_some(&beside_store));
    if let Some(path) = report {
        std::fs::write(path, mutate::stryker_report(store, &findings)?.to_string()).in_file(path)?;
    }
    if console.wants_json() {
        let mutants = findings.iter().map(|Finding { mutant, status, killed_by, .. }| JsonMutant {
            mutant,
            status: *status,
            killed_by: killed_by.iter().map(|&test| store.test(test).name.as_str()).collect(),
        });
        let stopped = sample.map(|sample| {
            let (low, high) = sample.interval();
            JsonSample { sample, low, high }
        });
        return console.print_json(&Json { mutants: mutants.collect(), stopped, not_mutated }).map(|()| Exit::Done);
    }

    let mut summary = console.summary();
    summary.heading(sample.map_or_else(|| share_killed(&findings), estimate));
    if sample.is_some() {
        summary.line("The counts below are no fair sample, since they hold every verdict that is known.");
    }
    describe(store, &findings, &mut summary);
    if let Some(sentence) = unmutated_code(&not_mutated) {
        summary.gap().line(sentence);
    }
    if let Some(path) = report {
        let here = std::env::current_dir()?;
        summary.gap().line(format!("For Stryker's viewer: {}", shell_word(path.strip_prefix(here).unwrap_or(path))));
    }
    if is_shard {
        summary.next("suitecut merge STORE...", "join all the shards");
    } else {
        summary.next("suitecut minimize --list-out smoke.txt", "a short suite with the same coverage and kills");
        if findings.iter().any(|finding| finding.status == MutantStatus::Undecided) {
            summary.next("the same command again", "go on with the undecided mutants");
        }
    }
    console.print(&summary).map(|()| Exit::Done)
}

fn share_killed(findings: &[Finding]) -> String {
    let count = |status| findings.iter().filter(|finding| finding.status == status).count();
    let killed = count(MutantStatus::Killed);
    let valid = findings.len() - count(MutantStatus::Invalid);
    let share = percent(killed as f64, valid as f64);
    let at_least = if count(MutantStatus::Undecided) > 0 { "at least " } else { "" };
    format!("The tests kill {at_least}{} of {} ({share})", number(killed), counted(valid, "mutant"))
}

fn describe(store: &Store, findings: &[Finding], summary: &mut Summary) {
    let with = |status| findings.iter().filter(move |finding| finding.status == status);
    let witnesses: BTreeSet<_> = findings.iter().flat_map(|finding| &finding.killed_by).collect();
    let rows = [
        (MutantStatus::Killed, format!("killed, by {}", counted(witnesses.len(), "test"))),
        (MutantStatus::Survived, "survived: no test noticed them".into()),
        (MutantStatus::NotCovered, "not covered: no test runs their code".into()),
        (MutantStatus::Undecided, "undecided: not tried to the end".into()),
        (MutantStatus::Invalid, "more were set aside, since they do not compile".into()),
    ];
    let rows = rows.into_iter().map(|(status, meaning)| (with(status).count(), meaning));
    summary.table(&[">", ""], rows.filter(|(count, _)| *count > 0).map(|(count, meaning)| [number(count), meaning]));

    let survivors: Vec<&Finding> = with(MutantStatus::Survived).collect();
    let row = |Finding { mutant, .. }: &Finding| {
        [format!("{}:{}:{}", mutant.file, mutant.line, mutant.column), short_change(mutant)]
    };
    if !survivors.is_empty() {
        summary.heading("Survivors: a check is missing here, or the change does no harm");
        summary.list(&["", ""], survivors.into_iter().map(row));
        let unmeasured = store.tests().iter().filter(|test| test.sets[Kind::Line].is_none()).count();
        if unmeasured > 0 {
            let tests = counted(unmeasured, "test");
            summary
                .gap()
                .line(format!("{tests} without measured lines could not be tried, and may kill some of these."));
        }
    }
}

/// The part of a long change in which its two sides differ.
fn short_change(mutant: &Mutant) -> String {
    let [before, after] = [&mutant.original, &mutant.replacement].map(|side| side.split_whitespace().join(" "));
    let same = before.chars().zip(after.chars()).take_while(|(a, b)| a == b).count();
    let [original, replacement] = [before, after].map(|side| {
        let length = side.chars().count();
        let start = if length > LONGEST_SIDE { same.saturating_sub(CONTEXT) } else { 0 };
        let dots = |is_cut| if is_cut { "..." } else { "" };
        let shown = String::from_iter(side.chars().skip(start).take(LONGEST_SIDE));
        format!("{}{shown}{}", dots(start > 0), dots(length > start + LONGEST_SIDE))
    });
    Mutant { original, replacement, ..mutant.clone() }.change()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_change_shows_where_it_differs() {
        let text = |joint| format!("word == \"true\" || word == \"yes\" ||\n  word == \"sure\" {joint} word == \"on\"");
        let (file, operator) = Default::default();
        let mutant = Mutant {
            file,
            line: 1,
            column: 1,
            end_line: 2,
            end_column: 1,
            operator,
            original: text("||"),
            replacement: text("&&"),
        };
        assert_eq!(short_change(&mutant), r#"...word == "sure" || word == "on" -> ...word == "sure" && word == "on""#);
    }
}
