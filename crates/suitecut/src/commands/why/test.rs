//! `suitecut why TEST`: what `select`, `redundant` and `minimize` do with it under their default options.

use anyhow::{Result, bail};
use serde::Serialize;
use suitecut_core::analysis::redundant;
use suitecut_core::change::{self, Request};
use suitecut_core::config::Project;
use suitecut_core::matrix::Matrix;
use suitecut_core::model::{Kind, Outcome};
use suitecut_core::store::{Store, TestId};
use suitecut_core::{ErrorKind, text};

use super::args::Args;
use crate::commands::select::outputs;
use crate::console::Console;
use crate::mutants::{SoleKill, describe_kills, sole_kills};
use crate::summary::Summary;
use crate::words::{counted, duration};

#[derive(Default, Serialize)]
struct Fate<'a> {
    test: &'a str,
    outcome: Outcome,
    seconds: Option<f64>,
    /// `None` if this store cannot be compared with the working tree.
    selected: Option<bool>,
    reasons: Vec<String>,
    not_judged: Option<String>,
    /// The test that `redundant` keeps in its place.
    redundant_to: Option<&'a str>,
    replaces: Vec<&'a str>,
    subsumed_by: Option<&'a str>,
    /// What no other judged test runs.
    only_runs: Vec<String>,
    only_kills: Vec<SoleKill>,
}

pub(super) fn explain(args: &Args, project: &Project, store: &Store, console: &Console) -> Result<()> {
    let id = store.find(&args.subject);
    let mut fate = Fate { test: &args.subject, ..Fate::default() };
    let request = Request { base: args.base.base(), outputs: outputs([]), tests: None };
    console.supervise_children()?;
    match change::select(project, store, &request, console) {
        Ok(selection) => {
            let selected = selection.find(&args.subject);
            fate.selected = Some(selected.is_some());
            fate.reasons = selected.iter().flat_map(|test| selection.reasons(test)).map(ToString::to_string).collect();
        }
        // A store without sources can still say why a test is kept.
        Err(error) if error.kind() == ErrorKind::Input && error.path() == Some(store.path()) => {
            fate.reasons.push(error.cause().to_owned());
        }
        Err(error) => return Err(error.into()),
    }
    match id {
        Some(id) => fate.judge(store, id, console)?,
        None if fate.selected == Some(true) => fate.not_judged = Some("it has not been measured".into()),
        None => return unknown_test(store, &args.subject),
    }
    if console.wants_json() {
        return console.print_json(&fate);
    }
    let mut summary = console.summary();
    fate.describe(&mut summary);
    describe_kills(&fate.only_kills, &mut summary);
    console.print(
        summary.next(format!("suitecut select{}{}", args.store.again(), args.base.again()), "every selected test"),
    )
}

impl<'a> Fate<'a> {
    fn judge(&mut self, store: &'a Store, id: TestId, console: &Console) -> Result<()> {
        use suitecut_core::progress::Progress;
        (self.outcome, self.seconds) = (store.test(id).outcome, store.test(id).seconds);
        self.only_kills = sole_kills(store, id)?;
        if store.criteria().is_empty() {
            self.not_judged = Some("no coverage recorded".into());
            return Ok(());
        }
        console.start("Comparing the tests", None);
        let matrix = Matrix::load(store, store.criteria())?;
        let Some(row) = matrix.row_of(id) else {
            self.not_judged = matrix.not_judged().iter().find(|it| it.test == id).map(|it| it.reason.to_string());
            return Ok(());
        };
        let name = |test: TestId| store.test(test).name.as_str();
        let found = redundant::find(store, &matrix, &redundant::Options::default())?;
        self.redundant_to = found.groups.iter().find(|group| group.redundant.contains(&id)).map(|it| name(it.keep));
        self.replaces =
            found.groups.iter().filter(|it| it.keep == id).flat_map(|it| &it.redundant).map(|&it| name(it)).collect();
        self.subsumed_by = found.subsumed.iter().find(|inside| inside.test == id).map(|inside| name(inside.by));

        let covered = matrix.covered((0..store.tests().len() as TestId).filter(|&test| test != id));
        let own = matrix.row(row).iter().filter(|&&column| !covered[column as usize]);
        let mut points: Vec<_> = own.flat_map(|&column| matrix.points_of(column as usize)).collect();
        points.retain(|(kind, _)| *kind != Kind::Mutant);
        points.sort_by_cached_key(|&&(kind, id)| {
            let point = store.points(kind).ok().map(|points| &points[id as usize]);
            (kind, point.map(|it| (it.file.map(|file| store.file_path(file)), it.line, &it.name)))
        });
        self.only_runs = points.into_iter().map(|&(kind, id)| store.describe(kind, id)).collect::<Result<_, _>>()?;
        Ok(())
    }

    fn describe(&self, summary: &mut Summary) {
        let selected = match self.selected {
            Some(true) => ", and selected",
            Some(false) => ", and not selected",
            None => "",
        };
        let kept = if self.redundant_to.is_some() { "redundant" } else { "kept" };
        summary.heading(format!("{} is {kept}{selected}", self.test));
        if self.outcome != Outcome::Unknown {
            let time = self.seconds.map(|seconds| format!(", in {}", duration(seconds))).unwrap_or_default();
            summary.line(format!("When it was measured: {}{time}.", self.outcome));
        }
        summary.heading("select");
        match self.selected {
            Some(true) => summary.list(&[""], self.reasons.iter().map(|reason| [format!("Selected: {reason}.")])),
            Some(false) => summary.line("  Not selected: it runs, names and opens nothing that has changed."),
            None => summary.line(format!("  Not known: {}.", self.reasons.concat())),
        };
        if let Some(reason) = &self.not_judged {
            summary
                .heading("redundant and minimize")
                .line(format!("  Never dropped, since it is not judged: {reason}."));
            return;
        }
        let replaced = summary.few(self.replaces.iter().copied());
        summary.heading("redundant").line(match self.redundant_to {
            Some(keep) => format!("  Dropped: it runs exactly what {keep} runs."),
            None if self.replaces.is_empty() => "  Kept: no other test runs exactly the same.".into(),
            None => format!("  Kept in the place of {replaced}."),
        });
        if let Some(by) = self.subsumed_by {
            summary.line(format!("  --subsumed drops it: {by} runs all that it runs, and more."));
        }
        summary.heading("minimize");
        if self.only_runs.is_empty() && !self.only_kills.is_empty() {
            summary.line("  Always kept: it is the only known killer of a mutant.");
        } else if self.only_runs.is_empty() {
            summary.line("  It can be dropped: other tests run all that it runs.");
        } else {
            summary.line(format!("  Always kept: no other test runs {}.", counted(self.only_runs.len(), "point")));
            summary.list(&[""], self.only_runs.iter().map(|point| [format!("  {point}")]));
        }
    }
}

fn unknown_test<T>(store: &Store, name: &str) -> Result<T> {
    let names = || store.tests().iter().map(|test| test.name.as_str());
    let meant = text::closest(name, names()).or_else(|| names().find(|it| it.contains(name)));
    let hint = meant.map(|meant| format!("Did you mean `{meant}`? ")).unwrap_or_default();
    bail!("there is no test `{name}`\n{hint}`suitecut show --all` lists the tests; for a line, write FILE:LINE.")
}
