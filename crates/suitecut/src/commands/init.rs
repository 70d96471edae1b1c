//! `suitecut init`: recognise the runner, write the config, and say what still stands in the way.

use std::path::Path;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;
use suitecut_core::InFile;
use suitecut_core::collect::runner::RunnerKind;
use suitecut_core::config::{CONFIG_FILE, Project};
use suitecut_core::init::{self, Draft, Problem};
use suitecut_core::progress::Progress;

use crate::Exit;
use crate::console::Console;
use crate::words::{counted, series};

const EXAMPLES: &str = "\
Run it in the project's top folder. Where suitecut.toml exists, it only checks the build and the tools.

Examples:
  suitecut init
  suitecut init --runner nextest --force";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The runner to use, in the place of the one that is recognised
    #[arg(long, value_name = "KIND", value_parser = runner_kind())]
    runner: Option<RunnerKind>,
    /// Replace a suitecut.toml that exists
    #[arg(long)]
    force: bool,
}

fn runner_kind() -> impl TypedValueParser<Value = RunnerKind> {
    let kind = |name: String| RunnerKind::ALL.into_iter().find(|kind| kind.name() == name).unwrap_or_default();
    PossibleValuesParser::new(RunnerKind::ALL.map(RunnerKind::name)).map(kind)
}

#[derive(Serialize)]
struct Json {
    runner: RunnerKind,
    written: bool,
    also_found: Vec<RunnerKind>,
    problems: Vec<Problem>,
}

pub(crate) fn run(args: Args, console: &Console) -> Result<Exit> {
    console.supervise_children()?;
    console.start("Looking at the project", None);
    let root = Path::new(".").canonicalize().in_file(".")?;
    let (path, mut also_found) = (root.join(CONFIG_FILE), Vec::new());
    let written = args.force || !path.exists();
    if written {
        also_found = args.runner.map_or_else(|| init::recognise(&root), |kind| Ok(vec![kind]))?;
        std::fs::write(&path, Draft::new(&root, also_found.remove(0)).text()).in_file(&path)?;
    }
    let runner = Project::at(&root)?.config.runner.filter(|runner| args.runner.is_none_or(|kind| kind == runner.kind));
    let Some(runner) = runner else {
        anyhow::bail!(
            "{CONFIG_FILE} exists, and does not name this project's runner\nEdit its table [runner], or replace it with --force."
        );
    };
    let result = Json { runner: runner.kind, written, also_found, problems: init::problems(&root, &runner) };
    console.check()?;
    if console.wants_json() { console.print_json(&result) } else { describe(&result, console) }?;
    Ok(Exit::Done)
}

fn describe(Json { runner, written, also_found, problems }: &Json, console: &Console) -> Result<()> {
    let (mut summary, runner) = (console.summary(), runner.name());
    summary.heading(match written {
        true => format!("Wrote {CONFIG_FILE}, for the runner `{runner}`"),
        false => format!("Kept {CONFIG_FILE}, which names the runner `{runner}` (--force replaces it)"),
    });
    if !also_found.is_empty() {
        let others = series(also_found.iter().map(|kind| kind.name()));
        summary.line(format!("There are also signs of {others}; `suitecut init --force --runner KIND` switches."));
    }
    if !problems.is_empty() {
        summary.heading(format!("{} to mend first", counted(problems.len(), "thing")));
    }
    for Problem { problem, command } in problems {
        summary.line(format!("- {problem}:")).line(format!("    {command}"));
    }
    console.print(summary.next("suitecut collect", "measure each test"))
}
