//! Takes the text of the files that git ignores out of what the tests print, such as the lines of a traceback.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::ecosystem::languages;
use crate::model::{Catalogue, Flaw, Observation};
use crate::source::{disk, kinds};
use crate::store::definition;
use crate::store::ignored::Ignored;
use crate::store::secrets::{self, Secrets};

/// With more ignored text than this, outputs are kept only as digests.
const MOST_BYTES: u64 = 64 << 20;
/// So much of a file shows whether it is text.
const HEAD_BYTES: u64 = 8000;

/// The ignored files that any test has used so far, and the ignored sources, which a program may have been built from.
pub(crate) struct IgnoredText {
    root: PathBuf,
    ignored: Ignored,
    secrets: Secrets,
    seen: HashSet<String>,
    /// How many of the catalogue's files were looked at.
    files: usize,
    bytes: u64,
}

impl IgnoredText {
    pub(crate) fn new(root: &Path) -> Self {
        let (ignored, secrets, seen) = (Ignored::at(root), Secrets::default(), HashSet::new());
        let mut text = Self { root: root.into(), ignored, secrets, seen, files: 0, bytes: 0 };
        // An interpreter opens each source that it runs, so those come with the catalogue.
        let is_compiled = |path: &String| languages().of(path).is_some_and(|it| !it.is_script);
        disk::walk_with_ignored(root).filter(is_compiled).for_each(|path| text.learn(path));
        text
    }

    pub(super) fn remove_from(&mut self, observation: &mut Observation, catalogue: &Catalogue) {
        if observation.command.as_deref().is_some_and(definition::is_hidden_doctest) {
            observation.doubts.push(Flaw::named("it is a doctest in a file that git ignores").on_all());
        }
        if observation.outputs.iter().all(|output| output.text.is_empty()) {
            return;
        }
        let paths = catalogue.paths();
        let seen = std::mem::replace(&mut self.files, paths.len());
        paths.into_iter().skip(seen).for_each(|path| self.learn(path));
        for output in &mut observation.outputs {
            if self.bytes > MOST_BYTES { secrets::withhold(output) } else { self.secrets.conceal_output(output) }
        }
    }

    pub(crate) fn conceal(&self, text: &str) -> String {
        if self.bytes > MOST_BYTES { String::new() } else { self.secrets.conceal(text) }
    }

    pub(crate) fn learn(&mut self, path: String) {
        let file = self.root.join(&path);
        let Some(about) = fs::metadata(&file).ok().filter(|it| it.is_file() && self.seen.insert(path.clone())) else {
            return;
        };
        // Installed packages and caches are nobody's secret, and are far too many.
        let mut folders = file.ancestors().skip(1).take_while(|folder| !self.root.starts_with(folder));
        if !self.ignored.is_private(&path) || folders.any(|it| kinds::is_tool_folder(it) || kinds::holds_packages(it)) {
            return;
        }
        if crate::text::head(&file, HEAD_BYTES).is_ok_and(|head| !head.contains(&0)) {
            self.bytes += about.len();
            if self.bytes <= MOST_BYTES {
                self.secrets.add_file(&crate::text::text_of(file));
            }
        }
    }
}
