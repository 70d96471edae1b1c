//! `suitecut redundant`: the tests that can go, each with the test that replaces it.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;
use suitecut_core::analysis::redundant::{self, Group, Inside, Options, Redundancy, Stage};
use suitecut_core::matrix::Matrix;
use suitecut_core::model::{Criteria, Criterion, Parting};
use suitecut_core::progress::Progress;
use suitecut_core::store::{Store, TestId};

use crate::console::Console;
use crate::exit::Exit;
use crate::input::{self, ByArgs, InputArgs, ListOutArgs};
use crate::loss::Loss;
use crate::summary::Summary;
use crate::words::{self, counted, duration, number, percent};

const EXAMPLES: &str = "\
Examples:
  suitecut redundant                          tests that run exactly what another runs
  suitecut redundant --list-out keep.txt      write the tests to keep
  suitecut redundant --subsumed               also drop tests that lie inside another
  suitecut redundant coverage/ --by line --line-threshold 2";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// How many functions a test may differ by from its cluster
    #[arg(long, value_name = "N", default_value_t = 0)]
    function_threshold: u32,
    /// The percentage of lines that a test may differ by from the kept one; above 0 it can lose coverage
    #[arg(long, value_name = "PCT", default_value = "0", value_parser = percentage)]
    line_threshold: f64,
    /// The same for branch outcomes
    #[arg(long, value_name = "PCT", default_value = "0", value_parser = percentage)]
    branch_threshold: f64,
    /// Also drop each test that runs nothing beyond what one kept test runs
    #[arg(long)]
    subsumed: bool,
    #[command(flatten)]
    by: ByArgs,
    #[command(flatten)]
    list: ListOutArgs,
    #[command(flatten)]
    input: InputArgs,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let value = text.trim_end_matches('%').trim().parse().ok();
    value.filter(|value| (0.0..=100.0).contains(value)).ok_or("give a percentage from 0 to 100, such as 2.5")
}

impl Args {
    fn options(&self, criteria: Criteria, console: &Console) -> Options {
        let mut options = Options::default();
        options.function_threshold = self.function_threshold;
        options.line_threshold = self.line_threshold;
        options.branch_threshold = self.branch_threshold;
        options.drop_subsumed = self.subsumed;
        let thresholds = [self.function_threshold.into(), self.line_threshold, self.branch_threshold];
        for (criterion, threshold) in
            [Criterion::Function, Criterion::Line, Criterion::Branch].into_iter().zip(thresholds)
        {
            if threshold > 0.0 && !criteria.contains(criterion) {
                console
                    .warn(&format!("--{criterion}-threshold has no effect: `{criterion}` is not among the criteria"));
            }
        }
        options
    }
}

pub(crate) fn run(args: Args, console: &Console) -> Result<Exit> {
    let store = args.input.open(console)?;
    let matrix = args.by.matrix(&store, store.criteria(), console)?;
    console.start("Comparing the tests", None);
    let found = redundant::find(&store, &matrix, &args.options(matrix.criteria(), console))?;
    let loss = Loss::of(&store, &matrix, found.kept.iter().copied())?;
    args.list.write(found.kept.iter().map(|&test| matrix.name(test)))?;
    if console.wants_json() {
        console.print_json(&Json::new(&matrix, &found, loss))?;
        return Ok(Exit::Done);
    }

    let mut summary = console.summary();
    let text = Text { store: &store, matrix: &matrix, found: &found };
    text.answer(&mut summary);
    text.funnel(&mut summary);
    text.groups(&mut summary);
    text.subsumed(&mut summary, args.subsumed);
    text.call_orders(&mut summary)?;
    summary.not_judged(&matrix, "kept");
    loss.describe(&mut summary);
    if found.kept.len() < matrix.tests().len() {
        summary.line("Equal coverage is not equal fault detection: a dropped test may check other values.");
    }
    let without_calls = matrix.criteria().without(Criterion::Calls);
    if text.calls_are_in_doubt() && !without_calls.is_empty() {
        summary.next(args.input.again(&format!("redundant --by {without_calls}")), "judge without the call sequences");
    }
    summary.next(args.input.again("minimize"), "the cheapest suite with the same coverage");
    console.print(&summary)?;
    Ok(Exit::Done)
}

