//! What a copy of the project holds, so that a build there starts from the sources and the tests find their packages.

use std::fs::{self, Metadata};
use std::path::Path;

use super::ECOSYSTEMS;
use crate::site::Treatment;
use crate::source::kinds::{is_compiled, is_instrumented, is_product, is_tool_folder};
use crate::text;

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
