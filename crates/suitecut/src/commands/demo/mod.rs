//! `suitecut demo`: the Regression Optimizer's experiment on a bundled C program, then a tour of the other commands.

mod folder;
mod model;
mod suite;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use suitecut_core::InFile;
use suitecut_core::analysis::redundant::{self, Options};
use suitecut_core::config::Project;
use suitecut_core::matrix::Matrix;
use suitecut_core::progress::Progress;
use suitecut_core::site::Invocation;
use suitecut_core::source::patch::Diff;
use suitecut_core::store::Store;
use tempfile::TempDir;

use self::suite::{Planted, Planting, Suite};
use crate::console::Console;
use crate::exit::Exit;
use crate::goal::shell_word;

const EXAMPLES: &str = "\
Examples:
  suitecut demo               work in ./suitecut-demo
  suitecut demo /tmp/tally    work in that folder

It needs a C compiler: cc, or the one that $CC names.";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A new folder, or that of an earlier demo
    #[arg(value_name = "DIR", default_value = "suitecut-demo")]
    folder: PathBuf,
}

#[derive(Serialize)]
struct Json<'a> {
    folder: &'a Path,
    tests: usize,
    planted: &'a [Planted],
    missed: &'a [&'a str],
}

pub(crate) fn run(args: Args, console: &Console) -> Result<Exit> {
    let suite = Suite::generate();
    folder::write(&args.folder, &suite)?;
    console.supervise_children()?;
    let tour =
        Tour { root: args.folder.canonicalize().in_file(&args.folder)?, program: std::env::current_exe()?, console };
    let place = shell_word(&args.folder);

    tour.say(&format!(
        "Wrote tally, a C program for CSV files, and {} generated tests to {place}.",
        suite.tests.len()
    ))?;
    tour.build(&tour.root)?;
    tour.show("collect", "run each test alone, and record its functions, calls, lines and branches")?;
    tour.show("redundant", "the tests that run exactly what another runs")?;
    let missed = missed(&tour.root, &suite)?;
    tour.show("minimize --cost count --list-out .suitecut/smoke.txt", "the fewest tests with the same coverage")?;
    tour.show(
        "mutate --by-output --include src/glob.c -o .suitecut/kills.db",
        "make small faults in one file, and find a test that notices each",
    )?;
    tour.show("minimize .suitecut/kills.db --cost count", "the fewest tests that also notice those faults")?;
    tour.show("cluster --ignore-common 90", "groups of tests that run the same code")?;
    for version in ["changed", "faulty"] {
        tour.measure_patched(&suite, version)?;
    }
    tour.say("\nMeasured two more versions: changed.patch is a next release, and faulty.patch has a fault.")?;
    tour.show("affected .suitecut/suite.db faulty.db", "the tests that the fault touches")?;
    tour.show("compare .suitecut/suite.db changed.db faulty.db", "do the old clusters still serve?")?;
    tour.triage_broken(&suite)?;
    tour.suitecut(
        &tour.root,
        "report .suitecut/suite.db -o report.html --title tally --cost count --ignore-common 90",
    )?;

    if console.wants_json() {
        console.print_json(&Json {
            folder: &args.folder,
            tests: suite.tests.len(),
            planted: &suite.planted,
            missed: &missed,
        })?;
    } else {
        let mut summary = console.summary();
        let planted = suite.planted.len();
        summary.heading(format!("Found {} of {planted} planted cases", planted - missed.len()));
        summary.line("Among the tests are 10 copies and 10 supersets of others; planted.tsv names them.");
        missed.iter().for_each(|test| _ = summary.line(format!("Missed: {test}.")));
        summary.next(format!("open {place}/report.html in a browser"), "the page to send round");
        summary.next(format!("cd {place} && suitecut select --diff faulty.patch"), "the tests that an edit can affect");
        summary.next("suitecut init && suitecut collect", "in your own project");
        tour.say("")?;
        console.print(&summary)?;
    }
    Ok(if missed.is_empty() { Exit::Done } else { Exit::CheckFailed })
}

