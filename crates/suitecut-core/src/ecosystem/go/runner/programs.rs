//! The fingerprints of the test programs, from the packages that `go test` itself compiles and keeps in its cache.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use lazy_regex::regex;
use rayon::prelude::*;
use serde::Deserialize;

use super::flags::Flags;
use super::modules;
use crate::ecosystem::go::object;
use crate::fingerprint::{Mark, Packed, Program, Programs, mark};
use crate::paths::{relative_in, to_stored};
use crate::site::{Site, git, json_values};
use crate::text::text_of;
use crate::{InFile, Result};

const FIELDS: &str = "-json=Dir,ImportPath,Name,Export,Standard,Module,Deps,GoFiles,DefaultGODEBUG";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Compiled {
    dir: PathBuf,
    import_path: String,
    name: String,
    /// Its archive.
    export: PathBuf,
    standard: bool,
    module: Option<Module>,
    deps: Vec<String>,
    go_files: Vec<PathBuf>,
    #[serde(rename = "DefaultGODEBUG")]
    runtime_settings: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Module {
    path: String,
    version: String,
    replace: Option<Box<Module>>,
}

/// Compiles what has changed. `None` if this Go writes objects of an unknown format.
pub(in crate::ecosystem::go) fn programs(site: &Site, args: &[String], earlier: &Programs) -> Result<Option<Programs>> {
    let flags = Flags::new(args);
    let top = git::top(&site.root);
    let mut build = Programs::default();
    for (module, patterns) in modules::by_module(&flags, &site.root) {
        let list = modules::go_in(site, &module).args(["list", "-export", "-deps", "-test", FIELDS]);
        let all: Vec<Compiled> = json_values("go list", &list.args(&flags.build).args(patterns).data()?)?;
        let by_path: HashMap<&str, &Compiled> = all.iter().map(|it| (&*it.import_path, it)).collect();
        let mains = Vec::from_iter(all.iter().filter(|it| it.is_test_main()));
        let linked: BTreeSet<&str> = mains.iter().flat_map(|main| &main.deps).map(String::as_str).collect();
        let own = Vec::from_iter(linked.iter().filter_map(|it| by_path.get(it)).filter(|it| it.version().is_none()));

        // With -trimpath, a source is named by its package's import path.
        let stored = |file: &str| {
            let trimmed = file.rsplit_once('/').and_then(|(package, name)| Some(by_path.get(package)?.dir.join(name)));
            Some(to_stored(&relative_in(&top, &site.root, &trimmed.unwrap_or(file.into()))?))
        };
        let unit = |package: &&&Compiled| {
            // The cache names a file by its content.
            let digest = mark(package.export.file_name().unwrap_or_default().as_encoded_bytes());
            if let Some(known) = earlier.known(digest) {
                return Ok(Some(known));
            }
            let archive = std::fs::read(&package.export).in_file(&package.export)?;
            let draft = object::read(&archive, site.root.as_os_str().as_encoded_bytes(), stored);
            draft.map(|draft| Packed::new(digest, draft.finish(true))).transpose()
        };
        let Some(units) = own.par_iter().map(unit).collect::<Result<Option<Vec<_>>>>()? else { return Ok(None) };
        let places: HashMap<&str, usize> = own.iter().map(|it| &*it.import_path).zip(build.units.len()..).collect();
        build.units.extend(units);
        build.programs.extend(mains.iter().map(|main| main.program(&by_path, &places)));
    }
    Ok(Some(build))
}

impl Compiled {
    fn is_test_main(&self) -> bool {
        self.name == "main" && self.import_path.ends_with(".test") && self.go_files.iter().all(|it| it.is_absolute())
    }

    /// `None` for a package whose sources can change without it.
    fn version(&self) -> Option<String> {
        let pinned =
            self.module.as_ref().map(|it| it.replace.as_deref().unwrap_or(it)).filter(|it| !it.version.is_empty());
        let is_vendored = self.dir.iter().any(|part| part == "vendor");
        let version = pinned.filter(|_| !is_vendored).map(|it| format!("{}@{}", it.path, it.version));
        version.or(self.standard.then(String::new))
    }

    fn program(&self, by_path: &HashMap<&str, &Compiled>, places: &HashMap<&str, usize>) -> Program {
        // A package acts when it starts, so one that is new to the program counts too.
        let foreign = self.deps.iter().filter_map(|dep| Some(format!("{dep} {}\n", by_path.get(&**dep)?.version()?)));
        let setting: String = foreign.chain([self.runtime_settings.clone()]).collect();
        Program {
            id: self.import_path.strip_suffix(".test").unwrap_or_default().into(),
            units: self.deps.iter().filter_map(|dep| places.get(&**dep)).copied().collect(),
            setting: [mark(setting.as_bytes())].into(),
            tests: Some(self.go_files.iter().flat_map(|file| tests_in(file)).collect()),
        }
    }
}

/// The rows of the tables that `go test` writes. That of an example holds the output that it must print.
fn tests_in(main: &Path) -> BTreeMap<String, Mark> {
    let text = text_of(main);
    let rows = regex!(r#"(?m)^\s*\{"((?:Test|Example|Fuzz)[^"]*)", .*"#).captures_iter(&text);
    rows.map(|row| (row[1].to_owned(), mark(row[0].as_bytes()))).collect()
}
