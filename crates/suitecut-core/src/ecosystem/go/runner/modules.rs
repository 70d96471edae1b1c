//! The modules of a project. Go's tools work on one module, or one workspace, at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use path_clean::PathClean;
use walkdir::{DirEntry, WalkDir};

use super::flags::Flags;
use crate::site::{Invocation, Site};

pub(super) const EVERYTHING: &str = "./...";

/// A pattern for each module under `root` that has tests.
pub(super) fn with_tests(root: &Path) -> Vec<String> {
    let is_seen_by_go = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || !(name.starts_with(['.', '_']) || ["vendor", "testdata", "node_modules"].contains(&&*name))
    };
    let files = WalkDir::new(root).into_iter().filter_entry(is_seen_by_go).flatten();
    let tests = files.filter(|file| file.file_name().to_string_lossy().ends_with("_test.go"));
    let modules: BTreeSet<PathBuf> = tests.filter_map(|file| module_of(file.path(), root)).collect();
    modules.iter().map(|module| pattern_for(&module.join("..."), root)).collect()
}

fn module_of(path: &Path, root: &Path) -> Option<PathBuf> {
    let mut folders = path.ancestors().take_while(|folder| folder.starts_with(root));
    folders.find(|folder| folder.join("go.mod").is_file()).map(Path::to_owned)
}

fn pattern_for(path: &Path, folder: &Path) -> String {
    format!("./{}", path.strip_prefix(folder).unwrap_or(path).display())
}

/// Sorts patterns by the module that holds them, and makes them relative to its folder.
pub(super) fn by_module(Flags { patterns, folder, .. }: &Flags, root: &Path) -> BTreeMap<PathBuf, Vec<String>> {
    let root = &root.join(folder).clean();
    let defaults = if root.join("go.mod").is_file() { vec![EVERYTHING.into()] } else { with_tests(root) };
    let mut modules = BTreeMap::<PathBuf, Vec<String>>::new();
    for pattern in if patterns.is_empty() { &defaults } else { patterns } {
        let path = root.join(pattern).clean();
        match module_of(&path, root).filter(|_| pattern.starts_with('.')) {
            Some(module) => modules.entry(module.clone()).or_default().push(pattern_for(&path, &module)),
            None => modules.entry(root.to_owned()).or_default().push(pattern.clone()),
        }
    }
    modules
}

/// `go` in a module's folder. It refuses a module that lies inside a workspace and is no member, unless that is off.
pub(super) fn go_in(site: &Site, module: &Path) -> Invocation {
    let go = site.command("go", module);
    if !module.ancestors().any(|folder| folder.join("go.work").is_file()) {
        return go;
    }
    let members = go.clone().args(["list", "-m", "-f", "{{.Dir}}"]).output();
    let is_outside = members.is_ok_and(|members| members.lines().all(|member| Path::new(member) != module));
    if is_outside && module.join("go.mod").is_file() { go.env("GOWORK", "off") } else { go }
}
