//! The tools and files from outside that a build rests on, so that it is made again when they change.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::layout::Layout;
use super::record::Record;
use super::steps::Steps;
use crate::site::{Invocation, Stamp};
use crate::surroundings::{self, Job};
use rayon::prelude::*;

const SEARCH_PATHS: [&str; 4] = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"];
const SEARCH_OPTIONS: [&str; 4] = ["-I", "-isystem", "-iquote", "-L"];
/// The compiler searches these before the system's own.
const LOCAL_FOLDERS: [&str; 2] = ["/usr/local/include", "/usr/local/lib"];

/// A compiler, and the programs that it starts.
pub(crate) fn toolchain(compiler: &str) -> Vec<PathBuf> {
    let ask = |part: &str| Invocation::new(compiler, ".").arg(format!("-print-prog-name={part}")).output().ok();
    let proper = if compiler.contains("++") { "cc1plus" } else { "cc1" };
    let names = [proper, "as", "ld"].into_iter().filter_map(ask).chain([compiler.to_owned()]);
    names.filter_map(|name| which::which(name.trim_end()).ok()).collect()
}

/// The files outside the workspace, as the latest build found them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Outside {
    files: BTreeMap<PathBuf, Option<Stamp>>,
    /// Where `PATH` led for each name.
    programs: BTreeMap<String, Option<PathBuf>>,
    toolchain: BTreeMap<PathBuf, Option<Stamp>>,
}

impl Outside {
    pub(super) fn of(steps: &Steps, record: &Record, layout: &Layout, job: &Job) -> Self {
        let stamped = |path: PathBuf| (path.clone(), Stamp::of(&path));
        let toolchain: BTreeMap<_, _> = steps.compilers().into_iter().flat_map(toolchain).map(stamped).collect();
        let mut files = steps.outside();
        // A new file there can hide the one that was taken.
        let is_watched = |folder: &PathBuf| !folder.starts_with(&layout.root) && !job.is_around(folder);
        files.extend(search_folders(steps).into_iter().filter(is_watched).map(stamped));
        let names = toolchain.keys().filter_map(|path| job.program_name(path)).map(String::from);
        let names = names.chain(record.reads.iter().flat_map(|reads| reads.programs.iter().cloned()));
        Self { files, programs: names.map(|name| (name.clone(), job.find_program(&name))).collect(), toolchain }
    }

    pub(super) fn has_changed(&self, record: &Record, job: &Job) -> bool {
        let mut files = self.files.iter().chain(record.reads.iter().flat_map(|reads| &reads.outside));
        self.has_other_toolchain(job)
            || files.any(|(path, stamp)| Stamp::of(path) != *stamp)
            || record.reads.iter().flat_map(|reads| &reads.found).any(|(path, was)| path.exists() != *was)
            || self.programs.iter().any(|(name, path)| job.find_program(name) != *path)
    }

    pub(super) fn has_other_toolchain(&self, job: &Job) -> bool {
        let is_hidden = |path: &Path| {
            let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
            self.programs.get(name).is_some_and(|was| job.find_program(name) != *was)
        };
        self.toolchain.iter().any(|(path, stamp)| Stamp::of(path) != *stamp || is_hidden(path))
    }

    /// The same in terms that hold on another machine too.
    pub(super) fn portable(&self, record: &Record, job: &Job) -> Vec<surroundings::Outside> {
        let read = record.reads.iter().flat_map(|reads| reads.outside.keys());
        let mut paths: BTreeSet<&PathBuf> = self.files.keys().chain(self.toolchain.keys()).chain(read).collect();
        let ours = std::env::current_exe().unwrap_or_default();
        paths.remove(&ours);
        let programs = self.programs.keys().filter(|name| job.find_program(name).as_ref() != Some(&ours));
        let files: Vec<_> = paths.into_par_iter().map(|path| surroundings::Outside::at(path, job)).collect();
        files.into_iter().chain(programs.map(|name| surroundings::Outside::program(name, job))).collect()
    }

    pub(super) fn toolchain(&self) -> Vec<PathBuf> {
        self.toolchain.keys().cloned().collect()
    }
}

/// The folders that the options of a compile or a link have searched for headers and libraries.
pub(super) fn searched_by(words: &[String]) -> impl Iterator<Item = &str> {
    words.iter().enumerate().filter_map(|(index, word)| {
        match SEARCH_OPTIONS.iter().find_map(|option| word.strip_prefix(option))? {
            "" => words.get(index + 1).map(String::as_str),
            attached => Some(attached),
        }
    })
}

fn search_folders(steps: &Steps) -> BTreeSet<PathBuf> {
    let commands = steps.compiles.iter().map(|it| &it.command).chain(steps.links.iter().map(|it| &it.command));
    let mut folders: BTreeSet<PathBuf> =
        commands.flat_map(|words| searched_by(words)).chain(LOCAL_FOLDERS).map(PathBuf::from).collect();
    SEARCH_PATHS.iter().filter_map(std::env::var_os).for_each(|list| folders.extend(std::env::split_paths(&list)));
    folders.retain(|folder| folder.is_absolute());
    folders
}
