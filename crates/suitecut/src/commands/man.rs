//! `suitecut man`: the man pages, made from the same text as `--help`.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use suitecut_core::InFile;

use crate::console::Console;
use crate::exit::Exit;

const EXAMPLES: &str = "\
Examples:
  suitecut man | man -l -
  suitecut man -o ~/.local/share/man/man1";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Write suitecut.1 and a page for each command into this folder
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

pub(crate) fn run(args: Args, command_line: clap::Command, console: &Console) -> Result<Exit> {
    match args.output {
        Some(folder) => {
            fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(command_line, &folder))
                .in_file(&folder)?;
            console.print(console.summary().heading(format!("Wrote the man pages to {}", folder.display())))?;
        }
        None => console.write(|out| clap_mangen::Man::new(command_line).render(out))?,
    }
    Ok(Exit::Done)
}
