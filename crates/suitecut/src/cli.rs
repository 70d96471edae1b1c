//! The command line as a whole.

use crate::commands::Command;
use crate::console::Display;

const EXAMPLES: &str = "\
Examples:
  suitecut demo                           see it all on a bundled C program
  suitecut init && suitecut collect       measure each test of your project
  suitecut redundant                      list the tests that repeat another
  suitecut minimize --list-out smoke.txt  the cheapest suite with the same coverage
  suitecut run --changed                  run only what your edit can affect

Exit codes: 0 done, 1 a check or a test failed, 2 bad usage or input, 3 incomplete data, 130 interrupted.";

/// Cut a slow regression suite down, from what each test executes
#[derive(Debug, clap::Parser)]
#[command(name = "suitecut", version, max_term_width = 120, after_help = EXAMPLES)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    #[command(flatten)]
    pub(crate) display: Display,
}
