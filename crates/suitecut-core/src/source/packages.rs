//! The packages that are installed for Node.js.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use path_clean::PathClean;
use serde::Deserialize;

use crate::{InFile, Result};

pub(crate) const FOLDER: &str = "node_modules";
pub(crate) const MANIFEST: &str = "package.json";
pub(crate) const LOCK_FILES: [&str; 5] = ["package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"];
/// Where pnpm and Yarn keep the packages that they link to.
const STORES: [&str; 2] = [".pnpm", ".store"];

#[derive(Deserialize)]
struct Manifest {
    version: String,
}

/// Whether a path lies among the installed packages.
pub(crate) fn holds(path: &Path) -> bool {
    path.iter().any(|part| part == FOLDER)
}

/// Whether a path lies in a cache that a tool keeps among the packages, such as `node_modules/.vite`.
pub(crate) fn is_cache(path: &Path) -> bool {
    let mut names = path.iter().skip_while(|&part| part != FOLDER).skip(1);
    names.next().and_then(|name| name.to_str()).is_some_and(is_cache_name)
}

fn is_cache_name(name: &str) -> bool {
    name.starts_with(".vite") || name == ".cache"
}

/// Each package that code in this folder can load, directly or not, with its version.
pub(crate) fn installed(folder: &Path) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let mut waiting: Vec<(PathBuf, String)> = folder.ancestors().map(|it| (it.join(FOLDER), String::new())).collect();
    while let Some((holder, prefix)) = waiting.pop() {
        for (path, name) in entries(&holder) {
            if STORES.contains(&&*name) {
                found.extend(entries(&path).map(|(_, name_and_version)| name_and_version));
            } else if name.starts_with('@') {
                waiting.push((path, format!("{prefix}{name}/")));
            } else if let Some(version) = version(&path) {
                found.insert(format!("{prefix}{name} {version}"));
                waiting.extend((!path.is_symlink()).then(|| (path.join(FOLDER), format!("{prefix}{name}/"))));
            }
        }
    }
    found
}

fn entries(folder: &Path) -> impl Iterator<Item = (PathBuf, String)> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| (entry.path(), entry.file_name().to_string_lossy().into_owned()))
}

/// A link to a workspace has no version that matters, since its code is the project's own.
fn version(package: &Path) -> Option<String> {
    if package.is_symlink() && !holds(&package.canonicalize().ok()?) {
        return Some("as a link".into());
    }
    Some(serde_json::from_slice::<Manifest>(&fs::read(package.join(MANIFEST)).ok()?).ok()?.version)
}

/// Gives a copy of a project the packages of one of its folders, each as a link. A workspace then leads into the copy,
/// and the copy has caches of its own.
pub(crate) fn link_into_copy(packages: &Path, root: &Path, copy: &Path) -> Result<()> {
    let in_copy = |path: &Path| path.strip_prefix(root).map_or(path.to_owned(), |inside| copy.join(inside));
    fs::create_dir_all(in_copy(packages)).in_file(in_copy(packages))?;
    for (path, name) in entries(packages).filter(|(_, name)| !is_cache_name(name)) {
        let link = in_copy(&path);
        match fs::read_link(&path) {
            Ok(leads_to) => symlink(in_copy(&packages.join(leads_to).clean()), &link).in_file(&link)?,
            Err(_) if name.starts_with('@') => link_into_copy(&path, root, copy)?,
            Err(_) => symlink(&path, &link).in_file(&link)?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A project with two packages, one inside the other, and a workspace.
    fn project() -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        for package in ["node_modules/@a/b", "node_modules/@a/b/node_modules/c", "own", "node_modules/.vite/d"] {
            fs::create_dir_all(root.path().join(package)).unwrap();
            fs::write(root.path().join(package).join(MANIFEST), r#"{"version": "1.0"}"#).unwrap();
        }
        symlink("../../own", root.path().join("node_modules/@a/own")).unwrap();
        root
    }

    #[test]
    fn lists_nested_packages_and_no_version_of_a_workspace() {
        let found = installed(project().path());
        assert!(["@a/b 1.0", "@a/b/c 1.0", "@a/own as a link"].iter().all(|it| found.contains(*it)), "{found:?}");
    }

    #[test]
    fn a_workspace_leads_into_the_copy() {
        let (root, copy) = (project(), tempfile::tempdir().unwrap());
        link_into_copy(&root.path().join(FOLDER), root.path(), copy.path()).unwrap();
        let leads_to = |name| fs::read_link(copy.path().join(FOLDER).join(name)).ok();
        assert_eq!(leads_to("@a/own"), Some(copy.path().join("own")));
        assert_eq!(leads_to("@a/b"), Some(root.path().join("node_modules/@a/b")));
        assert_eq!(leads_to(".vite"), None);
    }
}
