//! One module for each command, with its `Args` and its `run`.

pub(crate) mod affected;
pub(crate) mod cluster;
pub(crate) mod collect;
pub(crate) mod compare;
pub(crate) mod completions;
pub(crate) mod demo;
pub(crate) mod evaluate;
pub(crate) mod export;
pub(crate) mod import;
pub(crate) mod init;
pub(crate) mod man;
pub(crate) mod merge;
pub(crate) mod minimize;
pub(crate) mod mutate;
pub(crate) mod order;
pub(crate) mod redundant;
pub(crate) mod replay;
pub(crate) mod report;
pub(crate) mod run;
pub(crate) mod select;
pub(crate) mod show;
pub(crate) mod triage;
pub(crate) mod verify;
pub(crate) mod why;

use crate::console::Console;
use crate::exit::Exit;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Build the bundled example and take it through everything
    Demo(demo::Args),
    /// Recognise the project's test runner and write suitecut.toml
    Init(init::Args),
    /// Run each test alone under coverage
    Collect(collect::Args),
    /// Read coverage files that exist into a store
    Import(import::Args),
    /// Join the stores of shards into one
    Merge(merge::Args),
    /// Say what was measured
    Show(show::Args),
    /// Hand the data to other tools
    Export(export::Args),
    /// Find the tests that run exactly what another test runs
    Redundant(redundant::Args),
    /// Find the cheapest suite with the same coverage
    Minimize(minimize::Args),
    /// Make small faults in the code, and find a test that notices each
    Mutate(mutate::Args),
    /// Check a list's coverage, and a bound, without the solver
    Verify(verify::Args),
    /// Order the tests, likeliest to find a fault first
    Order(order::Args),
    /// Score a list against known faults, beside baselines
    Evaluate(evaluate::Args),
    /// Group the tests by what they run
    Cluster(cluster::Args),
    /// Find the tests that differ between two measured versions
    Affected(affected::Args),
    /// Decide whether to keep the old clustering or take the new
    Compare(compare::Args),
    /// List the tests that the change in the working tree can affect
    Select(select::Args),
    /// Run a selection with the project's own runner
    Run(run::Args),
    /// Turn the failures of a run into their few causes
    Triage(triage::Args),
    /// Say what selection would have saved over the last commits
    Replay(replay::Args),
    /// Explain a test's fate, or list the tests that run a line
    Why(why::Args),
    /// Write one self-contained page to send round
    Report(report::Args),
    /// Print the completion script for a shell
    Completions(completions::Args),
    /// Print the man page, or write one for each command
    Man(man::Args),
}

impl Command {
    /// `command_line` describes the whole program, for the commands that document it.
    pub(crate) fn run(self, command_line: fn() -> clap::Command, console: &Console) -> anyhow::Result<Exit> {
        match self {
            Self::Demo(args) => demo::run(args, console),
            Self::Init(args) => init::run(args, console),
            Self::Collect(args) => collect::run(args, console),
            Self::Import(args) => import::run(args, console),
            Self::Merge(args) => merge::run(args, console),
            Self::Show(args) => show::run(args, console),
            Self::Export(args) => export::run(args, console),
            Self::Redundant(args) => redundant::run(args, console),
            Self::Minimize(args) => minimize::run(args, console),
            Self::Mutate(args) => mutate::run(args, console),
            Self::Verify(args) => verify::run(args, console),
            Self::Order(args) => order::run(args, console),
            Self::Evaluate(args) => evaluate::run(args, console),
            Self::Cluster(args) => cluster::run(args, console),
            Self::Affected(args) => affected::run(args, console),
            Self::Compare(args) => compare::run(args, console),
            Self::Select(args) => select::run(args, console),
            Self::Run(args) => run::run(args, console),
            Self::Triage(args) => triage::run(args, console),
            Self::Replay(args) => replay::run(args, console),
            Self::Why(args) => why::run(args, console),
            Self::Report(args) => report::run(args, console),
            Self::Completions(args) => completions::run(args, command_line(), console),
            Self::Man(args) => man::run(args, command_line(), console),
        }
    }
}
