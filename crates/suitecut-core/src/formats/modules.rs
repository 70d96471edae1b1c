//! Finds the source that a report means by a path that is relative to some folder of the project.
//!
//! A *module* is a folder with a build file of its own, such as a package of a workspace. Tools write paths relative to
//! it, or for Java to a source root inside it, so two modules can each have a `src/index.js`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use hashbrown::{HashMap, HashSet};

const BUILD_FILES: [&str; 11] = [
    "package.json",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "go.mod",
    "Cargo.toml",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "composer.json",
    "Gemfile",
];
/// Where in its module a tool leaves its reports.
const OUTPUT_FOLDERS: [&str; 3] = ["target", "build", "coverage"];
/// Coverage can be read from any folder, such as the home folder, so the search has an end.
const MOST_ENTRIES: usize = 500_000;

pub(super) fn is_module(folder: &Path) -> bool {
    BUILD_FILES.iter().any(|name| folder.join(name).is_file())
}

/// Whether a path that is relative to a module leads into what its tools wrote.
pub(super) fn is_output(path: &Path) -> bool {
    OUTPUT_FOLDERS.iter().any(|folder| path.starts_with(folder))
}

/// The files of a project. All paths are relative to its root.
#[derive(Default)]
pub(super) struct Modules {
    files_by_name: HashMap<OsString, Vec<PathBuf>>,
    modules: HashSet<PathBuf>,
    /// The folder of each Go module, by its import path.
    go_modules: HashMap<String, PathBuf>,
}

/// Several folders have the file, and nothing says which is meant.
pub(super) struct Ambiguous;

impl Modules {
    pub(super) fn of(root: &Path) -> Self {
        let mut walk = ignore::WalkBuilder::new(root);
        walk.sort_by_file_name(Ord::cmp).filter_entry(|entry| entry.file_name() != "node_modules");
        let mut found = Self::default();
        for entry in walk.build().take(MOST_ENTRIES).flatten() {
            let Ok(path) = entry.path().strip_prefix(root) else { continue };
            let Some(folder) = path.parent().filter(|_| entry.file_type().is_some_and(|it| !it.is_dir())) else {
                continue;
            };
            if BUILD_FILES.iter().any(|name| path.ends_with(name)) {
                found.modules.insert(folder.to_owned());
            }
            if let Some(import_path) = path.ends_with("go.mod").then(|| go_import_path(entry.path())).flatten() {
                found.go_modules.entry(import_path).or_insert_with(|| folder.to_owned());
            }
            found.files_by_name.entry(entry.file_name().to_owned()).or_default().push(path.to_owned());
        }
        found
    }

    /// The file that Go calls by its package's import path.
    pub(super) fn go_file(&self, written: &str) -> Option<PathBuf> {
        let in_module = |(slash, _)| Some(self.go_modules.get(&written[..slash])?.join(&written[slash + 1..]));
        written.rmatch_indices('/').find_map(in_module)
    }

    /// The folders below which `written` is a file.
    pub(super) fn holders(&self, written: &Path) -> Vec<PathBuf> {
        let namesakes = written.file_name().and_then(|name| self.files_by_name.get(name)).into_iter().flatten();
        let depth = written.components().count();
        namesakes
            .filter(|file| file.ends_with(written))
            .filter_map(|file| Some(file.ancestors().nth(depth)?.into()))
            .collect()
    }

    /// The one of the [`Modules::holders`] that a report means, or `None` if that is the root or none of them.
    /// `test_folder` is that of the report's test, and may hold copies of the sources.
    pub(super) fn choose<'a>(
        &self,
        holders: &'a [PathBuf],
        written: &Path,
        report: &Path,
        test_folder: &Path,
    ) -> Result<Option<&'a Path>, Ambiguous> {
        let is_root = |folder: &Path| folder.as_os_str().is_empty();
        let at_root = holders.iter().any(|holder| is_root(holder));
        let with_modules = || holders.iter().filter_map(|holder| Some((holder.as_path(), self.module_of(holder)?)));
        // The report lies in its module, or in a copy of its module's folder that was made for the test.
        let is_near = |module: &Path| {
            let copied_above = |folder: &Path| {
                folder.ends_with(module) && (!at_root || report.strip_prefix(folder).is_ok_and(is_output))
            };
            report.starts_with(module) || report.ancestors().skip(1).any(copied_above)
        };
        let near = with_modules().filter(|&(_, module)| !is_root(module) && is_near(module));
        if let Some((holder, _)) = near.min_by_key(|(_, module)| std::cmp::Reverse(module.components().count())) {
            return Ok(Some(holder));
        }
        if at_root {
            return Ok(None);
        }
        if let Some(above) = test_folder.ancestors().skip(1).find_map(|above| holders.iter().find(|it| *it == above)) {
            return Ok(Some(above));
        }
        // A bare name, as gcov writes it, is no sign that a file of that name elsewhere is the same.
        let has_folder = written.components().count() > 1;
        let mut likely: Vec<&Path> = with_modules().map(|(holder, _)| holder).collect();
        if likely.is_empty() && has_folder {
            likely.extend(holders.iter().map(PathBuf::as_path).filter(|holder| !holder.starts_with(test_folder)));
        }
        if likely.len() > 1 { Err(Ambiguous) } else { Ok(likely.pop()) }
    }

    /// The module in which `folder` is one that tools write paths relative to.
    fn module_of<'a>(&self, folder: &'a Path) -> Option<&'a Path> {
        let above = |levels| folder.ancestors().nth(levels);
        let is_java_root = ["java", "kotlin", "scala", "groovy"].iter().any(|language| folder.ends_with(language))
            && above(2).is_some_and(|source| source.ends_with("src"));
        if self.modules.contains(folder) {
            Some(folder)
        } else if is_java_root {
            above(3)
        } else {
            above(1).filter(|module| folder.ends_with("src") && self.modules.contains(*module))
        }
    }
}

pub(super) fn go_import_path(manifest: &Path) -> Option<String> {
    let manifest = std::fs::read_to_string(manifest).ok()?;
    let declaration = manifest.lines().find_map(|line| line.trim().strip_prefix("module"))?;
    Some(declaration.split_whitespace().next()?.trim_matches('"').to_owned())
}
