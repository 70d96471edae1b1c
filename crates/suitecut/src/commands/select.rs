//! `suitecut select`: the tests that the change in the working tree can affect.

use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use serde::{Serialize, Serializer};
use suitecut_core::change::{self, Base, Request};
use suitecut_core::config::Project;
use suitecut_core::progress::Progress;
use suitecut_core::run::Suites;
use suitecut_core::select::{Reason, Selection};
use suitecut_core::store::Store;

use crate::console::Console;
use crate::exit::Exit;
use crate::input::{self, ListOutArgs};
use crate::summary::Summary;
use crate::words::{counted, duration, number, percent, quoted};

const EXAMPLES: &str = "\
Examples:
  suitecut select                        what the edits since `collect` can affect
  suitecut select --since origin/main    also what differs from that revision
  suitecut select --diff fix.patch       a patch, applied or not
  suitecut select --list-out tests.txt   write the names, for any runner
  ctest -R \"$(suitecut select --filter)\"";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    base: BaseArgs,
    #[command(flatten)]
    list: ListOutArgs,
    /// Print only the selection, as the filter that the runner's own tool takes
    #[arg(long)]
    filter: bool,
    /// Of several suites, the one whose filter is printed
    #[arg(long, value_name = "NAME", requires = "filter")]
    suite: Option<String>,
}

#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct StoreArgs {
    /// The store to use [default: .suitecut/suite.db]
    #[arg(long, value_name = "STORE")]
    store: Option<PathBuf>,
}

impl StoreArgs {
    pub(crate) fn open(&self, project: &Project) -> Result<Store> {
        self.store.as_ref().map_or_else(|| input::default_store(project), |path| Ok(Store::open(path)?))
    }

    /// For a command that can do without the default store.
    pub(crate) fn open_if_any(&self, project: &Project) -> Result<Option<Store>> {
        (self.store.is_some() || project.default_store().exists()).then(|| self.open(project)).transpose()
    }

    /// The flag as it was given, with a space before it, for a hint.
    pub(crate) fn again(&self) -> String {
        self.store.iter().map(|path| format!(" --store {}", quoted(&path.to_string_lossy()))).collect()
    }
}

/// The other ways to name a change.
#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct BaseArgs {
    /// Also count what differs between this git revision and the working tree
    #[arg(long, value_name = "REV", conflicts_with = "diff")]
    since: Option<String>,
    /// Also count this unified diff, whether or not it has been applied
    #[arg(long, value_name = "FILE")]
    diff: Option<PathBuf>,
}

impl BaseArgs {
    pub(crate) fn base(&self) -> Base {
        self.since.clone().map(Base::Since).or(self.diff.clone().map(Base::Diff)).unwrap_or_default()
    }

    /// The flag as it was given, with a space before it, for a hint.
    pub(crate) fn again(&self) -> String {
        match self.base() {
            Base::Store => String::new(),
            Base::Since(revision) => format!(" --since {}", quoted(&revision)),
            Base::Diff(path) => format!(" --diff {}", quoted(&path.to_string_lossy())),
        }
    }
}

/// These files, and those that the shell has sent the output to.
pub(crate) fn outputs(files: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    files.into_iter().chain(["/dev/stdout", "/dev/stderr"].map(PathBuf::from)).collect()
}

pub(crate) fn run(args: Args, console: &Console) -> Result<Exit> {
    let project = input::project()?;
    let store = args.store.open(&project)?;
    console.supervise_children()?;
    // A filter must know the new tests, and what the runner's tool calls each.
    let mut suites = args.filter.then(|| Suites::open(&project, Some(&store))).transpose()?;
    let tests = suites.as_mut().map(Suites::list).transpose()?;
    let outputs = outputs(args.list.list_out.clone());
    let request = Request { base: args.base.base(), outputs, tests: tests.as_deref() };
    let selection = change::select(&project, &store, &request, console)?;
    args.list.write(selection.tests.iter().map(|test| test.name.as_str()))?;
    let is_selected = |name: &str| selection.find(name).is_some();
    let filters = suites.as_ref().zip(tests.as_ref()).map(|(suites, tests)| suites.filters(tests, is_selected));
    let filter =
        filters.map(|filters| filter_text(filters, args.suite.as_deref().unwrap_or_default(), console)).transpose()?;
    if console.wants_json() {
        console.print_json(&Json { filter, ..Json::new(&selection) })?;
        return Ok(Exit::Done);
    }
    if let Some(filter) = filter {
        console.write(|out| writeln!(out, "{filter}"))?;
        return Ok(Exit::Done);
    }

    let mut summary = console.summary();
    let flags = args.store.again() + &args.base.again();
    describe(&selection, &store, &mut summary);
    match selection.tests.first() {
        Some(first) => summary
            .next(format!("suitecut run --changed{flags}"), "run them")
            .next(format!("suitecut why {}{flags}", quoted(&first.name)), "all the reasons for one test"),
        None if selection.changed.is_empty() => summary.next(format!("suitecut select{flags}"), "again, after an edit"),
        None => summary.next("suitecut collect --changed", "bring the store up to date"),
    };
    console.print(&summary)?;
    Ok(Exit::Done)
}

