//! Finds the suites of a repository: its main one, and those of other languages beside it or in its folders.

use itertools::Itertools;
use std::path::Path;

use crate::config::{Config, Project, RunnerConfig};
use crate::ecosystem::{ECOSYSTEMS, TestSuite, ecosystem_of, kinds};
use crate::model::TestCase;
use crate::paths::WORK_FOLDER;
use crate::runner::{Draft, Evidence, Purpose, RunnerKind, quoted};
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

impl Found {
    /// What the user should know of the settings, each as a sentence.
    pub fn notes(&self) -> Vec<String> {
        self.suites.iter().flat_map(|(_, draft)| draft.notes.clone()).collect()
    }
}

/// With `only`, the project has one suite, of that kind.
pub fn find_suites(root: &Path, only: Option<&'static RunnerKind>) -> Result<Found> {
    if let Some(kind) = only {
        let below = builds_in_folders(root).into_iter().find(|(_, other, _)| other.name == kind.name);
        let folder = below.filter(|_| detect(root).is_empty()).map(|(_, _, folder)| folder).unwrap_or_default();
        return Ok(Found { suites: vec![(kind, draft(root, &folder, kind))], passed_over: Vec::new() });
    }
    let mut found = Found { suites: Vec::new(), passed_over: Vec::new() };
    let at_root = detect(root);
    let drafted = |(_, kind, folder): (Evidence, &'static RunnerKind, String)| (kind, draft(root, &folder, kind));
    if at_root.first().is_some_and(|(evidence, _)| *evidence == Evidence::BuildFileWithoutTests) {
        let mut builds = builds_in_folders(root).into_iter();
        found.suites.extend(builds.find(|(evidence, ..)| *evidence != Evidence::BuildFileWithoutTests).map(drafted));
    }
    for (evidence, kind) in at_root {
        let draft = draft(root, "", kind);
        // Two build systems, or a Makefile beside a manifest, run the same tests.
        if found.suites.is_empty() || (evidence == Evidence::Manifest && has_tests(root, kind, &draft)) {
            found.suites.push((kind, draft));
        } else if found.suites[0].0.name != kind.name {
            found.passed_over.push(kind.name);
        }
    }
    add_suites_in_folders(root, &mut found.suites);
    if found.suites.is_empty() {
        found.suites.extend(builds_in_folders(root).into_iter().next().map(drafted));
    }
    if found.suites.is_empty() {
        let searched = kinds().find(|kind| kind.search.is_some_and(|search| search(root)));
        found.suites.extend(searched.map(|kind| (kind, draft(root, "", kind))));
    }
    if found.suites.is_empty() {
        let names = kinds().map(|kind| kind.name).sorted().join(", ");
        let cause = format!("there is no sign of {names} here");
        return Err(Error::new(cause).in_file(root).cure(
            "Run `suitecut init` in the project's top folder. For any other suite, write one `name<TAB>shell command` \
             a line into tests.tsv, and run it again.",
        ));
    }
    Ok(found)
}

/// The runners that a folder shows signs of, likeliest first.
fn detect(folder: &Path) -> Vec<(Evidence, &'static RunnerKind)> {
    kinds().filter_map(|kind| Some(((kind.detect)(folder)?, kind))).sorted_by_key(|(evidence, _)| *evidence).collect()
}

/// Like [`detect`], without the runners for which the folder is only a part of a larger project.
fn detect_below(root: &Path, folder: &str) -> Vec<(Evidence, &'static RunnerKind)> {
    let folder = root.join(folder);
    detect(&folder).into_iter().filter(|(_, kind)| !ecosystem_of(kind).is_part_of_larger(root, &folder)).collect()
}

/// The folders in which a suite may lie, relative to the root.
fn own_folders(root: &Path) -> Vec<String> {
    let is_own = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.file_type().is_dir() && !name.starts_with('.') && !ASIDE.contains(&&*name)
    };
    let folders = walkdir::WalkDir::new(root).min_depth(1).max_depth(DEPTH).sort_by_file_name().into_iter();
    let name = |entry: walkdir::DirEntry| Some(entry.path().strip_prefix(root).ok()?.to_str()?.to_owned());
    folders.filter_entry(is_own).flatten().filter_map(name).collect()
}

/// The builds whose main file lies in a folder, likeliest first.
fn builds_in_folders(root: &Path) -> Vec<(Evidence, &'static RunnerKind, String)> {
    let mut builds = Vec::new();
    for folder in own_folders(root) {
        let of_builds = detect_below(root, &folder).into_iter();
        let of_builds =
            of_builds.filter(|(evidence, _)| ![Evidence::Manifest, Evidence::ListOfTests].contains(evidence));
        builds.extend(of_builds.map(|(evidence, kind)| (evidence, kind, folder.clone())));
    }
    builds.sort_by_key(|(evidence, _, folder)| (*evidence, folder.matches('/').count()));
    builds
}

/// A runner that the root has is taken to reach the folders too.
fn add_suites_in_folders(root: &Path, suites: &mut Vec<(&'static RunnerKind, Draft)>) {
    let at_root: Vec<_> = detect(root).into_iter().map(|(_, kind)| kind.name).collect();
    let members = ECOSYSTEMS.iter().flat_map(|ecosystem| ecosystem.members(root));
    for folder in own_folders(root).into_iter().chain(members).unique() {
        let path = root.join(&folder);
        for (evidence, kind) in detect_below(root, &folder) {
            let is_reached = |(other, draft): &(&RunnerKind, Draft)| {
                other.name == kind.name && path.starts_with(draft.runner.folder(root))
            };
            let can_start_there = evidence == Evidence::Manifest && kind.keys.iter().any(|key| key.name == "folder");

            if !can_start_there || at_root.contains(&kind.name) || suites.iter().any(is_reached) {
                continue;
            }
            let draft = draft(root, &folder, kind);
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
        if let Some(build) = draft.runner.text("build") {
            draft.runner.set_text("build", format!("cd {} && {build}", quoted(folder)));
        }
        let tests: Vec<String> = draft.tests.iter().map(from_root).collect();
        draft.tests.clear();
        if draft.build_system.is_none() {
            draft.runner.set_text("folder", folder);
        } else {
            draft.build_source = Some(folder.into());
            if let Some(users_build) = draft.runner.text("folder").map(|it| from_root(&it.into())) {
                draft.runner.set_text("folder", users_build);
            }
            draft.find_test_folders(root);
        }
        draft.tests.extend(tests);
        draft.exclude.iter_mut().filter(|glob| !glob.starts_with(WORK_FOLDER)).for_each(|glob| *glob = from_root(glob));
    }
    draft
}

/// A further suite must list tests here and now, since one that cannot would stop `collect` for all.
fn has_tests(root: &Path, kind: &RunnerKind, draft: &Draft) -> bool {
    let config = Config { runner: Some(draft.runner.clone()), ..Config::default() };
    let list = || TestSuite::list_only(&Project { root: root.into(), env: Vec::new(), config }.suite(""), Purpose::Run);
    // A file that cannot be loaded is listed under its bare path.
    let is_test = |test: &TestCase| test.file.as_ref().is_none_or(|file| !file.ends_with(&test.name));
    (kind.problems)(root, &draft.runner).is_empty() && list().is_ok_and(|tests| tests.iter().any(is_test))
}
