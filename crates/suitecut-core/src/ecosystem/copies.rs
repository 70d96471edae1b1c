//! What a copy of the project holds, so that a build there starts from the sources and the tests find their packages.

use std::fs::{self, Metadata};
use std::path::Path;

use super::ECOSYSTEMS;
use crate::config::RunnerConfig;
use crate::site::{Treatment, moved, write_if_changed};
use crate::source::kinds::{is_compiled, is_instrumented, is_product, is_tool_folder};
use crate::{Result, text};

/// Files that git ignores are copied too, since tests read them. Only the products of builds and tools are left out.
pub(crate) fn treat_untracked(path: &Path, about: &Metadata) -> Treatment {
    let is_left_over = || if about.is_dir() { is_tool_folder(path) } else { about.is_file() && is_built(path) };
    let installed = ECOSYSTEMS.iter().find_map(|ecosystem| ecosystem.treat_installed(path, about));
    installed.unwrap_or_else(|| if is_left_over() { Treatment::Skip } else { Treatment::Copy })
}

/// A compiled file without coverage may be a tool or a library that the project cannot build.
fn is_built(path: &Path) -> bool {
    let head = text::head(path, 8).unwrap_or_default();
    is_product(&path.to_string_lossy()) || (is_compiled(&head) && fs::read(path).is_ok_and(|it| is_instrumented(&it)))
}

/// Has the runner build and test the copy, also where its settings name the project's own folder. Its list of tests, if it has
/// one, is written to `list`.
pub(crate) fn moved_runner(runner: &RunnerConfig, root: &Path, copy: &Path, list: &Path) -> Result<RunnerConfig> {
    let mut in_copy = runner.clone();
    if let Some(command) = runner.text("build") {
        in_copy.set_text("build", moved(command, root, copy));
    }
    if let Some(tests) = runner.text("tests") {
        write_if_changed(list, &moved(&text::read(&root.join(tests))?, root, copy))?;
        in_copy.set_text("tests", list.to_string_lossy());
    }
    Ok(in_copy)
}
