//! What `go list` says of the packages under test, and of the project's packages that their tests are built from.

use crate::site::git;
use crate::surroundings::Unseen;
use std::collections::{BTreeSet, HashMap, HashSet};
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
    incomplete: bool,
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
    /// The folder of each of the project's packages, by import path.
    pub(super) folders: HashMap<String, PathBuf>,
    /// What those packages are built from that lie outside the project's folder, and that no version of a module pins.
    pub(super) beside: Unseen,
    pub(super) embedded: BTreeSet<PathBuf>,
}

/// A package that the patterns match, with or without tests.
pub(super) struct Linked {
    pub(super) import_path: String,
    folder: PathBuf,
    /// Of all the packages that it or its tests are built from.
    folders: HashSet<PathBuf>,
    /// One of those cannot be loaded.
    pub(super) is_broken: bool,
    functions: Vec<String>,
}

impl Linked {
    /// For a Go source, which need not exist any more.
    pub(super) fn may_be_built_from(&self, file: &Path) -> bool {
        let (Some(folder), name) = (file.parent(), file.to_string_lossy()) else { return false };
        if name.ends_with("_test.go") {
            self.folder == folder
        } else {
            name.ends_with(".go") && self.folders.contains(folder)
        }
    }

    pub(super) fn holds(&self, file: &Path) -> bool {
        file.parent() == Some(&self.folder)
    }

    /// The name and the function of all that may be a test of it.
    pub(super) fn tests(&self) -> impl Iterator<Item = (String, &str)> {
        self.functions.iter().map(|function| (format!("{}.{function}", self.import_path), function.as_str()))
    }
}

/// Compiles nothing. Where Go `takes_fields`, it is spared the work for the others, such as hashing every source.
pub(super) fn survey(
    go: &Invocation,
    flags: &[String],
    patterns: &[String],
    takes_fields: bool,
) -> Result<Vec<Linked>> {
    let fields = "-json=Dir,ImportPath,ForTest,DepOnly,Incomplete,Deps,TestGoFiles,XTestGoFiles";
    let list = go.clone().args(["list", "-e", "-deps", "-test", if takes_fields { fields } else { "-json" }]);
    let all: Vec<Listed> = json_values("go list", &build(&list.args(flags).args(patterns))?)?;
    let by_path = by_path(&all);
    let linked = |listed: &Listed| {
        let roots = std::iter::once(listed).chain(listed.test_main(&by_path));
        let parts =
            || roots.clone().chain(roots.clone().flat_map(|it| &it.deps).flat_map(|it| by_path.get(&**it)).copied());
        Ok(Linked {
            import_path: listed.import_path.clone(),
            folder: listed.dir.clone(),
            folders: parts().map(|part| part.dir.clone()).collect(),
            is_broken: parts().any(|part| part.incomplete),
            functions: test_functions(&listed.test_files())?,
        })
    };
    all.iter().filter(|listed| listed.is_matched(&by_path)).map(linked).collect()
}

type ByPath<'a> = HashMap<&'a str, &'a Listed>;

fn by_path(all: &[Listed]) -> ByPath<'_> {
    all.iter().map(|listed| (listed.import_path.as_str(), listed)).collect()
}

/// `list` is `go list` with its flags and patterns. What the tests depend on is known only if it has `-deps -test`.
pub(super) fn list(list: &Invocation, root: &Path) -> Result<Packages> {
    let all: Vec<Listed> = json_values("go list", &build(list)?)?;
    let by_path = by_path(&all);
    let is_test_main = |it: &Listed| it.is_test_main(&by_path);
    let mut packages = Packages::default();
    let top = git::top(root);
    for listed in all.iter().filter(|it| !it.dir.starts_with(root) && !is_test_main(it)) {
        let Some(module) = listed.module.as_ref().filter(|it| it.replace.as_deref().unwrap_or(it).version.is_empty())
        else {
            continue;
        };
        packages.beside.sources.extend(listed.paths(&[&listed.go_files]));
        packages.beside.files.extend(
            listed
                .inputs()
                .files
                .into_iter()
                .chain(listed.paths(&[&listed.embed_files]))
                .chain([listed.dir.clone(), module.go_mod.clone()]),
        );
    }
    let embedded = all.iter().flat_map(|it| it.paths(&[&it.embed_files, &it.test_embed_files, &it.x_test_embed_files]));
    packages.embedded = embedded.collect();
    let mut own = HashMap::new();
    for listed in all.iter().filter(|it| it.for_test.is_empty() && !is_test_main(it) && it.belongs_to(&top)) {
        packages.folders.insert(listed.import_path.clone(), listed.dir.clone());
        own.insert(listed.import_path.as_str(), listed.inputs());
    }
    for listed in all.iter().filter(|it| it.is_matched(&by_path)) {
        let test_files = listed.test_files();
        if test_files.is_empty() {
            continue;
        }
        let main = listed.test_main(&by_path);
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
    /// Whether it is the package that `go test` writes to start the tests of another.
    fn is_test_main(&self, all: &ByPath) -> bool {
        self.import_path.strip_suffix(".test").is_some_and(|of| all.contains_key(of))
    }

    fn test_main<'a>(&self, all: &ByPath<'a>) -> Option<&'a Self> {
        all.get(format!("{}.test", self.import_path).as_str()).copied()
    }

    fn is_matched(&self, all: &ByPath) -> bool {
        !self.dep_only && self.for_test.is_empty() && !self.is_test_main(all)
    }

    fn test_files(&self) -> Vec<PathBuf> {
        self.paths(&[&self.test_go_files, &self.x_test_go_files])
    }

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
        }
    }
}

/// Every name in these files that could be a test's.
pub(super) fn test_functions(files: &[PathBuf]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for path in files {
        let text = std::fs::read(path).in_file(path)?;
        names.extend(TEST_FUNCTION.captures_iter(&text).map(|found| String::from_utf8_lossy(&found[1]).into_owned()));
    }
    names.retain(|name| name != "TestMain");
    Ok(names)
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