/// Runs this very program, as a user would.
struct Tour<'a> {
    root: PathBuf,
    program: PathBuf,
    console: &'a Console,
}

impl Tour<'_> {
    fn say(&self, text: &str) -> Result<()> {
        if self.console.wants_json() || self.console.is_quiet() {
            return Ok(());
        }
        self.console.write(|out| writeln!(out, "{text}"))
    }

    fn build(&self, folder: &Path) -> Result<()> {
        self.console.start("Compiling tally", None);
        let built = Invocation::new("sh", folder).arg("build.sh").output();
        Ok(built.map(drop).map_err(|error| error.cure("The demo needs gcc or clang as cc, or named in $CC."))?)
    }

    fn suitecut(&self, folder: &Path, arguments: &str) -> Result<String> {
        self.console.start(&format!("suitecut {arguments}"), None);
        Ok(Invocation::new(&self.program, folder).args(arguments.split(' ')).arg("--quiet").output()?)
    }

    fn show(&self, arguments: &str, purpose: &str) -> Result<()> {
        self.show_in(&self.root, arguments, purpose)
    }

    fn show_in(&self, folder: &Path, arguments: &str, purpose: &str) -> Result<()> {
        let output = self.suitecut(folder, arguments)?;
        self.say(&format!("\n$ suitecut {arguments}   # {purpose}\n{}", output.trim_end()))
    }

    /// The project with `VERSION.patch` applied.
    fn patched(suite: &Suite, version: &str) -> Result<TempDir> {
        let copy = tempfile::Builder::new().prefix("suitecut-").tempdir().in_file(std::env::temp_dir())?;
        folder::write(copy.path(), suite)?;
        Diff::read(&copy.path().join(format!("{version}.patch")))?.apply(copy.path())?;
        Ok(copy)
    }

    fn triage_broken(&self, suite: &Suite) -> Result<()> {
        let copy = Self::patched(suite, "broken")?;
        let store = Project::at(&self.root)?.default_store();
        // Tests fail here, and so does the command.
        Invocation::new(&self.program, copy.path()).args(["run", "--changed", "--store"]).arg(&store).run()?;
        let own = Project::at(copy.path())?.default_store();
        std::fs::copy(&store, &own).in_file(&own)?;
        self.say("\nRan the tests with broken.patch, which has two faults among its five hunks.")?;
        self.show_in(copy.path(), "triage", "why they fail")
    }

    /// Measures a patched version into `VERSION.db`.
    fn measure_patched(&self, suite: &Suite, version: &str) -> Result<()> {
        let copy = Self::patched(suite, version)?;
        self.build(copy.path())?;
        self.suitecut(copy.path(), "collect")?;
        let store = self.root.join(format!("{version}.db"));
        std::fs::copy(Project::at(copy.path())?.default_store(), &store).in_file(&store)?;
        Ok(())
    }
}

/// The planted tests that `redundant` does not bring out. A copy must share a group with its original, and the
/// original of a superset must be subsumed, in person or through the test that replaces it.
fn missed<'a>(root: &Path, suite: &'a Suite) -> Result<Vec<&'a str>> {
    let store = Store::open(&Project::at(root)?.default_store())?;
    let found = redundant::find(&store, &Matrix::load(&store, store.criteria())?, &Options::default())?;
    let keeper = |name: &str| {
        let test = store.find(name).with_context(|| format!("the test {name} was not measured"))?;
        anyhow::Ok(found.groups.iter().find(|group| group.redundant.contains(&test)).map_or(test, |group| group.keep))
    };
    let mut missed = Vec::new();
    for Planted { kind, test, original } in &suite.planted {
        let original = keeper(original)?;
        let is_found = match kind {
            Planting::Copy => keeper(test)? == original,
            Planting::Superset => found.subsumed.iter().any(|inside| inside.test == original),
        };
        missed.extend((!is_found).then_some(test.as_str()));
    }
    Ok(missed)
}
