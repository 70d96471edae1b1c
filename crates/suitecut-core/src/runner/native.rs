//! The build folders of C and C++ projects, whose coverage build the user makes.

use std::path::{Path, PathBuf};

use super::kind::Problem;
use super::signs::{text_of, walk};

/// How deep below the root a build folder is looked for, as in `out/build/debug`.
pub(super) const BUILD_DEPTH: usize = 4;
pub(super) const FLAGS: &str = "-O0 -g --coverage";
pub(super) const NO_COVERAGE: &str = "the build lacks the flag --coverage";
pub(super) const NOT_CONFIGURED: &str = "the project is not configured yet";

pub(super) fn relative(root: &Path, path: &Path) -> PathBuf {
    path.strip_prefix(root).ok().filter(|path| path.iter().next().is_some()).unwrap_or(Path::new(".")).into()
}

/// Whether a build folder has, or will have, the compiler's notes.
pub(super) fn has_coverage(folder: &Path) -> bool {
    let flagged = |text: String| ["--coverage", "-ftest-coverage"].iter().any(|flag| text.contains(flag));
    let sets_flags = |path: &Path| path.ends_with("flags.make") || path.ends_with("build.ninja");
    let tells = |path: PathBuf| {
        let in_trial = path.iter().any(|part| part.as_encoded_bytes().starts_with(b"CompilerId"));
        !in_trial && (path.extension() == Some("gcno".as_ref()) || (sets_flags(&path) && flagged(text_of(path))))
    };
    let makefile = text_of(folder.join("Makefile"));
    let flags =
        makefile.lines().filter(|line| ["CFLAGS", "CXXFLAGS", "CC", "CXX"].iter().any(|it| line.starts_with(it)));
    flagged(flags.collect()) || walk(folder, usize::MAX).any(tells)
}

/// The folder with this file; of several, one with coverage, and then the one nearest to the root.
pub(super) fn build_folder(root: &Path, is_marker: impl Fn(&Path) -> bool) -> Option<PathBuf> {
    let folders =
        walk(root, BUILD_DEPTH).filter(|path| is_marker(path)).filter_map(|path| Some(path.parent()?.to_owned()));
    folders.min_by_key(|folder| (!has_coverage(folder), folder.iter().count())).map(|folder| relative(root, &folder))
}

pub(super) fn make_problems(root: &Path) -> Vec<Problem> {
    let problem = || Problem::new(NO_COVERAGE, format!("make --always-make {}", variables()));
    (!has_coverage(root)).then(problem).into_iter().collect()
}

pub(super) fn variables() -> String {
    format!("CFLAGS='{FLAGS}' CXXFLAGS='{FLAGS}' LDFLAGS=--coverage")
}
