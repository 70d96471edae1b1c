//! `suitecut completions`: the script that completes commands and flags in a shell.

use anyhow::Result;
use clap_complete::Shell;

use crate::console::Console;
use crate::exit::Exit;

const EXAMPLES: &str = "\
Examples:
  source <(suitecut completions bash)
  suitecut completions zsh > ~/.zfunc/_suitecut
  suitecut completions fish > ~/.config/fish/completions/suitecut.fish";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The shell to complete in
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub(crate) fn run(args: Args, mut command_line: clap::Command, console: &Console) -> Result<Exit> {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command_line, "suitecut", &mut script);
    console.write(|out| out.write_all(&script))?;
    Ok(Exit::Done)
}
