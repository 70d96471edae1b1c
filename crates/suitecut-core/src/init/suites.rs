//! Finds the suites of a repository: its main one, and those of other languages beside it or in its folders.

use std::path::Path;

use crate::config::{Config, Project, RunnerConfig};
use crate::runner::{self, Draft, Evidence, KINDS, Purpose, RunnerKind};
use crate::{Error, Result};

/// How deep below the root a suite is looked for, as in `packages/web`.
const DEPTH: usize = 2;
/// What lies in these is seldom the project's own suite.
const ASIDE: [&str; 14] = [
    "bench",
    "benches",
    "build",
    "deps",
    "docs",
    "example",
    "examples",
    "external",
    "fuzz",
    "node_modules",
    "scripts",
    "target",
    "third_party",
    "vendor",
];

pub struct Found {
    /// The main one first.
    pub(super) suites: Vec<(&'static RunnerKind, Draft)>,
    /// The runners that the project also shows signs of.
    pub passed_over: Vec<&'static str>,
}

/// With `only`, the project has one suite, of that kind.
pub fn find_suites(root: &Path, only: Option<&'static RunnerKind>) -> Result<Found> {
    if let Some(kind) = only {
        return Ok(Found { suites: vec![(kind, draft(root, "", kind))], passed_over: Vec::new() });
    }
    let mut found = Found { suites: Vec::new(), passed_over: Vec::new() };
    for (evidence, kind) in detect(root) {
        let draft = draft(root, "", kind);
        // Two build systems, or a Makefile beside a manifest, run the same tests.
        if found.suites.is_empty() || (evidence == Evidence::Manifest && has_tests(root, kind, &draft)) {
            found.suites.push((kind, draft));
        } else {
            found.passed_over.push(kind.name);
        }
    }
    add_suites_in_folders(root, &mut found.suites);
    if found.suites.is_empty() {
        let searched = KINDS.iter().find(|kind| kind.search.is_some_and(|search| search(root)));
        found.suites.extend(searched.map(|&kind| (kind, draft(root, "", kind))));
    }
    if found.suites.is_empty() {
        let cause = "there is no sign of automake, CMake, Meson, a Makefile, pytest, Cargo, Go, Jest or Vitest here";
        return Err(Error::new(cause).in_file(root).cure(
            "Run `suitecut init` in the project's top folder. For any other suite, write one `name<TAB>shell command` \
             a line into tests.tsv, and run it again.",
        ));
    }
    Ok(found)
}

/// The runners that a folder shows signs of, likeliest first.
fn detect(folder: &Path) -> Vec<(Evidence, &'static RunnerKind)> {
    let mut detected: Vec<_> = KINDS.iter().filter_map(|&kind| Some(((kind.detect)(folder)?, kind))).collect();
    detected.sort_by_key(|(evidence, _)| *evidence);
    detected
}

/// A runner that the root has is taken to reach the folders too.
fn add_suites_in_folders(root: &Path, suites: &mut Vec<(&'static RunnerKind, Draft)>) {
    let is_own = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.file_type().is_dir() && !name.starts_with('.') && !ASIDE.contains(&&*name)
    };
    let folders = walkdir::WalkDir::new(root).min_depth(1).max_depth(DEPTH).sort_by_file_name().into_iter();
    let at_root: Vec<_> = detect(root).into_iter().map(|(_, kind)| kind.name).collect();
    let has_cargo = root.join("Cargo.toml").exists();
    for entry in folders.filter_entry(is_own).flatten() {
        let Some(folder) = entry.path().strip_prefix(root).ok().and_then(Path::to_str) else { continue };
        for (evidence, kind) in detect(entry.path()) {
            let is_reached = |(other, draft): &(&RunnerKind, Draft)| {
                other.name == kind.name && entry.path().starts_with(draft.runner.folder(root))
            };
            let can_start_there = evidence == Evidence::Manifest && kind.keys.iter().any(|key| key.name == "folder");
            let is_member = has_cargo && entry.path().join("Cargo.toml").exists();
            if !can_start_there || is_member || at_root.contains(&kind.name) || suites.iter().any(is_reached) {
                continue;
            }
            let draft = draft(root, folder, kind);
            if suites.is_empty() || has_tests(root, kind, &draft) {
                suites.push((kind, draft));
            }
        }
    }
}

fn draft(root: &Path, folder: &str, kind: &RunnerKind) -> Draft {
    let mut draft = Draft { runner: RunnerConfig::new(kind.name), ..Draft::default() };
    (kind.draft)(&root.join(folder), &mut draft);
    if !folder.is_empty() {
        let from_root = |path: &String| format!("{folder}/{path}");
        let mut command = draft.runner.words("command").to_vec();
        command.iter_mut().take(1).filter(|program| program.contains('/')).for_each(|it| *it = from_root(it));
        draft.runner.set_words("command", command);
        draft.runner.set_text("folder", folder);
        draft.tests = draft.tests.iter().map(from_root).collect();
        draft.exclude = draft.exclude.iter().map(from_root).collect();
    }
    draft
}

/// A further suite must list tests here and now, since one that cannot would stop `collect` for all.
fn has_tests(root: &Path, kind: &RunnerKind, draft: &Draft) -> bool {
    let project = Project { root: root.into(), config: Config::default() };
    let list = || runner::open(&draft.runner, &project)?.build_and_list(Purpose::Run);
    // A file that cannot be loaded is listed under its bare path.
    let is_test = |name: &str| !root.join(name).is_file();
    (kind.problems)(root, &draft.runner).is_empty()
        && list().is_ok_and(|tests| tests.iter().any(|it| is_test(&it.name)))
}
