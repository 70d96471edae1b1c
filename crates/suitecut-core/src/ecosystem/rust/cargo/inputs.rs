//! The files that a cargo build read or ran, from what cargo and rustc leave in the target folder.
//!
//! What earlier builds left there counts too, which can only select more tests.

use crate::paths::relative_in;
use crate::site::{git, walk};
use crate::surroundings::{OF_C_COMPILERS, Unseen};
use crate::text::text_of;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::{DependencyKind, Metadata, Package, Target};
use path_clean::PathClean;
use walkdir::WalkDir;

use crate::graph::reachable;
use crate::store::facts::Inputs;
use crate::{InFile, Result};

/// The variables that cargo, rustc or the test harness acts on.
const STEERING: [&str; 12] = [
    "RUSTFLAGS",
    "RUSTDOCFLAGS",
    "RUSTC",
    "RUSTC_BOOTSTRAP",
    "RUST_TEST_*",
    "RUST_MIN_STACK",
    "CARGO_BUILD_TARGET",
    "CARGO_BUILD_RUSTFLAGS",
    "CARGO_ENCODED_*",
    "CARGO_PROFILE_*",
    "CARGO_TARGET_*",
    "NEXTEST_*",
];

fn left_in(target: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(target).max_depth(5).into_iter().filter_entry(|it| it.file_name() != "incremental");
    // What cargo leaves is readable. Tests make other folders here, and may remove or close them.
    entries.flatten().filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

fn is_dep_info(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "d")
}

/// `workspace` has the packages that are used by their paths too.
pub(super) fn unseen(root: &Path, workspace: &Metadata, target: &Path) -> Result<Unseen> {
    let mut unseen = Unseen::variables(&[&STEERING[..], &OF_C_COMPILERS].concat());
    let cargo_home = std::env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or(std::env::home_dir().map(|it| it.join(".cargo")))
        .unwrap_or_default();
    let left = left_in(target);
    let mut files = BTreeSet::new();
    for path in left.iter().filter(|path| is_dep_info(path) || path.ends_with("output")) {
        let text = text_of(path);
        let named = text.lines().filter_map(|line| {
            line.strip_prefix("# env-dep:").or(line.split_once(":rerun-if-env-changed=").map(|it| it.1))
        });
        unseen.variables.extend(named.filter_map(|it| it.split('=').next()).map(String::from));
        if is_dep_info(path) {
            files.extend(listed_in(&text).map(|file| workspace.workspace_root.as_std_path().join(file).clean()));
        }
    }
    for package in workspace.packages.iter().filter(|package| package.targets.iter().any(Target::is_custom_build)) {
        let asked_for =
            read_by_script(package, &left)?.into_iter().map(|path| path.clean()).filter(|it| !it.starts_with(root));
        files.extend(asked_for.flat_map(|path| walk(&path, usize::MAX)).filter(|path| path.is_file()));
    }
    // The lock file pins what comes from a registry.
    let is_beside =
        |path: &PathBuf| !(path.starts_with(root) || path.starts_with(target) || path.starts_with(&cargo_home));
    (unseen.sources, unseen.files) =
        files.into_iter().filter(is_beside).partition(|path| path.extension().is_some_and(|it| it == "rs"));
    let manifests = workspace.packages.iter().map(|package| package.manifest_path.clone().into());
    let of_workspace = ["Cargo.toml", "Cargo.lock"].map(|name| workspace.workspace_root.join(name).into());
    let above = root
        .ancestors()
        .skip(1)
        .take_while(|folder| folder.starts_with(git::top(root)))
        .map(|it| it.join(".cargo/config.toml"));
    unseen.files.extend(manifests.chain(of_workspace).chain(above).filter(is_beside));
    Ok(unseen)
}

