//! `suitecut export`: the data in the formats of other tools.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use suitecut_core::analysis::lp;
use suitecut_core::export;
use suitecut_core::model::Outcome;
use suitecut_core::progress::Progress;
use suitecut_core::store::Store;

use crate::console::Console;
use crate::exit::Exit;
use crate::goal::coverable;
use crate::input::{ByArgs, InputArgs, refuse_store};
use crate::words::{counted, quoted};

const EXAMPLES: &str = "\
Examples:
  suitecut export --to lcov -o suite.info && genhtml --show-details suite.info -o html
  suitecut export --to csv -o points.csv.gz
  suitecut export coverage/ --to matrix -o matrix/
  suitecut export --to lp -o cover.lp";

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum Target {
    /// A tracefile with a test name for each test
    Lcov,
    /// A folder with a file for each criterion
    Matrix,
    /// A row for each point that each test reached
    Csv,
    /// The problem that `minimize` solves, for other solvers
    Lp,
}

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The format to write
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    to: Target,
    /// The file to write, gzipped if its name ends in .gz; for a matrix, the folder
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(Serialize)]
struct Json<'a> {
    to: Target,
    path: &'a Path,
    tests: usize,
}

pub(crate) fn run(args: Args, console: &Console) -> Result<Exit> {
    refuse_store(&args.output)?;
    let store = args.input.open(console)?;
    write(&args, &store, console)?;
    let path = &args.output;
    let tests = store.tests().len();
    if console.wants_json() {
        console.print_json(&Json { to: args.to, path, tests })?;
        return Ok(Exit::Done);
    }
    let mut summary = console.summary();
    summary.heading(format!("{} written to {}", counted(tests, "test"), path.display()));
    let path = path.to_string_lossy();
    let path = quoted(&path);
    match args.to {
        Target::Lcov => summary.next(format!("genhtml --show-details {path} -o html"), "each test's lines, as pages"),
        Target::Matrix => summary.next(format!("suitecut show {path}"), "every command reads it back"),
        Target::Csv => {
            summary.next(format!("sqlite3 points.db -csv \".import {path} point\""), "or open it in a spreadsheet")
        }
        Target::Lp => summary.next(format!("highs {path}"), "or any solver that reads the CPLEX LP format"),
    };
    console.print(&summary)?;
    Ok(Exit::Done)
}

fn write(args: &Args, store: &Store, console: &Console) -> Result<()> {
    console.start("Writing", Some(store.tests().len() as u64));
    match args.to {
        Target::Lcov => {
            export::check_lcov(store)?;
            export::to_file(&args.output, |out| export::lcov(store, out, console))?;
            let is_sound = |outcome| matches!(outcome, Outcome::Passed | Outcome::Unknown);
            let unsound = store.tests().iter().filter(|test| !is_sound(test.outcome) || !test.doubts.is_empty());
            if let count @ 1.. = unsound.count() {
                let tests = counted(count, "test");
                console.warn(&format!("LCOV has no outcomes, so it does not show that {tests} cannot be judged."));
            }
        }
        Target::Matrix => export::matrix(store, &args.output, console)?,
        Target::Csv => export::to_file(&args.output, |out| export::csv(store, out, console))?,
        Target::Lp => {
            let matrix = ByArgs::default().matrix(store, coverable(store, &[])?, console)?;
            export::to_file(&args.output, |out| lp::write(&matrix, out))?;
        }
    }
    Ok(())
}
