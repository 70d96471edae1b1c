//! How coverage and opened files find their way from a workspace back to the project.

use std::path::{Path, PathBuf};

use super::layout::Layout;
use super::wrapper;
use crate::paths::BuildCopy;

/// What the test harnesses keep for themselves. The definition of each test is compared apart from these files.
const BOOKKEEPING: [&str; 10] = [
    ".deps",
    "CTestTestfile.cmake",
    "DartConfiguration.tcl",
    "Testing",
    "build.ninja",
    "meson-info",
    "meson-logs",
    "meson-private",
    "testsuite.dir",
    "testsuite.log",
];

impl BuildCopy for Layout {
    fn original(&self, path: &Path) -> PathBuf {
        self.in_project(path)
    }

    fn is_product(&self, path: &Path) -> bool {
        let inside = [&self.mirror, &self.out].into_iter().find_map(|top| path.strip_prefix(top).ok());
        inside.is_some_and(|inside| !inside.iter().any(|part| BOOKKEEPING.iter().any(|name| part == *name)))
            && !is_result_of_automake(path)
    }

    fn working_folder(&self, notes: &Path) -> Option<PathBuf> {
        wrapper::working_folder(notes)
    }
}

/// automake asks about a test's `.log` and `.trs` before it writes them. They are gone after each clean build.
fn is_result_of_automake(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "log" || it == "trs") && path.with_extension("trs").is_file()
}
