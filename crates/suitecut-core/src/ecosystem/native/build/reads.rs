//! Watches which files and variables a build uses.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use crate::source::kinds::is_compiled;
use crate::text::head;
use itertools::Itertools;
use lazy_regex::regex_is_match;

use super::layout::Layout;
use super::record::Reads;
use crate::hook::{Hook, How};
use crate::site::{Invocation, Stamp, is_scratch};
use crate::surroundings::Job;
use crate::{InFile, Result};

pub(super) struct Watch {
    hook: Option<Hook>,
    /// Of the hook's journal.
    folder: PathBuf,
}

#[derive(Default)]
pub(super) struct Seen {
    /// With the earlier ones. `None` if something may have been missed.
    pub(super) reads: Option<Reads>,
    /// The paths from the top of the mirror that the build opened or missed. `None` if it could not be watched at all.
    pub(super) sought: Option<BTreeSet<PathBuf>>,
}

impl Watch {
    pub(super) fn begin(layout: &Layout) -> Result<Self> {
        let folder = layout.home.join("watch");
        fs::create_dir_all(&folder).in_file(&folder)?;
        let hook = Hook::install(&[std::env::temp_dir(), folder.clone()], false);
        hook.iter().try_for_each(|hook| hook.begin_large(&folder))?;
        Ok(Self { hook, folder })
    }

    /// The variables that put a program under watch.
    pub(super) fn environment(&self) -> Vec<(OsString, OsString)> {
        self.hook.iter().flat_map(|hook| hook.watch(&self.folder, Invocation::new("", "")).env).collect()
    }

    pub(super) fn end(self, layout: &Layout, job: &Job, earlier: Option<Reads>) -> Seen {
        let journal = self.hook.as_ref().and_then(|hook| hook.read(&self.folder, &[]).ok());
        let _ = fs::remove_dir_all(&self.folder);
        let (Some(journal), Ok(wrapper)) = (journal, std::env::current_exe()) else { return Seen::default() };
        let accesses = journal.sections().iter().flat_map(|section| &section.accesses);
        // An empty folder in the place of a sibling answers this question as the sibling would.
        let sought = accesses.clone().filter(|access| access.how != How::Asked);
        let sought = sought.filter_map(|access| Some(access.path.strip_prefix(&layout.mirror).ok()?.into())).collect();
        let mut reads = earlier.filter(|_| !journal.is_blind());
        if let Some(reads) = &mut reads {
            // The wrapper reads the inputs of compiles, and notes them itself.
            let accesses = accesses.filter(|access| *access.program != *wrapper);
            let written: HashSet<_> = accesses.clone().filter(|it| it.how == How::Wrote).map(|it| &it.path).collect();
            let is_archiver =
                |program: &Path| regex_is_match!(r"(^|[/-])(ar|ranlib)(-[0-9]+)?$", &program.to_string_lossy());
            let read = accesses.clone().filter(|it| it.how == How::Read && it.path.starts_with(&layout.home));
            // CMake looks into the programs of its own checks.
            let read =
                read.filter(|it| !is_archiver(&it.program) && !it.path.to_string_lossy().contains("/CMakeFiles/"));
            reads.derives_from_objects |=
                read.map(|it| &it.path).unique().any(|path| is_compiled(&head(path, 8).unwrap_or_default()));
            let readers = accesses.clone().filter(|it| it.how == How::Read).map(|it| (&it.path, it.process)).unique();
            for (path, count) in readers.counts_by(|(path, _)| path) {
                let Ok(inside) = path.strip_prefix(&layout.mirror) else { continue };
                let path = layout.name_of(&layout.repository.join(inside));
                if count == 1 && !reads.read.contains(&path) {
                    reads.read_once.insert(path)
                } else {
                    reads.read_once.remove(&path)
                };
            }
            for (path, how) in accesses.map(|access| (&access.path, access.how)).unique() {
                if how == How::Variable {
                    reads.variables.insert(path.to_string_lossy().into_owned());
                } else if let Ok(inside) = path.strip_prefix(&layout.mirror) {
                    add_own(reads, layout.name_of(&layout.repository.join(inside)), how);
                } else if !path.starts_with(&layout.root) && !written.contains(path) && is_steady(path, job) {
                    add_outside(reads, path, how, job);
                }
            }
        }
        Seen { reads, sought: Some(sought) }
    }
}

fn add_own(reads: &mut Reads, path: String, how: How) {
    match how {
        How::Read | How::Ran => _ = reads.read.insert(path),
        How::Asked | How::Missing => _ = reads.asked.insert(path),
        How::Listed => _ = reads.listed.insert(path),
        How::Wrote | How::Variable => {}
    }
}

fn add_outside(reads: &mut Reads, path: &Path, how: How, job: &Job) {
    reads.programs.extend(job.program_name(path).map(String::from));
    match how {
        How::Read | How::Ran | How::Listed => _ = reads.outside.insert(path.into(), Stamp::of(path)),
        _ => _ = reads.found.insert(path.into(), path.exists()),
    }
}

/// The others change all the time, and not because anything was upgraded.
fn is_steady(path: &Path, job: &Job) -> bool {
    let is_of_the_moment = ["/proc", "/sys", "/dev", "/run", "/etc/ld.so.cache"].iter().any(|it| path.starts_with(it));
    !(is_of_the_moment || job.is_around(path) || path.ancestors().any(|it| it.ends_with(".git") || is_scratch(it)))
}
