//! `suitecut report`: the findings as one page to send round, and as Markdown.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Serialize;
use suitecut_core::InFile;
use suitecut_core::analysis::cluster;
use suitecut_core::analysis::minimize::Cost;
use suitecut_core::progress::Progress;
use suitecut_core::store::is_store;

use super::cluster::percentage;
use crate::console::Console;
use crate::exit::Exit;
use crate::goal::cost_parser;
use crate::input::{self, ByArgs, InputArgs, ListOutArgs};
use crate::report::{self, Findings, OldVersion, Request, Totals};
use crate::versions::{self, RuleArgs, SupplementArgs};
use crate::words::{counted, quoted};

const DEFAULT_PAGE: &str = "suitecut-report.html";

const EXAMPLES: &str = "\
Examples:
  suitecut report -o report.html                       the default store
  suitecut report old.db new.db -o report.html         with the tests that the change affects
  suitecut report --list smoke.txt -o report.html      a list of yours in the place of the cheapest suite
  suitecut report --markdown \"$GITHUB_STEP_SUMMARY\"    only the summary, for a CI job";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Where the page goes [default: suitecut-report.html, or nowhere with --markdown]
    #[arg(short, long, value_name = "FILE.html")]
    output: Option<PathBuf>,
    /// Write a summary for a pull request or a CI job
    #[arg(long, value_name = "FILE.md")]
    markdown: Option<PathBuf>,
    /// An earlier measurement to compare with. Two stores as INPUT mean the same: OLD NEW
    #[arg(long, value_name = "INPUT")]
    old: Option<PathBuf>,
    /// Propose these tests, one name a line, in the place of the cheapest suite
    #[arg(long, value_name = "FILE")]
    list: Option<PathBuf>,
    /// Make the cheapest suite the smallest or the fastest, as `minimize --cost` does
    #[arg(long, ignore_case = true, conflicts_with = "list", value_parser = cost_parser())]
    cost: Option<Cost>,
    /// Make N clusters [default: the estimate]
    #[arg(long, value_name = "N")]
    clusters: Option<NonZeroUsize>,
    /// Cluster without the points that at least PCT % of the tests run
    #[arg(long, value_name = "PCT", value_parser = percentage)]
    ignore_common: Option<f64>,
    /// What the page calls the suite [default: the name of the project's folder, or of INPUT]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// Leave the text of the sources out of the page
    #[arg(long)]
    no_source: bool,
    #[command(flatten)]
    by: ByArgs,
    #[command(flatten)]
    list_out: ListOutArgs,
    #[command(flatten, next_help_heading = "With an earlier measurement")]
    rule: RuleArgs,
    #[command(flatten)]
    supplement: SupplementArgs,
    #[command(flatten)]
    input: InputArgs,
}

impl Args {
    /// Reads `OLD NEW` as `NEW --old OLD`, and refuses outputs that would destroy something.
    fn check_paths(&mut self) -> Result<()> {
        if self.old.is_none() && self.input.inputs.len() == 2 && self.input.inputs.iter().all(|path| is_store(path)) {
            self.old = Some(self.input.inputs.remove(0));
        }
        if self.old.is_none() && (self.rule.is_given() || self.supplement.is_given()) {
            bail!(
                "a flag for comparing two versions was given, but only one version\nName the earlier one with --old."
            );
        }
        if self.markdown.is_none() {
            self.output.get_or_insert(DEFAULT_PAGE.into());
        }
        if let Some(page) = &self.output {
            if page.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md")) {
                bail!("{}: -o writes HTML\nUse --markdown for the summary in Markdown.", page.display());
            }
            if self.markdown.as_ref() == Some(page) {
                bail!("{}: the page and the summary cannot share a file\nGive each a name.", page.display());
            }
        }
        self.output.iter().chain(&self.markdown).try_for_each(|path| input::refuse_store(path))
    }

    fn title(&self) -> Result<String> {
        let named = match &self.input.inputs[..] {
            [path] if !path.parent().is_some_and(|folder| folder.ends_with(".suitecut")) => path.clone(),
            [path] => std::path::absolute(path)?.ancestors().nth(2).map(Path::to_owned).unwrap_or_default(),
            _ => input::project()?.root,
        };
        Ok(self.title.clone().unwrap_or_else(|| file_name(&named)))
    }

    fn old_version(&self, console: &Console) -> Result<Option<OldVersion>> {
        let Some(path) = &self.old else { return Ok(None) };
        self.rule.unused().inspect(|warning| console.warn(warning));
        let options = versions::options(&self.rule, &self.supplement, 1)?.remove(0);
        let store = self.input.read.open(std::slice::from_ref(path), console)?;
        Ok(Some(OldVersion { name: file_name(path), store, options }))
    }

    fn clustering(&self) -> cluster::Options {
        cluster::Options {
            clusters: self.clusters.map(usize::from),
            ignore_common: self.ignore_common,
            ..cluster::Options::default()
        }
    }
}

/// The page travels, so it names no folder of this machine.
fn file_name(path: &Path) -> String {
    path.file_name().map_or("Test suite".into(), |name| name.to_string_lossy().into_owned())
}

pub(crate) fn run(mut args: Args, console: &Console) -> Result<Exit> {
    args.check_paths()?;
    let store = args.input.open(console)?;
    let request = Request {
        title: args.title()?,
        criteria: args.by.criteria(&store, store.criteria())?,
        list: args.list.as_deref(),
        cost: args.cost,
        clustering: args.clustering(),
        old: args.old_version(console)?,
        with_source: !args.no_source,
    };
    let findings = Findings::new(&store, request, console)?;
    let sections = report::Sections::new(&findings)?;
    args.list_out.write(findings.kept.iter().map(|&test| findings.matrix.name(test)))?;

    console.start("Writing the report", None);
    if let Some(path) = &args.markdown {
        fs::write(path, sections.markdown()?).in_file(path)?;
    }
    let mut listed = None;
    if let Some(path) = &args.output {
        let page = sections.page(&findings)?;
        fs::write(path, page.html).in_file(path)?;
        listed = Some(page.listed);
    }

    if console.wants_json() {
        let html = args.output.as_deref();
        let markdown = args.markdown.as_deref();
        console.print_json(&Json { html, markdown, listed, totals: findings.totals() })?;
        return Ok(Exit::Done);
    }
    let mut summary = console.summary();
    sections.describe(&mut summary);
    summary.gap();
    for path in args.output.iter().chain(&args.markdown) {
        summary.line(format!("Wrote {}.", path.display()));
    }
    if let Some(listed) = listed.filter(|&listed| listed < store.tests().len()) {
        summary.line(format!("To stay small, the page lists {}. Its totals count them all.", counted(listed, "test")));
    }
    match &args.output {
        Some(page) => {
            let opener = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
            summary.next(format!("{opener} {}", quoted(&page.to_string_lossy())), "read it, then send it round")
        }
        None => summary.next(args.input.again("report -o report.html"), "the whole page"),
    };
    console.print(&summary)?;
    Ok(Exit::Done)
}

#[derive(Serialize)]
struct Json<'a> {
    html: Option<&'a Path>,
    markdown: Option<&'a Path>,
    /// How many tests the page's table has.
    listed: Option<usize>,
    #[serde(flatten)]
    totals: Totals<'a>,
}
