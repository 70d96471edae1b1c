//! The packages that are installed for Node.js.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::Result;
use crate::site::{Invocation, Treatment};

pub(crate) const FOLDER: &str = "node_modules";
pub(crate) const MANIFEST: &str = "package.json";
pub(crate) const LOCK_FILES: [&str; 5] = ["package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"];
/// It says what to install. Where pnpm starts the tests and reads its settings there, the hook sees that.
pub(crate) const WORKSPACE_OF_PNPM: &str = "pnpm-workspace.yaml";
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

/// The folder of the installed package that holds a path.
pub(super) fn folder_of(path: &Path) -> Option<&Path> {
    let is_scope = |folder: &Path| folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"@"));
    let holds_packages = |folder: &Path| {
        folder.ends_with(FOLDER) || (is_scope(folder) && folder.parent().is_some_and(|it| it.ends_with(FOLDER)))
    };
    path.ancestors().find(|folder| folder.parent().is_some_and(holds_packages))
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
pub(super) fn version(package: &Path) -> Option<String> {
    if package.is_symlink() && !holds(&package.canonicalize().ok()?) {
        return Some("as a link".into());
    }
    Some(serde_json::from_slice::<Manifest>(&fs::read(package.join(MANIFEST)).ok()?).ok()?.version)
}

/// A copy of a project gets each package as a link. A workspace then leads into the copy, and the copy has caches of its
/// own.
pub(super) fn treatment(path: &Path, about: &Metadata) -> Option<Treatment> {
    let name = path.file_name()?.to_string_lossy();
    if name == FOLDER && about.is_symlink() && path.is_dir() {
        return Some(Treatment::Link);
    }
    let parent = path.parent()?;
    let holder = if parent.file_name()?.as_encoded_bytes().starts_with(b"@") { parent.parent()? } else { parent };
    Some(match holder.ends_with(FOLDER).then_some(&*name)? {
        name if is_cache_name(name) => Treatment::Skip,
        name if about.is_symlink() || name.starts_with('@') => Treatment::Copy,
        _ => Treatment::Link,
    })
}

/// Node.js and each package that code in this folder can load. It is empty if those lie elsewhere, as with Yarn's PnP.
pub(super) fn installed_with_node(folder: &Path) -> Result<BTreeSet<String>> {
    let mut installed = installed(folder);
    if !installed.is_empty() {
        installed.insert(format!("Node.js {}", Invocation::new("node", folder).arg("--version").output()?.trim()));
    }
    Ok(installed)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;
    use crate::ecosystem::treat_untracked;
    use crate::site::{Mirror, Replacements, Route};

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
        let route = Route { from: root.path(), to: copy.path(), untracked: &treat_untracked };
        Mirror::default().sync(&route, &Replacements::new()).unwrap();
        let leads_to = |name| fs::read_link(copy.path().join(FOLDER).join(name)).ok();
        assert_eq!(leads_to("@a/own"), Some(copy.path().join("own")));
        assert_eq!(leads_to("@a/b"), Some(root.path().join("node_modules/@a/b")));
        assert_eq!(leads_to(".vite"), None);
    }
}
