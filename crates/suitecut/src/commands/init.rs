//! `suitecut init`: recognise the runner, write the config, and say what still stands in the way.

use std::path::Path;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use serde::Serialize;
use suitecut_core::InFile;
use suitecut_core::config::{CONFIG_FILE, Project, RunnerConfig};
use suitecut_core::init;
use suitecut_core::progress::Progress;
use suitecut_core::runner::{KINDS, Problem, kind_of};

use crate::console::Console;
use crate::exit::Exit;
use crate::input;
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
    #[arg(long, value_name = "KIND", value_parser = PossibleValuesParser::new(KINDS.iter().map(|kind| kind.name)))]
    runner: Option<String>,
    /// Replace a suitecut.toml that exists
    #[arg(long)]
    force: bool,
}

#[derive(Serialize)]
struct Json {
    runner: String,
    written: bool,
    also_found: Vec<&'static str>,
    problems: Vec<Problem>,
}

pub(crate) fn run(args: Args, console: &Console) -> Result<Exit> {
    console.supervise_children()?;
    console.start("Looking at the project", None);
    let root = Path::new(".").canonicalize().in_file(".")?;
    let path = root.join(CONFIG_FILE);
    let mut also_found = Vec::new();
    let written = args.force || !path.exists();
    if written {
        let kinds = match &args.runner {
            Some(name) => vec![kind_of(&RunnerConfig::new(name))?],
            None => init::recognise(&root)?,
        };
        std::fs::write(&path, init::draft_config(&root, kinds[0])).in_file(&path)?;
        also_found = kinds[1..].iter().map(|kind| kind.name).collect();
    }
    let project = input::checked(Project::at(&root)?)?;
    let runner = project.config.runner.clone().filter(|runner| args.runner.is_none_or(|kind| kind == runner.kind()));
    let Some(runner) = runner else {
        anyhow::bail!(
            "{CONFIG_FILE} exists, and does not name this project's runner\nEdit its table [runner], or replace it with --force."
        );
    };
    let result =
        Json { runner: runner.kind().into(), written, also_found, problems: init::problems(&project, &runner)? };
    console.check()?;
    if console.wants_json() { console.print_json(&result) } else { describe(&result, console) }?;
    Ok(Exit::Done)
}

fn describe(Json { runner, written, also_found, problems }: &Json, console: &Console) -> Result<()> {
    let mut summary = console.summary();
    summary.heading(match written {
        true => format!("Wrote {CONFIG_FILE}, for the runner `{runner}`"),
        false => format!("Kept {CONFIG_FILE}, which names the runner `{runner}` (--force replaces it)"),
    });
    if !also_found.is_empty() {
        let others = series(also_found.iter().copied());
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