/// The filter of the suite that is wanted. Where none of several is, each line begins with its suite's name and a tab.
fn filter_text(
    mut filters: Vec<(&str, suitecut_core::Result<String>)>,
    wanted: &str,
    console: &Console,
) -> Result<String> {
    if let Some(index) = filters.iter().position(|(suite, _)| *suite == wanted) {
        return Ok(filters.swap_remove(index).1?);
    } else if !wanted.is_empty() {
        anyhow::bail!("the config has no suite `{wanted}`\nGive the `name` of a [[suite]], or leave out --suite.");
    }
    console.warn("each line begins with the name of its suite. For a runner's own tool, add --suite NAME.");
    let mut lines = Vec::new();
    for (suite, filter) in filters {
        let filter = filter.inspect_err(|error| console.warn(&format!("{}, so run that suite whole.", error.cause())));
        lines.extend(filter.unwrap_or_default().split('\n').map(|line| format!("{suite}\t{line}")));
    }
    Ok(lines.join("\n"))
}

/// How many tests are selected and why, and the changed lines that no test runs.
pub(crate) fn describe(selection: &Selection, store: &Store, summary: &mut Summary) {
    let selected = selection.tests.len();
    let time: f64 = selection.tests.iter().filter_map(|test| store.test(test.id?).seconds).sum();
    let whole: f64 = store.tests().iter().filter_map(|test| test.seconds).sum();
    let of_time = format!(", {} of {} ({})", duration(time), duration(whole), percent(time, whole));
    let suite = counted(selection.suite, "test");
    summary.heading(match selected {
        0 => format!("Selected: none of {suite}"),
        _ if !selection.everything.is_empty() => format!("Selected: all {suite}"),
        _ => format!("Selected: {} of {suite}{}", number(selected), if whole > 0.0 { &of_time } else { "" }),
    });
    match selection.changed.len() {
        0 => summary.line("No file has changed since the tests were measured."),
        _ => summary.line(format!("Changed: {}.", summary.few(selection.changed.iter().map(String::as_str)))),
    };
    if selection.everything.is_empty() {
        by_reason(selection, summary);
    } else {
        summary.heading("Why all").list(&[""], selection.everything.iter().map(|why| [why.to_string()]));
        if selection.changed.iter().any(|path| path.starts_with(".git/")) {
            summary.line("The suite runs git. If no result depends on that, add \".git\" to `ignore` under [select].");
        } else if !selection.changed.is_empty() {
            summary.line("If no test reads or needs a file, name it in `ignore` under [select] in suitecut.toml.");
        }
    }
    if !selection.untested.is_empty() {
        summary.heading(format!("Run by no test: {}", counted(selection.untested.len(), "changed line")));
        summary.list(&[""], stretches(selection).into_iter().map(|stretch| [stretch]));
    }
}

/// Each test counts once, under its first reason.
fn by_reason(selection: &Selection, summary: &mut Summary) {
    let groups = selection.tests.iter().map(|test| (selection.reasons(test)[0], test.name.as_str())).into_group_map();
    let mut groups = Vec::from_iter(groups.into_iter().map(|(why, names)| (why.to_string(), names)));
    groups.sort_by(|a, b| b.1.len().cmp(&a.1.len()).then(a.0.cmp(&b.0)));
    let row = |(why, names): (String, Vec<&str>)| [number(names.len()), why, summary.few(names.into_iter())];
    let rows: Vec<_> = groups.into_iter().map(row).collect();
    if !rows.is_empty() {
        summary.gap().list(&[">tests", "because", ""], rows.into_iter());
    }
}

/// The untested lines as `path:first-last`.
fn stretches(selection: &Selection) -> Vec<String> {
    let lines = Vec::from_iter(&selection.untested);
    let stretch = |lines: &[&(String, u32)]| match lines {
        [(path, first), .., (_, last)] => format!("{path}:{first}-{last}"),
        _ => format!("{}:{}", lines[0].0, lines[0].1),
    };
    lines.chunk_by(|a, b| a.0 == b.0 && a.1 + 1 == b.1).map(stretch).collect()
}

#[derive(Serialize)]
struct Json<'a> {
    selected: Vec<&'a str>,
    #[serde(serialize_with = "reasons")]
    reasons: &'a Selection,
    untested: Vec<String>,
    everything: &'a [Reason],
    changed: &'a [String],
    suite: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    filter: Option<String>,
}

impl<'a> Json<'a> {
    fn new(selection: &'a Selection) -> Self {
        Self {
            selected: selection.tests.iter().map(|test| test.name.as_str()).collect(),
            reasons: selection,
            untested: selection.untested.iter().map(|(path, line)| format!("{path}:{line}")).collect(),
            everything: &selection.everything,
            changed: &selection.changed,
            suite: selection.suite,
            filter: None,
        }
    }
}

fn reasons<S: Serializer>(selection: &Selection, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(selection.tests.iter().map(|test| (&test.name, selection.reasons(test))))
}
