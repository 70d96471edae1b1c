//! A choice of tests as the value of `TESTS`, for `make check` at the top of the build.

use std::collections::{BTreeMap, BTreeSet};

use crate::runner::Names;
use crate::{Error, Result};

/// How the command of an entry of `TESTS` begins. The entry follows.
pub(super) const ENTRY_COMMAND: &str = "make check TESTS=";

/// make hands the value to the Makefile of every folder, so it must give each only its own entries. automake sets
/// `subdir` in each. A rule such as `check-local` is no entry, and always runs.
pub(super) fn value_of_tests(names: &Names<'_>) -> Result<String> {
    let mut by_folder = BTreeMap::<&str, Vec<&str>>::new();
    let mut seen = BTreeSet::new();
    for test in names.tests {
        let Some(entry) = test.command.strip_prefix(ENTRY_COMMAND).and_then(|it| it.split(' ').next()) else {
            continue;
        };
        let whole = test.part_of.as_deref().unwrap_or(&test.name);
        let Some(folder) = whole.strip_suffix(entry.trim_start_matches("./")) else {
            return Err(Error::new(format!("the test {whole} lies outside the folder whose Makefile lists it"))
                .cure("Use `suitecut run --changed`."));
        };
        let entries = by_folder.entry(folder.strip_suffix('/').unwrap_or(".")).or_default();
        entries.extend((names.wholes.binary_search(&whole).is_ok() && seen.insert((folder, entry))).then_some(entry));
    }
    if by_folder.keys().all(|folder| *folder == ".") {
        return Ok(by_folder.into_values().flatten().collect::<Vec<_>>().join(" "));
    }
    by_folder.retain(|_, entries| !entries.is_empty());
    let of_folder =
        |(folder, entries): (&str, Vec<&str>)| format!("$(if $(filter {folder},$(subdir)),{})", entries.join(" "));
    Ok(by_folder.into_iter().map(of_folder).collect::<Vec<_>>().join(" "))
}
