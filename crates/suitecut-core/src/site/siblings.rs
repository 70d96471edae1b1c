//! Which of a repository's other folders go into the copy of a project that lies in a subfolder.
//!
//! The folders that the project names or was seen to use are copied. The folders above them hold their small files, and
//! a *stand-in* for each other entry, so that a large repository is not copied whole.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use lazy_regex::regex;
use path_clean::PathClean;
use serde::{Deserialize, Serialize};

use crate::text;

/// A larger file is neither searched for paths, nor copied merely because it lies above the project.
const LARGEST_TEXT: u64 = 1 << 20;
/// These link to anything in the repository, and no build follows their links.
const PROSE: [&str; 4] = ["md", "rst", "adoc", "html"];

/// Paths are relative to the top of the repository.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Siblings {
    /// Empty for a project that is the top, and so has no siblings.
    pub(super) project: PathBuf,
    copied: BTreeSet<PathBuf>,
}

impl Siblings {
    pub(crate) fn of(top: &Path, root: &Path) -> Self {
        Self { project: root.strip_prefix(top).unwrap_or(Path::new("")).into(), copied: BTreeSet::new() }
    }

    /// Whether a path lies in the project or in a copied sibling.
    pub(crate) fn holds(&self, path: &Path) -> bool {
        path.starts_with(&self.project) || path.ancestors().any(|folder| self.copied.contains(folder))
    }

    pub(super) fn is_stood_in_for(&self, path: &Path, about: &Metadata) -> bool {
        let leads_on = || self.project.starts_with(path) || self.copied.iter().any(|it| it.starts_with(path));
        !self.holds(path) && if about.is_dir() { !leads_on() } else { about.len() > LARGEST_TEXT }
    }

    /// Takes in the innermost folder around a path, or the file alone if that folder lies above the project. Says
    /// whether that is new.
    pub(super) fn add(&mut self, top: &Path, path: &Path) -> bool {
        let mut beside = path.ancestors().take_while(|it| !self.project.starts_with(it));
        let found = beside.clone().find(|it| top.join(it).is_dir()).or_else(|| beside.find(|it| top.join(it).exists()));
        found.is_some_and(|found| !self.holds(found) && self.copied.insert(found.into()))
    }

    pub(super) fn add_all(&mut self) {
        self.copied.insert(PathBuf::new());
    }

    /// Takes in what a file names or a link leads to. Says whether any of it is new.
    pub(crate) fn add_named_by(&mut self, top: &Path, file: &Path) -> bool {
        let is_prose = file.extension().is_some_and(|extension| PROSE.iter().any(|it| extension == *it));
        if self.holds(Path::new("")) || is_prose {
            return false;
        }
        let folder = top.join(file.parent().unwrap_or(file));
        let named = match fs::read_link(top.join(file)) {
            Ok(target) => vec![folder.join(target)],
            Err(_) => self.paths_in(top, &folder, &text::head(&top.join(file), LARGEST_TEXT).unwrap_or_default()),
        };
        let mut has_grown = false;
        for path in named {
            has_grown |= path.clean().strip_prefix(top).is_ok_and(|inside| self.add(top, inside));
        }
        has_grown
    }

    /// `../common` may start from the file's folder or from the project's root. `$(TOP)/common` and `<common/a.h>` may
    /// start from any folder above the project.
    fn paths_in(&self, top: &Path, folder: &Path, bytes: &[u8]) -> Vec<PathBuf> {
        if bytes.contains(&0) {
            return Vec::new();
        }
        let (text, root) = (String::from_utf8_lossy(bytes), top.join(&self.project));
        let mut paths = Vec::new();
        for upward in regex!(r"(?:\.\./)+[\w.+@/-]+").find_iter(&text).map(|it| it.as_str()) {
            let from_file = folder.join(upward).clean();
            paths.extend((!from_file.exists()).then(|| root.join(upward)));
            paths.push(from_file);
        }
        for found in regex!(r#"[)}]/(\w[\w.+@/-]*)|include\s*[<"](\w[\w.+@-]*/[\w.+@/-]+)"#).captures_iter(&text) {
            let [path] = found.extract().1;
            let bases = [folder].into_iter().chain(root.ancestors().take_while(|it| it.starts_with(top)));
            paths.extend(bases.map(|base| base.join(path)).find(|path| path.exists()));
        }
        paths
    }
}
