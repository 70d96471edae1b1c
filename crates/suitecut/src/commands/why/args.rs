//! The arguments of `suitecut why`.

use crate::commands::select::{BaseArgs, StoreArgs};

const EXAMPLES: &str = "\
Examples:
  suitecut why parse_empty                  why it is kept, dropped or selected
  suitecut why parse_empty --since main     the same, for the change since a revision
  suitecut why src/parse.c:120              the tests that run this line";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A test's name, or a line of a source file as it is now
    #[arg(value_name = "TEST|FILE:LINE")]
    pub(super) subject: String,
    #[command(flatten)]
    pub(super) store: StoreArgs,
    #[command(flatten)]
    pub(super) base: BaseArgs,
}
