//! Finds the folder that stands for the test of a file which is not named after it.
//!
//! Some tools write a tree of files for each run, and tests can be grouped in folders too. The two are told apart by
//! repetition: the part of a file's path that is the same wherever its subject recurs was made by the tool, and the
//! rest names the test.

use std::path::Path;

use hashbrown::HashSet;
use itertools::Itertools;
use rayon::prelude::*;

use super::input_files::InputFile;
use super::{bazel, jacoco, modules};
use crate::model::Digest;

/// The folders from a file's own up to its input.
pub(super) fn folders_above<'a>(found: &'a InputFile<'_>) -> impl Iterator<Item = &'a Path> {
    let length = found.root.components().as_path().as_os_str().len();
    found.path.ancestors().skip(1).take_while(move |folder| folder.as_os_str().len() >= length)
}

/// The folders that hold the same subject as another folder does, under the same trailing path.
fn repeating_folders<'a>(
    files: &[&'a InputFile<'a>],
    subject_of: fn(&InputFile<'_>) -> Option<Digest>,
) -> HashSet<&'a Path> {
    let subject = |found: &&'a InputFile<'a>| (found.path.file_name(), subject_of(found));
    let subjects: Vec<_> = files.par_iter().map(subject).collect();
    let groups = subjects.into_iter().zip(files.iter().copied()).into_group_map();
    let mut folders = HashSet::new();
    for group in groups.values().filter(|group| group.len() > 1) {
        let shared_with_first = |found: &&InputFile<'_>| {
            let pairs = folders_above(found).zip(folders_above(group[0]));
            let shared = pairs.take_while(|(ours, theirs)| ours.file_name() == theirs.file_name()).count();
            shared.min(folders_above(found).count().saturating_sub(1))
        };
        let shared = group.iter().map(shared_with_first).min().unwrap_or(0);
        folders.extend(group.iter().filter_map(|found| folders_above(found).nth(shared)));
    }
    folders
}

fn subject_of_part(found: &InputFile<'_>) -> Option<Digest> {
    found.format.parts.as_ref().filter(|_| found.is_part).and_then(|parts| (parts.subject)(&found.path))
}

/// The folder of the test for each of these files. `project` is the project's root.
pub(super) fn of<'a>(files: &[&'a InputFile<'a>], project: &Path) -> Vec<&'a Path> {
    let one_input = files.iter().all(|found| found.root == files[0].root);
    let folders = by_repetition(files);
    let in_module = |found: &InputFile<'_>, folder| found.path.strip_prefix(folder).is_ok_and(modules::is_output);
    let pairs = || files.iter().copied().zip(folders.iter().copied());
    let of_java = pairs().filter(|&(found, folder)| *found.format == jacoco::FORMAT && in_module(found, folder));
    let of_java: Vec<_> = of_java.map(|(found, _)| found).collect();
    let with_modules = repeating_folders(&of_java, |found| jacoco::subject(&found.path));

    // A build of several modules writes a report in each, and a test's folder holds them all.
    let above_module = |found: &'a InputFile<'a>, folder: &'a Path| {
        let is_above =
            |above: &&Path| *above != folder && folder.starts_with(above) && (*above != found.root || !one_input);
        let is_module =
            |above: &Path| folder.strip_prefix(above).is_ok_and(|below| modules::is_module(&project.join(below)));
        let is_test = |above: &&Path| with_modules.contains(above) || is_module(above);
        // A report that still lies in its module is not one of several that were copied for a test.
        let is_copy = || !modules::is_module(folder) && !with_modules.contains(folder);
        folders_above(found).filter(is_above).find(is_test).filter(|_| is_copy())
    };
    let folder_of = |(found, folder): (&'a InputFile<'a>, &'a Path)| match found.format {
        format if *format == bazel::FORMAT => bazel::test_folder(&found.path),
        _ if !found.is_part && in_module(found, folder) => above_module(found, folder).unwrap_or(folder),
        _ => folder,
    };
    pairs().map(folder_of).collect()
}

fn by_repetition<'a>(files: &[&'a InputFile<'a>]) -> Vec<&'a Path> {
    let one_input = files.iter().all(|found| found.root == files[0].root);
    // Counters beside their object files are what all runs so far have added up to.
    let in_build = |found: &&InputFile<'_>| found.is_part && found.path.with_extension("o").exists();
    let is_build = files.iter().all(in_build);
    let is_flat = one_input && !is_build && files.iter().all(|found| folders_above(found).nth(2).is_none());
    let repeating = if is_flat { HashSet::new() } else { repeating_folders(files, subject_of_part) };
    let folder_of = |found: &&'a InputFile<'a>| {
        let below_input = folders_above(found).take(folders_above(found).count().saturating_sub(1)).last();
        let unrepeated = below_input.filter(|_| one_input && !is_build).unwrap_or(found.root);
        let is_test = |folder: &&Path| repeating.contains(folder) && (*folder != found.root || !one_input);
        folders_above(found).find(is_test).unwrap_or(unrepeated)
    };
    files.iter().map(folder_of).collect()
}
