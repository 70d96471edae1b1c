//! `suitecut evaluate`: a list's faults, APFD and coverage, beside baselines of the same size.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Serialize;
use suitecut_core::analysis::evaluate::{Evaluation, Score, evaluate};
use suitecut_core::analysis::faults::Faults;
use suitecut_core::matrix::Matrix;
use suitecut_core::model::Criteria;
use suitecut_core::mutate::{MeasuredLoss, Sample};
use suitecut_core::progress::Progress;
use suitecut_core::store::{Store, TestId};

use crate::console::Console;
use crate::exit::Exit;
use crate::goal::{coverable, read_list};
use crate::input::{ByArgs, InputArgs};
use crate::mutants::{TrialArgs, kept_power};
use crate::summary::Summary;
use crate::words::{self, counted, duration, number, percent};

const EXAMPLES: &str = "\
The faults that each test detects come from faults.tsv in a matrix folder.

Examples:
  suitecut evaluate --list smoke.txt --mutants 200   what it loses on faults made in your own code
  suitecut evaluate matrix/ --list smoke.txt         what a shorter suite costs in faults
  suitecut evaluate matrix/ --list order.txt         how early an order finds them (APFD)";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The tests to score, one name a line, in the order in which they run
    #[arg(long, value_name = "FILE")]
    list: PathBuf,
    /// Measure the list on N fresh mutants, which played no part in choosing it
    #[arg(long, value_name = "N")]
    mutants: Option<NonZeroUsize>,
    /// Draw other mutants
    #[arg(long, value_name = "S", default_value_t = 0, requires = "mutants")]
    seed: u64,
    #[command(flatten)]
    trials: TrialArgs,
    #[command(flatten)]
    by: ByArgs,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(Serialize)]
struct Json {
    criteria: Criteria,
    #[serde(flatten)]
    evaluation: Evaluation,
    #[serde(skip_serializing_if = "Option::is_none")]
    fresh_mutants: Option<MeasuredLoss>,
}

pub(crate) fn run(args: Args, console: &Console) -> Result<Exit> {
    let store = args.input.open(console)?;
    let list = read_list(&store, &args.list)?;
    ensure!(!list.is_empty(), "{}: the list names no test\nPut one test name on each line.", args.list.display());
    let criteria = args.by.criteria(&store, coverable(&store, &args.by.by)?)?;
    ensure!(
        args.mutants.is_some() || args.trials == TrialArgs::default(),
        "these options are for mutants\nAdd --mutants N."
    );
    let measure =
        |size: NonZeroUsize| measure(&args, &store, &list, Sample { size: size.get(), seed: args.seed }, console);
    let fresh_mutants = args.mutants.map(measure).transpose()?;
    console.start("Scoring the list and the baselines", None);
    let evaluation = evaluate(&Matrix::load_measured(&store, criteria)?, &Faults::load(&store)?, &list);
    if console.wants_json() {
        console.print_json(&Json { criteria, evaluation, fresh_mutants })?;
    } else if let Some(loss) = fresh_mutants {
        let mut summary = console.summary();
        describe_loss(&loss, list.len(), &mut summary);
        console.print(summary.next(args.input.again("minimize --margin 2"), "a short suite with room for faults"))?;
    } else {
        let mut summary = console.summary();
        describe(&evaluation, criteria, &mut summary);
        console.print(summary.next(args.input.again("minimize --margin 2"), "a short suite with room for faults"))?;
    }
    Ok(Exit::Done)
}

fn measure(args: &Args, store: &Store, list: &[TestId], sample: Sample, console: &Console) -> Result<MeasuredLoss> {
    let project = args.trials.project()?;
    console.supervise_children()?;
    let loss = MeasuredLoss::measure(&project, store, list, sample, &args.trials.conditions(), console)?;
    if let Err(error) = loss.remember(store, list, console) {
        console.warn(&format!("the figure could not be kept in the store: {}.", error.cause()));
    }
    Ok(loss)
}

fn describe_loss(loss: &MeasuredLoss, tests: usize, summary: &mut Summary) {
    summary.heading(format!("The list of {} {}", counted(tests, "test"), kept_power(loss)));
    let spared = loss.tried - loss.undecided - loss.killed_by_suite;
    summary.line(format!("Of {} tried, no test kills {}.", counted(loss.tried, "fresh mutant"), number(spared)));
    if loss.undecided > 0 {
        summary.line(format!("Not tried to the end, and left out: {}.", number(loss.undecided)));
    }
    summary.line("Real faults are often harder to find than mutants, so the true loss may be larger.");
}

fn describe(evaluation: &Evaluation, criteria: Criteria, summary: &mut Summary) {
    let Evaluation { tests, faults, ref missed_faults, list, random, random_draws, additional_greedy } = *evaluation;
    let tests = counted(tests, "test");
    let found = faults - missed_faults.len();
    if faults == 0 {
        summary.heading(format!("The list of {tests} has {} of the coverage", percent(list.coverage, 1.0)));
        summary.line("The input has no known faults. To score those, add faults.tsv to a matrix folder.");
    } else {
        let share = percent(found as f64, faults as f64);
        summary.heading(format!(
            "The list of {tests} finds {} of {} ({share})",
            number(found),
            counted(faults, "fault")
        ));
    }
    let row = |(label, score): (&str, Score)| {
        let cells = [
            score.faults_found.map(|found| format!("{found:.1}")),
            score.apfd.map(|apfd| format!("{apfd:.3}")),
            Some(percent(score.coverage, 1.0)),
            score.seconds.map(duration),
        ];
        [label.to_owned()].into_iter().chain(cells.map(|cell| cell.unwrap_or("-".into())))
    };
    let random_label = format!("random (mean of {})", number(random_draws));
    let rows = [("this list", list), (&random_label, random), ("additional greedy", additional_greedy)];
    summary.gap().table(&[&tests, ">faults", ">APFD", ">coverage", ">time"], rows.map(row));
    summary.gap().line(format!("Coverage is the share of the suite's {}.", words::criteria(criteria)));
    if !missed_faults.is_empty() {
        summary.line(format!("Faults missed: {}.", summary.few(missed_faults.iter().map(String::as_str))));
    }
}
