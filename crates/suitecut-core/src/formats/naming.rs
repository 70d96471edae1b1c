//! The names that files and folders give their tests.

use std::path::{Path, PathBuf};

use super::file_head::FileHead;

/// Words that tools and people use for a report or its folder, whichever test it is of.
const PLAIN_WORDS: [&str; 43] = [
    "all",
    "build",
    "calls",
    "clover",
    "cobertura",
    "combined",
    "cov",
    "cover",
    "coverage",
    "coverprofile",
    "data",
    "default",
    "dump",
    "export",
    "filtered",
    "final",
    "full",
    "gcov",
    "gcovr",
    "gdb",
    "info",
    "jacoco",
    "jacocotestreport",
    "lcov",
    "llvm",
    "log",
    "merged",
    "obj",
    "out",
    "output",
    "profile",
    "purecov",
    "replay",
    "report",
    "reports",
    "result",
    "results",
    "resultset",
    "site",
    "target",
    "total",
    "trace",
    "uftrace",
];

pub(super) fn is_plain(name: &str) -> bool {
    let mut words = name.split(['-', '_', '.']).filter(|word| !word.is_empty()).peekable();
    words.peek().is_some() && words.all(|word| PLAIN_WORDS.iter().any(|it| it.eq_ignore_ascii_case(word)))
}

/// The path below the input, or the input's own name.
pub(super) fn folder_name(folder: &Path, root: &Path) -> String {
    let below = folder.strip_prefix(root).ok().filter(|below| below.components().next().is_some());
    let own = || folder.file_name().map(PathBuf::from);
    let resolved = || Path::new(".").join(folder).canonicalize().ok()?.file_name().map(PathBuf::from);
    below.map(Path::to_owned).or_else(own).or_else(resolved).unwrap_or("/".into()).to_string_lossy().into_owned()
}

pub(super) fn file_name(path: &Path) -> String {
    let file = FileHead::of_name(path);
    file.name.strip_prefix(".coverage.").unwrap_or(file.stem()).to_owned()
}

pub(super) fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
