//! `suitecut order`: every test, likeliest to find a fault first.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use suitecut_core::analysis::goal::Cost;
use suitecut_core::analysis::order::{Order, curve, order};
use suitecut_core::matrix::Matrix;
use suitecut_core::model::Criteria;
use suitecut_core::store::TestId;

use crate::console::Console;
use crate::exit::Exit;
use crate::goal::{cost_text, coverable, read_old_list, shell_word};
use crate::input::{self, ByArgs, InputArgs, ListOutArgs};
use crate::summary::Summary;
use crate::words::{self, counted, duration, number, percent};

const EXAMPLES: &str = "\
Examples:
  suitecut order --list-out order.txt     write the order, for `suitecut run --list`
  suitecut order --failed failed.txt      put the last run's failures first
  suitecut order --json | jq -r '.order[:100][]'";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Tests that failed lately, one name a line: they go first, like those that failed when measured
    #[arg(long, value_name = "FILE")]
    failed: Option<PathBuf>,
    #[command(flatten)]
    by: ByArgs,
    #[command(flatten)]
    list: ListOutArgs,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(Serialize)]
struct Json<'a> {
    criteria: Criteria,
    order: Vec<&'a str>,
    unit: Cost,
    failed: usize,
    covering: usize,
    not_judged: BTreeMap<&'a str, &'a str>,
}

pub(crate) fn run(args: Args, console: &Console) -> Result<Exit> {
    let store = args.input.open(console)?;
    let first = read_old_list(&store, args.failed.as_deref(), console)?;
    let matrix = args.by.matrix(&store, coverable(&store, &args.by.by)?, console)?;
    let found = order(&matrix, &Vec::from_iter(0..store.tests().len() as TestId), &first, console)?;
    let names: Vec<&str> = found.tests.iter().map(|&test| matrix.name(test)).collect();
    args.list.write(names.iter().copied())?;
    if console.wants_json() {
        let Order { unit, failed, covering, .. } = found;
        let criteria = matrix.criteria();
        let not_judged = input::not_judged(&matrix);
        console.print_json(&Json { criteria, order: names, unit, failed, covering, not_judged })?;
        return Ok(Exit::Done);
    }

    let mut summary = console.summary();
    describe(&matrix, &found, &mut summary);
    list_tests(&matrix, &found, &mut summary);
    summary.not_judged(&matrix, "placed first if failed, last if skipped, or else after the cover");
    match &args.list.list_out {
        Some(list) => summary.next(format!("suitecut run --list {}", shell_word(list)), "run them in this order"),
        None => summary.next("add --list-out order.txt", "write the order"),
    };
    console.print(&summary)?;
    Ok(Exit::Done)
}

fn describe(matrix: &Matrix, found: &Order, summary: &mut Summary) {
    let Order { ref tests, failed, covering, unit } = *found;
    let all = counted(tests.len(), "test");
    let criteria = words::criteria(matrix.criteria());
    summary.heading(format!("Ordered {all}: full coverage of {criteria} after {}", number(covering)));
    if failed > 0 {
        summary.line(format!("First, for having failed: {}.", counted(failed, "test")));
    }
    if unit == Cost::Time {
        let [part, whole] = [&tests[..covering], tests].map(|tests| cost_text(unit, unit.total(matrix, tests)));
        summary.line(format!("That takes {part} of {whole}. Each test is weighed by its time."));
    }
    summary.line("After the cover, each test is the one that brings most new pairs of points together.");
}

fn list_tests(matrix: &Matrix, found: &Order, summary: &mut Summary) {
    let steps = curve(matrix, &found.tests);
    let all_points = steps.last().map_or(0, |step| step.points);
    let row = |(index, &test): (usize, &TestId)| {
        let points = steps[..steps.partition_point(|step| step.tests <= index + 1)].last().map_or(0, |it| it.points);
        let test = &matrix.tests()[test as usize];
        let time = test.seconds.map_or("-".into(), duration);
        [number(index + 1), test.name.clone(), time, percent(points as f64, all_points as f64)]
    };
    summary.gap().list(&[">", "test", ">time", ">coverage so far"], found.tests.iter().enumerate().map(row));
}
