//! `suitecut init`: recognise the runner, write the config, and say what still stands in the way.

use std::path::Path;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use serde::Serialize;
use suitecut_core::config::{CONFIG_FILE, Project, RunnerConfig};
use suitecut_core::ecosystem::{kind_of, kinds, problems_of};
use suitecut_core::progress::Progress;
use suitecut_core::runner::Problem;
use suitecut_core::store::Store;
use suitecut_core::{InFile, init};

use crate::commands::collect::result::describe_dominant_test;
use crate::console::Console;
use crate::exit::Exit;
use crate::input;
use crate::words::{counted, printable, series};

const EXAMPLES: &str = "\
Run it in the project's top folder. Where suitecut.toml exists, it only checks the build and the tools.

Examples:
  suitecut init
  suitecut init --runner nextest --force";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The runner to use, in the place of the one that is recognised
    #[arg(long, value_name = "KIND", value_parser = PossibleValuesParser::new(kinds().map(|kind| kind.name)))]
    runner: Option<String>,
    /// Replace a suitecut.toml that exists
    #[arg(long)]
    force: bool,
}

#[derive(Serialize)]
struct Json {
    runner: String,
    /// That of each suite.
    runners: Vec<String>,
    written: bool,
    also_found: Vec<&'static str>,
    notes: Vec<String>,
    problems: Vec<Problem>,
}

pub(crate) fn run(args: Args, console: &Console) -> Result<Exit> {
    console.supervise_children()?;
    console.start("Looking at the project", None);
    let root = Path::new(".").canonicalize().in_file(".")?;
    let path = root.join(CONFIG_FILE);
    let (mut also_found, mut notes) = (Vec::new(), Vec::new());
    let written = args.force || !path.exists();
    if written {
        let only = args.runner.as_deref().map(|name| kind_of(&RunnerConfig::new(name))).transpose()?;
        let found = init::find_suites(&root, only)?;
        console.check()?;
        std::fs::write(&path, init::config_text(&found)).in_file(&path)?;
        notes = found.notes();
        also_found = found.passed_over;
    }
    let project = input::checked(Project::at(&root)?)?;

    let mut runners = Vec::new();
    let mut problems = Vec::new();
    for suite in &project.suites() {
        if let Some(runner) = &suite.runner {
            runners.push(runner.kind().to_owned());
            problems.extend(problems_of(suite)?);
        }
    }
    if runners.is_empty() || args.runner.is_some_and(|kind| !runners.contains(&kind)) {
        anyhow::bail!(
            "{CONFIG_FILE} exists, and does not name this project's runner\nEdit its table [runner], or replace it with --force."
        );
    }
    if let Some(Problem { problem, command, .. }) = problems.iter().find(|it| it.is_refusal) {
        anyhow::bail!("{problem}\nRun `{command}`, and then `suitecut init` again.");
    }
    let result = Json { runner: runners[0].clone(), runners, written, also_found, notes, problems };
    console.check()?;
    if console.wants_json() { console.print_json(&result) } else { describe(&result, &project, console) }?;
    Ok(Exit::Done)
}

fn describe(
    Json { runners, written, also_found, notes, problems, .. }: &Json,
    project: &Project,
    console: &Console,
) -> Result<()> {
    let mut summary = console.summary();
    let plural = if runners.len() == 1 { "" } else { "s" };
    let runners = format!("runner{plural} {}", series(runners.iter().map(|kind| format!("`{kind}`"))));
    summary.heading(match written {
        true => format!("Wrote {CONFIG_FILE}, for the {runners}"),
        false => format!("Kept {CONFIG_FILE}, which names the {runners} (--force replaces it)"),
    });
    if !also_found.is_empty() {
        let others = series(also_found.iter().copied());
        summary.line(format!("There are also signs of {others}; `suitecut init --force --runner KIND` switches."));
    }
    for note in notes {
        summary.line(printable(note));
    }
    if !problems.is_empty() {
        summary.heading(format!("{} to mend first", counted(problems.len(), "thing")));
    }
    for Problem { problem, command, .. } in problems {
        summary.line(format!("- {problem}:")).line(format!("    {command}"));
    }
    // An earlier measurement only adds a hint, so one that cannot be opened is no reason to fail.
    if let Ok(store) = Store::open(&project.default_store()) {
        describe_dominant_test(&store, &mut summary)?;
    }
    console.print(summary.next("suitecut collect", "measure each test"))
}
