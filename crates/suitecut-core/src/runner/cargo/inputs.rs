//! The files that a cargo build read or ran, from what cargo and rustc leave in the target folder.
//!
//! What earlier builds left there counts too, which can only select more tests.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use path_clean::PathClean;
use serde::Deserialize;
use walkdir::WalkDir;

use crate::process::{Invocation, json_values};
use crate::store::facts::Inputs;
use crate::{Error, InFile, Result};

#[derive(Deserialize)]
struct Workspace {
    workspace_root: PathBuf,
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    manifest_path: PathBuf,
    targets: Vec<Target>,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Target {
    kind: Vec<String>,
}

#[derive(Deserialize)]
struct Dependency {
    kind: Option<String>,
    path: Option<PathBuf>,
}

impl Package {
    fn folder(&self) -> &Path {
        self.manifest_path.parent().unwrap_or(&self.manifest_path)
    }

    fn has(&self, kind: &str) -> bool {
        self.targets.iter().any(|target| target.kind.iter().any(|it| it == kind))
    }
}

pub(super) fn inputs(root: &Path, folder: &Path, target: &Path) -> Result<Inputs> {
    let json = Invocation::new("cargo", folder).args(["metadata", "--no-deps", "--format-version=1"]).output()?;
    let workspace: Workspace =
        json_values("cargo", &json)?.pop().ok_or_else(|| Error::new("`cargo metadata` printed nothing"))?;
    let entries = WalkDir::new(target).max_depth(5).into_iter().filter_entry(|it| it.file_name() != "incremental");
    // What cargo leaves is readable. Tests make other folders here, and may remove or close them.
    let files = entries.flatten().filter(|entry| entry.file_type().is_file());
    let left: Vec<PathBuf> = files.map(walkdir::DirEntry::into_path).collect();

    let mut read = workspace.run_by_the_build();
    for dep_info in left.iter().filter(|path| path.extension().is_some_and(|it| it == "d")) {
        read.extend(workspace.compiled_in(dep_info)?);
    }
    for package in workspace.packages.iter().filter(|package| package.has("custom-build")) {
        read.extend(read_by_script(package, &left)?);
    }
    let within = |path: PathBuf| Some(path.clean().strip_prefix(root).ok()?.to_str()?.to_owned());
    Ok(Inputs { read: read.into_iter().filter_map(within).collect(), ..Inputs::of_language("Rust") })
}

impl Workspace {
    /// The folders of procedural macros, of what build scripts depend on, and of all that those depend on.
    fn run_by_the_build(&self) -> BTreeSet<PathBuf> {
        let mut pending: Vec<&Path> =
            self.packages.iter().filter(|it| it.has("proc-macro")).map(Package::folder).collect();
        let dependencies = self.packages.iter().flat_map(|package| &package.dependencies);
        pending
            .extend(dependencies.filter(|it| it.kind.as_deref() == Some("build")).filter_map(|it| it.path.as_deref()));
        let mut seen = HashSet::new();
        while let Some(folder) = pending.pop() {
            if let Some(package) =
                self.packages.iter().find(|it| it.folder() == folder).filter(|_| !seen.contains(folder))
            {
                pending.extend(
                    package.dependencies.iter().filter(|it| it.kind.is_none()).filter_map(|it| it.path.as_deref()),
                );
            }
            seen.insert(folder);
        }
        let sources = |folder: &Path| Some(folder.join("src")).filter(|it| it.is_dir()).unwrap_or(folder.to_owned());
        seen.into_iter().map(sources).collect()
    }

    /// Of the files in rustc's list, all of a build script's, and otherwise those that are not Rust.
    fn compiled_in(&self, dep_info: &Path) -> Result<Vec<PathBuf>> {
        let is_script = dep_info.file_name().is_some_and(|name| name.to_string_lossy().starts_with("build_script_"));
        let bytes = fs::read(dep_info).in_file(dep_info)?;
        let text = String::from_utf8_lossy(&bytes);
        // Each file has a rule of its own, without prerequisites.
        let files = text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.strip_suffix(':'));
        let files = files.filter(|file| is_script || !file.ends_with(".rs"));
        Ok(files.map(|file| self.workspace_root.join(file.replace("\\ ", " "))).collect())
    }
}

/// What a build script asks to be run again for. Without such a line, cargo takes that to be its whole package.
fn read_by_script(package: &Package, left: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let is_ours = |folder: &Path| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        name.rsplit_once('-').is_some_and(|(name, _)| name == package.name)
    };
    let mut read = Vec::new();
    for output in left.iter().filter(|path| path.ends_with("output") && path.parent().is_some_and(is_ours)) {
        let bytes = fs::read(output).in_file(output)?;
        let printed = String::from_utf8_lossy(&bytes);
        let orders = printed.lines().filter_map(|line| line.strip_prefix("cargo:"));
        let named = orders.filter_map(|order| order.trim_start_matches(':').strip_prefix("rerun-if-changed="));
        read.extend(named.map(|path| package.folder().join(path)));
    }
    Ok(if read.is_empty() { vec![package.folder().to_owned()] } else { read })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_inputs_is_read_whole_or_is_an_error() {
        let folder = tempfile::tempdir().unwrap();
        let workspace = Workspace { workspace_root: "/project".into(), packages: Vec::new() };
        let list = folder.path().join("app-1.d");
        assert!(workspace.compiled_in(&list).is_err());

        fs::write(&list, b"src/lib.rs:\nsrc/my\\ table.txt:\n\n# env-dep:CITY=K\xf6ln\n").unwrap();
        assert_eq!(workspace.compiled_in(&list).unwrap(), [Path::new("/project/src/my table.txt")]);
    }
}
