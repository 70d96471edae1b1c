//! Which files of tests use which installed package.
//!
//! A package counts for one file of tests only if it was loaded for that file alone: by a process that ran no other, or
//! into a sandbox that the tool makes anew for each. Any other may serve every test.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::events::Stretch;
use crate::coverage::Recording;
use crate::ecosystem::javascript::packages::{self, folder_of};
use crate::hook::{Access, How, Section};

/// By each file of tests, the packages' files that it depends on. The shared ones are marked as such.
pub(super) fn files_by_test_file<'j>(
    sections: &'j [Section],
    stretches: &'j HashMap<PathBuf, Vec<Stretch>>,
    recording: &Recording<'_>,
) -> HashMap<&'j Path, Vec<&'j Access>> {
    let by_mark: HashMap<&str, &Stretch> = stretches.values().flatten().map(|it| (it.mark.as_str(), it)).collect();
    let test_file = |section: &Section| by_mark.get(section.label.as_str()).map(|stretch| stretch.file.as_path());
    let served =
        sections.iter().filter_map(|it| Some((it.process, test_file(it)?))).into_grouping_map().collect::<HashSet<_>>();
    let kept = Vec::from_iter(by_mark.values().filter_map(|stretch| stretch.kept.as_ref()));
    let mut shared: HashSet<&Path> = kept.iter().copied().flatten().filter_map(|path| folder_of(path)).collect();
    let mut files = HashMap::<&Path, HashMap<&Path, &Access>>::new();
    let mut users = HashMap::<&Path, BTreeSet<&Path>>::new();
    let mut sought = HashSet::new();
    for section in sections {
        for access in section.accesses.iter().filter(|it| packages::holds(&it.path) && !packages::is_cache(&it.path)) {
            let package = folder_of(&access.path);
            if access.how == How::Missing && package.is_none_or(|it| it == access.path) {
                sought.insert(access.path.as_path());
            }
            let Some(package) = package.filter(|_| matches!(access.how, How::Read | How::Ran)) else { continue };
            files.entry(package).or_default().insert(&access.path, access);
            let is_apart = access.process == section.process
                && (!kept.is_empty() || served.get(&access.process).is_some_and(|it| it.len() == 1));
            match test_file(section).filter(|_| is_apart) {
                Some(file) => _ = users.entry(package).or_default().insert(file),
                // The tool finds a package by its manifest, for whoever then loads it.
                None if access.path.ends_with(packages::MANIFEST) => {}
                None => _ = shared.insert(package),
            }
        }
    }
    // A package that was looked for in vain may be installed later.
    sought.into_iter().for_each(|path| recording.share(recording.instruments.surroundings.file(path)));
    let mut by_test_file = HashMap::<_, Vec<_>>::new();
    for (package, files) in files {
        match users.get(package).filter(|_| !shared.contains(package)) {
            Some(users) => users.iter().for_each(|&user| by_test_file.entry(user).or_default().extend(files.values())),
            None => files.values().for_each(|access| recording.share_surrounding(&access.path, access.how)),
        }
    }
    by_test_file
}
