//! What `go list` says of the packages under test, and of the project's packages that their tests are built from.

use crate::site::git;
use crate::surroundings::Unseen;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use lazy_regex::{Lazy, bytes_lazy_regex};
use regex::bytes::Regex;
use serde::Deserialize;

use crate::ecosystem::go::coverage::Inputs;
use crate::runner::build;
use crate::site::{Invocation, json_values};
use crate::{InFile, Result};

static TEST_FUNCTION: Lazy<Regex> = bytes_lazy_regex!(r"\bfunc\s+((?:Test|Example|Fuzz)[^\s(\[]*)\s*\(");
static LINE_DIRECTIVE: Lazy<Regex> = bytes_lazy_regex!(r"(?m)^//line |/\*line ");

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Listed {
    dir: PathBuf,
    import_path: String,
    /// It is a copy of a package, compiled for the tests of this one.
    for_test: String,
    dep_only: bool,
    module: Option<Module>,
    deps: Vec<String>,
    go_files: Vec<PathBuf>,
    cgo_files: Vec<PathBuf>,
    test_go_files: Vec<PathBuf>,
    x_test_go_files: Vec<PathBuf>,
    embed_files: Vec<PathBuf>,
    test_embed_files: Vec<PathBuf>,
    x_test_embed_files: Vec<PathBuf>,
    s_files: Vec<PathBuf>,
    syso_files: Vec<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Module {
    version: String,
    go_mod: PathBuf,
    replace: Option<Box<Module>>,
}

/// A package with tests.
pub(crate) struct Package {
    pub(super) import_path: String,
    pub(super) folder: PathBuf,
    pub(super) test_files: Vec<PathBuf>,
    /// The import paths of the project's packages that its tests are built from.
    pub(super) linked: BTreeSet<String>,
    pub(super) starts_programs: bool,
    pub(super) inputs: Inputs,
}

#[derive(Default)]
pub(super) struct Packages {
    pub(super) tested: Vec<Package>,
    pub(super) untested: Vec<String>,
    /// The folder of each of the project's packages, by import path.
    pub(super) folders: HashMap<String, PathBuf>,
    /// What those packages are built from that lie outside the project's folder, and that no version of a module pins.
    pub(super) beside: Unseen,
}

/// `list` is `go list` with its flags and patterns. What the tests depend on is known only if it has `-deps -test`.
pub(super) fn list(list: &Invocation, root: &Path) -> Result<Packages> {
    let all: Vec<Listed> = json_values("go list", &build(list)?)?;
    let by_path: HashMap<&str, &Listed> = all.iter().map(|listed| (listed.import_path.as_str(), listed)).collect();
    let is_test_main = |it: &Listed| it.import_path.strip_suffix(".test").is_some_and(|of| by_path.contains_key(of));
    let mut packages = Packages::default();
    let top = git::top(root);
    for listed in all.iter().filter(|it| !it.dir.starts_with(root) && !is_test_main(it)) {
        let Some(module) = listed.module.as_ref().filter(|it| it.replace.as_deref().unwrap_or(it).version.is_empty())
        else {
            continue;
        };
        packages.beside.sources.extend(listed.paths(&[&listed.go_files]));
        packages
            .beside
            .files
            .extend(listed.inputs().files.into_iter().chain([listed.dir.clone(), module.go_mod.clone()]));
    }
    let mut own = HashMap::new();
    for listed in all.iter().filter(|it| it.for_test.is_empty() && !is_test_main(it) && it.belongs_to(&top)) {
        packages.folders.insert(listed.import_path.clone(), listed.dir.clone());
        own.insert(listed.import_path.as_str(), listed.inputs());
    }
    for listed in all.iter().filter(|it| !it.dep_only && it.for_test.is_empty() && !is_test_main(it)) {
        let test_files = listed.paths(&[&listed.test_go_files, &listed.x_test_go_files]);
        if test_files.is_empty() {
            packages.untested.push(listed.import_path.clone());
            continue;
        }
        let main = by_path.get(format!("{}.test", listed.import_path).as_str());
        // A copy is named `path [path.test]`.
        let deps: Vec<&str> = main.iter().flat_map(|main| &main.deps).filter_map(|dep| dep.split(' ').next()).collect();
        let linked: BTreeSet<&str> = deps.iter().copied().chain([listed.import_path.as_str()]).collect();

        let mut inputs = Inputs { files: test_files.iter().cloned().collect(), ..Inputs::default() };
        listed.add_embedded(&[&listed.test_embed_files, &listed.x_test_embed_files], &mut inputs);
        for of_package in linked.iter().filter_map(|path| own.get(path)) {
            inputs.files.extend(of_package.files.iter().cloned());
            inputs.folders.extend(of_package.folders.iter().cloned());
        }
        packages.tested.push(Package {
            import_path: listed.import_path.clone(),
            folder: listed.dir.clone(),
            test_files,
            linked: linked.into_iter().filter(|path| own.contains_key(path)).map(String::from).collect(),
            starts_programs: deps.contains(&"os/exec"),
            inputs,
        });
    }
    Ok(packages)
}

impl Listed {
    fn belongs_to(&self, root: &Path) -> bool {
        // The module cache can lie inside the project, and has a version in each module's folder name.
        let is_foreign = |part: &std::ffi::OsStr| part == "vendor" || part.to_string_lossy().contains("@v");
        self.dir.strip_prefix(root).is_ok_and(|inside| !inside.iter().any(is_foreign))
    }

    fn paths(&self, lists: &[&Vec<PathBuf>]) -> Vec<PathBuf> {
        lists.iter().copied().flatten().map(|name| self.dir.join(name)).collect()
    }

    /// What the package is built from, and coverage says nothing true about.
    fn inputs(&self) -> Inputs {
        let mut inputs = Inputs::default();
        inputs.files.extend(self.paths(&[&self.s_files, &self.syso_files]));
        self.add_embedded(&[&self.embed_files], &mut inputs);
        let is_renumbered = |path: &PathBuf| std::fs::read(path).map_or(true, |text| LINE_DIRECTIVE.is_match(&text));
        inputs.files.extend(self.paths(&[&self.go_files]).into_iter().filter(is_renumbered));
        // C code stands in comments, and can include any file.
        if !self.cgo_files.is_empty() || !self.s_files.is_empty() {
            inputs.files.extend(self.paths(&[&self.cgo_files]));
            inputs.folders.insert(self.dir.clone());
            let below = walkdir::WalkDir::new(&self.dir).into_iter().flatten().map(walkdir::DirEntry::into_path);
            let is_native = |path: &PathBuf| {
                let extension = path.extension().unwrap_or_default();
                "c h cc cpp cxx hh hpp hxx inc m s S f swig".split(' ').any(|known| extension == known)
            };
            inputs.files.extend(below.filter(is_native));
        }
        inputs
    }

    /// A new file beside an embedded one may match the same pattern.
    fn add_embedded(&self, lists: &[&Vec<PathBuf>], inputs: &mut Inputs) {
        for file in self.paths(lists) {
            let folders = file.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.dir));
            inputs.folders.extend(folders.map(Path::to_owned));
            inputs.files.insert(file);
        }
    }
}

impl Package {
    /// Every name in its test files that could be a test's.
    pub(super) fn test_functions(&self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for path in &self.test_files {
            let text = std::fs::read(path).in_file(path)?;
            names.extend(
                TEST_FUNCTION.captures_iter(&text).map(|found| String::from_utf8_lossy(&found[1]).into_owned()),
            );
        }
        names.retain(|name| name != "TestMain");
        Ok(names)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_that_cannot_be_read_is_an_input_of_every_test() {
        let listed = Listed { dir: "/absent".into(), go_files: vec!["sum.go".into()], ..Listed::default() };
        assert!(listed.inputs().files.contains(Path::new("/absent/sum.go")));
    }
}