pub(super) fn inputs(root: &Path, workspace: &Metadata, target: &Path) -> Result<Inputs> {
    let left = left_in(target);

    let mut read = run_by_the_build(&workspace.packages);
    let mut embedded = BTreeSet::new();
    for dep_info in left.iter().filter(|path| is_dep_info(path)) {
        if is_of_a_script(dep_info) { &mut read } else { &mut embedded }
            .extend(compiled_in(workspace.workspace_root.as_ref(), dep_info)?);
    }
    for package in workspace.packages.iter().filter(|package| package.targets.iter().any(Target::is_custom_build)) {
        read.extend(read_by_script(package, &left)?);
    }
    let top = git::top(root);
    let within = |path: PathBuf| Some(relative_in(&top, root, &path.clean())?.to_str()?.to_owned());
    let [read, embedded] = [read, embedded].map(|paths| paths.into_iter().filter_map(within).collect());
    Ok(Inputs { read, embedded, ..Inputs::of_language("Rust") })
}

fn folder_of(package: &Package) -> &Path {
    package.manifest_path.parent().unwrap_or(&package.manifest_path).as_ref()
}

/// The folders of procedural macros, of what build scripts depend on, and of all that those depend on.
fn run_by_the_build(packages: &[Package]) -> BTreeSet<PathBuf> {
    fn dependencies(package: &Package, kind: DependencyKind) -> impl Iterator<Item = &Path> {
        package.dependencies.iter().filter(move |it| it.kind == kind).filter_map(|it| Some(it.path.as_ref()?.as_ref()))
    }
    let macros = packages.iter().filter(|package| package.targets.iter().any(Target::is_proc_macro));
    let of_scripts = packages.iter().flat_map(|package| dependencies(package, DependencyKind::Build));
    let seen = reachable(macros.map(folder_of).chain(of_scripts), |folder| {
        packages
            .iter()
            .filter(move |it| folder_of(it) == folder)
            .flat_map(|it| dependencies(it, DependencyKind::Normal))
    });
    let sources = |folder: &Path| Some(folder.join("src")).filter(|it| it.is_dir()).unwrap_or(folder.to_owned());
    seen.into_iter().map(sources).collect()
}

fn is_of_a_script(dep_info: &Path) -> bool {
    dep_info.file_name().is_some_and(|name| name.to_string_lossy().starts_with("build_script_"))
}

/// Of the files in rustc's list, all of a build script's, and otherwise those that are not Rust.
fn compiled_in(workspace: &Path, dep_info: &Path) -> Result<Vec<PathBuf>> {
    let bytes = fs::read(dep_info).in_file(dep_info)?;
    let text = String::from_utf8_lossy(&bytes);
    let files = listed_in(&text).filter(|file| is_of_a_script(dep_info) || !file.ends_with(".rs"));
    Ok(files.map(|file| workspace.join(file)).collect())
}

/// Each file has a rule of its own, without prerequisites.
pub(super) fn listed_in(dep_info: &str) -> impl Iterator<Item = String> {
    let files = dep_info.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.strip_suffix(':'));
    files.map(|file| file.replace("\\ ", " "))
}

/// What a build script asks to be run again for. Without such a line, cargo takes that to be its whole package.
fn read_by_script(package: &Package, left: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let is_ours = |folder: &Path| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        name.rsplit_once('-').is_some_and(|(name, _)| name == package.name.as_str())
    };
    let mut read = Vec::new();
    for output in left.iter().filter(|path| path.ends_with("output") && path.parent().is_some_and(is_ours)) {
        let bytes = fs::read(output).in_file(output)?;
        let printed = String::from_utf8_lossy(&bytes);
        let orders = printed.lines().filter_map(|line| line.strip_prefix("cargo:"));
        let named = orders.filter_map(|order| order.trim_start_matches(':').strip_prefix("rerun-if-changed="));
        read.extend(named.map(|path| folder_of(package).join(path)));
    }
    Ok(if read.is_empty() { vec![folder_of(package).to_owned()] } else { read })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_inputs_is_read_whole_or_is_an_error() {
        let folder = tempfile::tempdir().unwrap();
        let workspace = Path::new("/project");
        let list = folder.path().join("app-1.d");
        assert!(compiled_in(workspace, &list).is_err());

        fs::write(&list, b"src/lib.rs:\nsrc/my\\ table.txt:\n\n# env-dep:CITY=K\xf6ln\n").unwrap();
        assert_eq!(compiled_in(workspace, &list).unwrap(), [Path::new("/project/src/my table.txt")]);
    }
}
