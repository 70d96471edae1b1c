//! This run's variables and folders, and how they compare with those of a run in another place.

use std::collections::BTreeMap;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use path_clean::PathClean;
use regex::bytes::{NoExpand, Regex};
use serde::{Deserialize, Serialize};

use crate::hashing::digest;

/// One run of suitecut, such as a CI job.
pub(crate) struct Job {
    pub(super) variables: BTreeMap<String, Vec<u8>>,
    /// The folders of `PATH`.
    pub(super) search_path: Vec<PathBuf>,
    /// The folders that differ from job to job, the most particular first.
    anchors: Vec<Anchor>,
}

struct Anchor {
    name: &'static str,
    folder: PathBuf,
    mention: Regex,
}

/// Digests of a text as it is, and with the job's folders left out. A folder may have moved and taken the text's
/// mention of it along, or the text may go on naming the old one.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Mark(pub(super) u64, pub(super) u64);

impl Mark {
    pub(super) fn is_like(ours: Option<Self>, theirs: Option<Self>) -> bool {
        ours.zip(theirs).map_or(ours.is_none() && theirs.is_none(), |(a, b)| a.0 == b.0 || a.1 == b.1)
    }
}

pub(super) fn short(digest: [u8; 16]) -> u64 {
    u128::from_le_bytes(digest) as u64
}

impl Job {
    /// `top` is that of the repository.
    pub(crate) fn new(root: &Path, top: &Path) -> Self {
        let variables = std::env::vars_os().map(|(name, value)| (name.to_string_lossy().into(), value.into_vec()));
        let search_path =
            std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).map(|it| it.clean()).collect();
        let home = std::env::home_dir().unwrap_or_default();
        let folders =
            [("$ROOT", root.into()), ("$REPOSITORY", top.into()), ("$HOME", home), ("$TMPDIR", std::env::temp_dir())];
        let anchor = |(name, folder): (_, PathBuf)| {
            let folder = Some(folder.clean()).filter(|it| it.is_absolute() && it.parent().is_some())?;
            let mention = Regex::new(&regex::escape(folder.to_str()?)).ok()?;
            Some(Anchor { name, folder, mention })
        };
        let mut anchors: Vec<Anchor> = folders.into_iter().filter_map(anchor).collect();
        anchors.sort_by_key(|anchor| std::cmp::Reverse(anchor.folder.as_os_str().len()));
        Self { variables: variables.collect(), search_path, anchors }
    }

    /// `subject` keeps equal texts of different subjects from being recognised as such.
    pub(super) fn mark(&self, subject: &str, text: &[u8]) -> Mark {
        let leave_out =
            |text: Vec<u8>, it: &Anchor| it.mention.replace_all(&text, NoExpand(it.name.as_bytes())).into_owned();
        let of = |text: &[u8]| short(digest(&[subject.as_bytes(), b"=", text].concat()));
        Mark(of(text), of(&self.anchors.iter().fold(text.to_vec(), leave_out)))
    }

    /// A path below one of the job's folders, as in `$HOME/bin/tool`.
    pub(super) fn anchored(&self, path: &Path) -> Option<PathBuf> {
        self.anchors.iter().find_map(|it| Some(Path::new(it.name).join(path.strip_prefix(&it.folder).ok()?)))
    }

    /// Where such a path lies in this job.
    pub(super) fn locate(&self, anchored: &Path) -> Option<PathBuf> {
        self.anchors.iter().find_map(|it| Some(it.folder.join(anchored.strip_prefix(it.name).ok()?)))
    }

    /// Whether a folder is one of the job's own or lies above one. Its entries come and go.
    pub(crate) fn is_around(&self, folder: &Path) -> bool {
        self.anchors.iter().any(|anchor| anchor.folder.starts_with(folder))
    }

    /// The name of the program that a path stands for, if it lies in a folder of `PATH`.
    pub(crate) fn program_name<'p>(&self, path: &'p Path) -> Option<&'p str> {
        let is_searched = path.parent().is_some_and(|folder| self.search_path.iter().any(|it| it == folder));
        str::from_utf8(path.file_name()?.as_bytes()).ok().filter(|_| is_searched)
    }

    pub(crate) fn find_program(&self, name: &str) -> Option<PathBuf> {
        which::which_in(name, std::env::join_paths(&self.search_path).ok(), "/").ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_like_one_that_names_the_same_place_in_another_checkout() {
        let [here, there] = ["/ci/one", "/ci/two"].map(|root| Job::new(root.as_ref(), root.as_ref()));
        let is_like =
            |text: &str| Mark::is_like(Some(here.mark("A", b"/ci/one/src")), Some(there.mark("A", text.as_bytes())));
        assert_eq!(["/ci/two/src", "/ci/one/src", "/ci/two/lib"].map(is_like), [true, true, false]);
        assert!(!Mark::is_like(Some(here.mark("A", b"")), None));
    }
}
