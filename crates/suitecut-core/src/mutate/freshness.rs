//! Verdicts are stored under the tests as they were measured, so the project must still be that one.

use std::collections::BTreeSet;
use std::path::Path;

use crate::ecosystem::languages;
use crate::model::Kind;
use crate::paths::WORK_FOLDER;
use crate::source::diff::{UNKNOWN_DIGEST, Version};
use crate::source::kinds::is_build_file;
use crate::store::Store;
use crate::store::facts::Settings;
use crate::store::snapshot::working_tree;
use crate::{Error, Result};

/// Refuses a project in which code, a build file, the list of tests or a file that a test reads is not as measured.
pub(super) fn require_unchanged(root: &Path, store: &Store) -> Result<()> {
    // An imported store is refused later, for a better reason.
    let Some(settings) = store.fact::<Settings>()? else { return Ok(()) };
    let opened = store.points(Kind::Opened)?;
    let opened: BTreeSet<&str> = opened.iter().filter_map(|point| Some(store.file_path(point.file?))).collect();
    let matters = |path: &str| {
        let is_code = languages().is_code(path) || is_build_file(path);
        let lists_tests = settings.tests_file().is_some_and(|tests| root.join(tests) == root.join(path));
        (is_code || lists_tests || opened.contains(path)) && !Path::new(path).starts_with(WORK_FOLDER)
    };

    let tree = working_tree(root, store, &store.fact()?.unwrap_or_default(), &BTreeSet::new());
    let (measured, present) = (store.digests(), tree.digests());
    let differs = |path: &str| {
        let [then, now] = [&measured, &present].map(|files| files.get(path).map(|&(_, digest)| digest));
        // A file that the tests write is never the same twice.
        then != now && then != Some(UNKNOWN_DIGEST)
    };
    match measured.keys().chain(present.keys()).find(|path| differs(path) && matters(path)) {
        Some(path) => Err(changed(path)),
        None => Ok(()),
    }
}

pub(super) fn changed(path: &str) -> Error {
    Error::new("this file has changed since the tests were measured")
        .in_file(path)
        .cure("Run `suitecut collect --changed`, and then `suitecut mutate --changed`.")
}
