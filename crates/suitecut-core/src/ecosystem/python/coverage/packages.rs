//! Which tests use which installed package.
//!
//! A package is loaded once, and then serves each later import. So its files count for all who import it, directly or not.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use super::scope::{Note, Scope};
use crate::graph::reachable;
use crate::model::PointSet;

#[derive(Default)]
pub(super) struct Packages {
    /// The modules that each module imports.
    links: HashMap<String, BTreeSet<String>>,
    /// The top-level names that were seen to be imported.
    imported: HashSet<String>,
    /// By a package's name, the points of its files that were read so far.
    files: HashMap<String, PointSet>,
    /// By a module's name, all files that importing it leads to. It is emptied whenever that may have grown.
    known: HashMap<String, PointSet>,
}

/// The name by which the package is imported that holds this file.
pub(super) fn package_of(path: &Path) -> Option<&str> {
    let mut names = path.iter().filter_map(|name| name.to_str()).skip_while(|name| !name.ends_with("-packages"));
    names.nth(1)?.split(['.', '-']).next()
}

/// A module and the packages around it, which run before it does.
fn with_parents(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('.').map(|(dot, _)| &name[..dot]).chain([name])
}

impl Packages {
    pub(super) fn hear(&mut self, scope: &Scope) {
        let links = scope.texts(Note::Links).filter_map(|link| link.split_once(' '));
        let names = scope.texts(Note::Imports).chain(links.clone().map(|link| link.1));
        self.imported.extend(names.filter_map(|name| name.split('.').next()).map(String::from));
        for (importer, name) in links {
            self.links.entry(importer.into()).or_default().insert(name.into());
            self.known.clear();
        }
    }

    /// Says whether anything was seen to import that package. If not, nobody gets the file through this.
    pub(super) fn add_file(&mut self, package: &str, point: u32) -> bool {
        if self.files.entry(package.into()).or_default().insert(point) {
            self.known.clear();
        }
        self.imported.contains(package)
    }

    pub(super) fn files_behind<'n>(&mut self, modules: impl IntoIterator<Item = &'n String>) -> PointSet {
        let Self { links, files, known, .. } = self;
        let mut all = PointSet::new();
        for module in modules {
            all |= &*known.entry(module.clone()).or_insert_with(|| {
                let imports = |name: &str| links.get(name).into_iter().flatten().flat_map(|it| with_parents(it));
                let modules = reachable(with_parents(module), imports);
                modules.into_iter().filter_map(|name| files.get(name)).fold(PointSet::new(), |all, own| all | own)
            });
        }
        all
    }
}