struct Text<'a> {
    store: &'a Store,
    matrix: &'a Matrix,
    found: &'a Redundancy,
}

impl Text<'_> {
    fn answer(&self, summary: &mut Summary) {
        let tests = self.matrix.tests();
        let kept = &self.found.kept;
        let dropped = tests.len() - kept.len();
        let all = counted(tests.len(), "test");
        let time: f64 = tests.iter().filter_map(|test| test.seconds).sum();
        let saved = time - kept.iter().filter_map(|&test| self.store.test(test).seconds).sum::<f64>();
        let share = percent(dropped as f64, tests.len() as f64);
        summary.heading(match dropped {
            0 => format!("None of {all} can go"),
            _ if time > 0.0 => {
                format!(
                    "{} of {all} can go ({share}), saving {} of {}",
                    number(dropped),
                    duration(saved),
                    duration(time)
                )
            }
            _ => format!("{} of {all} can go ({share})", number(dropped)),
        });
        summary.line(format!("Judged by {}.", words::criteria(self.matrix.criteria())));
    }

    fn funnel(&self, summary: &mut Summary) {
        let row = |stage: &Stage| {
            let figures = match (stage.skipped, self.store.criteria().contains(stage.criterion)) {
                (false, _) => vec![number(stage.groups), number(stage.tests), number(stage.candidates)],
                (true, true) => ["-", "-", "-", "skipped: not in --by"].map(String::from).into(),
                (true, false) => ["-", "-", "-", "skipped: no data"].map(String::from).into(),
            };
            [format!("{}. {}", stage.step, stage.name)].into_iter().chain(figures)
        };
        summary.gap().table(&["step", ">groups", ">tests in them", ">could go", ""], self.found.stages.iter().map(row));
    }

    fn groups(&self, summary: &mut Summary) {
        let mut groups: Vec<&Group> = self.found.groups.iter().collect();
        if groups.is_empty() {
            return;
        }
        groups.sort_by_key(|group| std::cmp::Reverse(group.redundant.len()));
        let row = |(index, group): (usize, &&Group)| {
            if index >= summary.shown(groups.len()) {
                return Vec::new();
            }
            let redundant = summary.few(group.redundant.iter().map(|&test| self.matrix.name(test)));
            let note = match group.different_output(self.matrix).count() {
                0 => String::new(),
                count => format!("output differs for {}", number(count)),
            };
            vec![self.matrix.name(group.keep).to_owned(), redundant, note]
        };
        let rows: Vec<_> = groups.iter().enumerate().map(row).collect();
        let redundant: usize = groups.iter().map(|group| group.redundant.len()).sum();
        summary.heading(format!("Redundant: {} in {}", counted(redundant, "test"), counted(groups.len(), "group")));
        summary.list(&["keep", "in the place of", ""], rows.into_iter());
        let differing: usize = groups.iter().map(|group| group.different_output(self.matrix).count()).sum();
        if differing > 0 {
            let tests = counted(differing, "test");
            summary.line(format!("Look before you drop the {tests} with different output from the kept one."));
        }
    }

    fn subsumed(&self, summary: &mut Summary, dropped: bool) {
        let Redundancy { subsumed, function_subsets, .. } = self.found;
        if !subsumed.is_empty() {
            let fate = if dropped { "dropped" } else { "kept without --subsumed" };
            summary.heading(format!("Subsumed, and {fate}: {}", counted(subsumed.len(), "test")));
            let row = |inside: &Inside| [inside.test, inside.by].map(|test| self.matrix.name(test).to_owned());
            summary.list(&["test", "runs nothing beyond"], subsumed.iter().map(row));
        }
        if !function_subsets.is_empty() {
            let tests = counted(function_subsets.len(), "test");
            summary.gap().line(format!("Calling only some of another's functions: {tests} (--json lists them)."));
        }
    }

    /// Tests that only step 3 tells apart, and where their calls part.
    fn call_orders(&self, summary: &mut Summary) -> Result<()> {
        if !self.matrix.criteria().contains(Criterion::Calls) || self.matrix.columns().is_empty() {
            return Ok(());
        }
        let mut pairs = Vec::new();
        for row in 0..self.matrix.row_count() {
            let mut kept = self.matrix.tests_of(row).iter().filter(|test| self.found.kept.binary_search(test).is_ok());
            if let Some(&first) = kept.next() {
                let differs = |&&test: &&TestId| self.store.test(test).calls != self.store.test(first).calls;
                pairs.extend(kept.filter(differs).map(|&test| [test, first]));
            }
        }
        if pairs.is_empty() {
            return Ok(());
        }
        let mut rows = vec![Vec::new(); pairs.len()];
        for (row, &[test, other]) in rows.iter_mut().zip(&pairs).take(summary.shown(pairs.len())) {
            let parting = self.store.calls(test)?.zip(self.store.calls(other)?).and_then(|(a, b)| a.parting(&b));
            row.extend([test, other].map(|test| self.matrix.name(test).to_owned()));
            row.extend(parting.as_ref().map(describe_parting));
        }
        summary.heading(format!("Kept for the order of their calls alone: {}", counted(pairs.len(), "test")));
        summary.list(&["test", "covers the same as", "until"], rows.into_iter());
        Ok(())
    }

    fn calls_are_in_doubt(&self) -> bool {
        let in_doubt = |test: TestId| {
            let test = self.store.test(test);
            test.doubts.iter().any(|doubt| doubt.criterion == Some(Criterion::Calls))
        };
        self.matrix.criteria().contains(Criterion::Calls) && self.matrix.not_judged().iter().any(|it| in_doubt(it.test))
    }
}

