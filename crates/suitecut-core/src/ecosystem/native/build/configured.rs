//! A copy of what configuring has made, so that a build can start from there without configuring again.

use std::fs;
use std::path::{Path, PathBuf};

use super::layout::Layout;
use crate::site::{Invocation, remove};
use crate::{InFile, Result};

const FOLDER: &str = "configured";

/// Copies the build folder and what has been `added` to the mirror. `false` if that did not work, which only costs time.
pub(super) fn keep(layout: &Layout, added: &[PathBuf]) -> Result<bool> {
    forget(layout)?;
    let copy = layout.home.join(FOLDER);
    fs::create_dir(&copy).in_file(&copy)?;
    let made = added.iter().chain(layout.out.exists().then_some(&layout.out));
    let made: Vec<&Path> = made.filter_map(|path| path.strip_prefix(&layout.home).ok()).collect();
    let is_kept = made.is_empty() || copier(layout).args(["--parents", "--"]).args(made).arg(FOLDER).output().is_ok();
    Ok(is_kept)
}

/// Lays the copy over a clean workspace. `false` if that did not work.
pub(super) fn restore(layout: &Layout) -> bool {
    copier(layout).args([&format!("{FOLDER}/."), "."]).output().is_ok()
}

pub(super) fn forget(layout: &Layout) -> Result<()> {
    remove(&layout.home.join(FOLDER))
}

/// It keeps times and links, by which build systems go.
fn copier(layout: &Layout) -> Invocation {
    Invocation::new("cp", &layout.home).arg("-a")
}
