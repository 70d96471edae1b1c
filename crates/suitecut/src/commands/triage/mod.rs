//! `suitecut triage`: turn the failures of a run into their few causes.

mod excerpt;
mod markdown;
mod text;
mod wording;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use suitecut_core::InFile;
use suitecut_core::progress::Progress;
use suitecut_core::triage::{self, Basis, Group, GroupKind, Plan, Suspect};

use self::wording::Findings;
use super::select::{StoreArgs, outputs};
use crate::console::Console;
use crate::exit::Exit;
use crate::input;
use crate::running::{LimitArgs, time_above_zero};

const EXAMPLES: &str = "\
It works on a copy, and changes nothing in the project.

Examples:
  suitecut triage                          after a `suitecut run` that failed
  suitecut triage --junit report.xml       after your own runner has failed
  suitecut triage --since origin/main      when the store was measured on the failing code
  suitecut triage --time-limit 2m --markdown causes.md";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Explain the failures in this JUnit report [default: those of the last `suitecut run`]
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write the result as Markdown, for a pull request
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// The change is what differs from this git revision [default: from the store]
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// Stop after this long, such as 90 or 5m, and give the best answer so far
    #[arg(long, value_name = "TIME", value_parser = time_above_zero)]
    time_limit: Option<Duration>,
    #[command(flatten)]
    store: StoreArgs,
    /// The shell command that builds the programs in a copy of the project [default: `build` under [runner]]
    #[arg(long, value_name = "COMMAND")]
    build: Option<String>,
    /// Let mutants write, signal and connect anywhere, as they must on a system without Landlock
    #[arg(long)]
    unconfined: bool,
    #[command(flatten)]
    limits: LimitArgs,
}

#[derive(Serialize)]
struct Json<'a> {
    groups: Vec<GroupJson<'a>>,
    mended: &'a [String],
    hunks: usize,
    runs: usize,
    stopped: bool,
}

#[derive(Serialize)]
struct GroupJson<'a> {
    kind: GroupKind,
    basis: Basis,
    tests: &'a [String],
    example: &'a str,
    message: &'a str,
    suspects: &'a [Suspect],
    #[serde(skip_serializing_if = "Option::is_none")]
    after: Option<&'a [String]>,
}

impl<'a> From<&'a Group> for GroupJson<'a> {
    fn from(Group { basis, tests, example, message, suspects, after }: &'a Group) -> Self {
        let after = (basis.kind() == GroupKind::Order).then_some(&after[..]);
        Self { kind: basis.kind(), basis: *basis, tests, example, message, suspects, after }
    }
}

pub(crate) fn run(args: Args, console: &Console) -> Result<Exit> {
    let project = args.limits.applied_to(input::project()?);
    args.markdown.as_deref().map(input::refuse_store).transpose()?;
    if let Some(folder) = args.markdown.as_deref().and_then(Path::parent).filter(|it| !it.as_os_str().is_empty()) {
        fs::read_dir(folder).in_file(folder)?;
    }
    let store = args.store.open(&project)?;
    let Args { junit, since, time_limit, build, unconfined, markdown, .. } = args;
    let plan = Plan { junit, since, time_limit, build, unconfined, outputs: outputs(markdown.clone()) };

    console.supervise_children()?;
    let triage = triage::triage(&project, &store, &plan, console)?;
    let findings = Findings { triage: &triage, store_flag: args.store.again() };
    if console.wants_json() {
        console.print_json(&Json {
            groups: triage.groups.iter().map(GroupJson::from).collect(),
            mended: &triage.mended,
            hunks: triage.hunks,
            runs: triage.runs,
            stopped: triage.is_stopped,
        })?;
    } else {
        let mut summary = console.summary();
        text::describe(&findings, &mut summary);
        console.print(&summary)?;
    }
    markdown.map(|path| fs::write(&path, markdown::page(&findings)).in_file(&path)).transpose()?;
    Ok(if console.interrupted() { Exit::Interrupted } else { Exit::Done })
}