fn describe_parting(parting: &Parting) -> String {
    let strand =
        if parting.strand > 0 { format!(" of thread or process {}", parting.strand + 1) } else { String::new() };
    if parting.past_cap {
        return format!("some time after call {}{strand}", number(parting.after));
    }
    let [ours, theirs] =
        parting.next.each_ref().map(|call| suitecut_core::model::demangle(call.as_deref().unwrap_or("the end")));
    format!("call {}{strand}: {ours}, not {theirs}", number(parting.after + 1))
}

#[derive(Serialize)]
struct Json<'a> {
    criteria: Criteria,
    kept: Vec<&'a str>,
    groups: Vec<Group<&'a str>>,
    similar: Vec<Vec<&'a str>>,
    subsumed: Vec<Inside<&'a str>>,
    function_subsets: Vec<Inside<&'a str>>,
    stages: &'a [Stage],
    not_judged: BTreeMap<&'a str, &'a str>,
    /// For each redundant test that printed something else, its kept test.
    different_output: BTreeMap<&'a str, &'a str>,
    #[serde(flatten)]
    loss: Loss,
}

impl<'a> Json<'a> {
    fn new(matrix: &'a Matrix, found: &'a Redundancy, loss: Loss) -> Self {
        let inside = |&Inside { test, by }: &Inside| Inside { test: matrix.name(test), by: matrix.name(by) };
        let group = |group: &Group| Group { keep: matrix.name(group.keep), redundant: matrix.names(&group.redundant) };
        let different =
            |group: &'a Group| group.different_output(matrix).map(|test| (matrix.name(test), matrix.name(group.keep)));
        Self {
            criteria: matrix.criteria(),
            kept: matrix.names(&found.kept),
            groups: found.groups.iter().map(group).collect(),
            similar: found.similar.iter().map(|tests| matrix.names(tests)).collect(),
            subsumed: found.subsumed.iter().map(inside).collect(),
            function_subsets: found.function_subsets.iter().map(inside).collect(),
            stages: &found.stages,
            not_judged: input::not_judged(matrix),
            different_output: found.groups.iter().flat_map(different).collect(),
            loss,
        }
    }
}
