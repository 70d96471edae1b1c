//! What `replay` says of the seeded edits.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::Serialize;
use suitecut_core::replay::{Fault, Place};

use super::totals::{describe_flaky, flaky, mean};
use crate::summary::Summary;
use crate::words::{counted, number, percent};

/// How many lines of an edit are shown without `--all`.
const LINES_SHOWN: usize = 6;

pub(super) struct FaultReport {
    pub(super) faults: Vec<Fault>,
    pub(super) seed: u64,
}

/// A line of progress.
pub(super) fn note(fault: &Fault) -> String {
    let fate = match (fault.failures, fault.overlooked.missed.len()) {
        (0, _) => "nothing fails".into(),
        (failures, 0) => format!("{}, none missed", counted(failures, "failure")),
        (failures, missed) => format!("{}, {} missed", counted(failures, "failure"), number(missed)),
    };
    format!("{}:{}: {fate}", fault.edit.file, fault.edit.line)
}

impl FaultReport {
    pub(super) fn misses(&self) -> impl Iterator<Item = &Fault> {
        self.faults.iter().filter(|fault| fault.is_missed())
    }

    fn flaky(&self) -> BTreeSet<&str> {
        flaky(self.faults.iter().map(|fault| &fault.overlooked))
    }

    pub(super) fn describe(&self, summary: &mut Summary) {
        let tried = counted(self.faults.len(), "seeded edit");
        summary.heading(match (failing(&self.faults), self.misses().count()) {
            (0, _) => format!("Of {tried}, none made a test fail, so they show nothing about selection"),
            (failing, 0) => format!("Of {tried}, {} made tests fail, and no failure was missed", number(failing)),
            (failing, missed) => {
                format!(
                    "Of {tried}, {} made tests fail, and selection missed failures of {}",
                    number(failing),
                    number(missed)
                )
            }
        });
        let by_place = BTreeMap::from_iter(self.faults.iter().into_group_map_by(|fault| fault.edit.place));
        let row = |(place, faults): (Place, Vec<&Fault>)| {
            let missed = faults.iter().filter(|fault| fault.is_missed()).count();
            let share = mean_share(faults.iter().copied()).map(|share| percent(share, 1.0)).unwrap_or_default();
            [place.words().into(), number(faults.len()), number(failing(faults)), number(missed), share]
        };
        let headers = ["", ">edits", ">that fail", ">missed", ">tests selected"];
        summary.gap().table(&headers, by_place.into_iter().map(row));

        let (all, shown) = (self.misses().count(), summary.shown(self.misses().count()));
        self.misses().take(shown).for_each(|fault| describe_miss(fault, summary));
        if shown < all {
            summary.gap().line(format!("... and {} more (--all lists them)", number(all - shown)));
        }
        describe_flaky(self.flaky(), summary);
    }

    pub(super) fn json(&self) -> FaultsJson<'_> {
        FaultsJson {
            tried: self.faults.len(),
            failing: failing(&self.faults),
            missed: self.misses().map(EditJson::new).collect(),
            seed: self.seed,
            mean_share: mean_share(&self.faults),
            flaky: self.flaky(),
            edits: self.faults.iter().map(EditJson::new).collect(),
        }
    }
}

fn describe_miss(Fault { edit, overlooked, .. }: &Fault, summary: &mut Summary) {
    let tests = summary.few(overlooked.missed.iter().map(String::as_str));
    summary.heading(format!("Missed after an edit to {}:{}", edit.file, edit.line)).line(format!("  {tests}"));
    // The first two lines of the diff name the file.
    let changed = edit.diff.lines().skip(2).filter(|line| line.starts_with(['-', '+'])).collect_vec();
    let shown = if summary.shows_all() { changed.len() } else { changed.len().min(LINES_SHOWN) };
    for line in &changed[..shown] {
        summary.line(format!("    {:.200}", line.replace('\t', "    ")));
    }
    if shown < changed.len() {
        summary.line(format!("    ... and {} more", counted(changed.len() - shown, "line")));
    }
}

fn failing<'a>(faults: impl IntoIterator<Item = &'a Fault>) -> usize {
    faults.into_iter().filter(|fault| fault.failures > 0).count()
}

fn mean_share<'a>(faults: impl IntoIterator<Item = &'a Fault>) -> Option<f64> {
    mean(faults.into_iter().filter_map(|fault| fault.share))
}

#[derive(Serialize)]
pub(super) struct FaultsJson<'a> {
    tried: usize,
    failing: usize,
    missed: Vec<EditJson<'a>>,
    seed: u64,
    mean_share: Option<f64>,
    flaky: BTreeSet<&'a str>,
    edits: Vec<EditJson<'a>>,
}

#[derive(Serialize)]
struct EditJson<'a> {
    file: &'a str,
    line: usize,
    /// Those that were missed.
    tests: &'a BTreeSet<String>,
    place: Place,
    diff: &'a str,
    failures: usize,
    share: Option<f64>,
}

impl<'a> EditJson<'a> {
    fn new(Fault { edit, failures, share, overlooked }: &'a Fault) -> Self {
        Self {
            file: &edit.file,
            line: edit.line,
            tests: &overlooked.missed,
            place: edit.place,
            diff: &edit.diff,
            failures: *failures,
            share: *share,
        }
    }
}
