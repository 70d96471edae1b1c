//! A file from outside the project that a test ran, loaded or read. Installed packages count as such, wherever they lie.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::job::{Job, Mark, short};
use crate::hashing::{digest, digest_file};
use crate::paths::{from_stored, to_stored};
use crate::site::Stamp;

/// A file up to this size may be a script or a setting that an installer has written the job's folders into.
const LARGEST_TEXT: u64 = 64 << 10;

#[derive(Serialize, Deserialize)]
pub(crate) struct Outside {
    place: Place,
    /// `None` if nothing was there. Of a folder, only the names of its entries count.
    mark: Option<Mark>,
    /// While the file has this stamp, it need not be read.
    stamp: Option<Stamp>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Place {
    /// Whichever program `PATH` leads to under this name.
    Program(String),
    /// The path below one of the job's folders, and as it was. A tool may stay in the old home folder, but what lay in
    /// another checkout is of no use to this one.
    Path { anchored: Option<String>, plain: Option<String> },
}

impl Outside {
    pub(crate) fn at(path: &Path, job: &Job) -> Self {
        let anchored = job.anchored(path).as_deref().map(to_stored);
        let may_stay = anchored.as_ref().is_none_or(|it| it.starts_with("$HOME") || it.starts_with("$TMPDIR"));
        Self::now(Place::Path { anchored, plain: may_stay.then(|| to_stored(path)) }, job)
    }

    pub(crate) fn program(name: &str, job: &Job) -> Self {
        Self::now(Place::Program(name.into()), job)
    }

    fn now(place: Place, job: &Job) -> Self {
        let path = place.find(job);
        let stamp = path.as_deref().filter(|path| path.is_file()).and_then(Stamp::of).filter(|it| it.is_settled());
        Self { mark: path.and_then(|path| mark(&path, job)), stamp, place }
    }

    /// Where it lies in this job, or would.
    pub(crate) fn path(&self, job: &Job) -> PathBuf {
        match &self.place {
            Place::Program(name) => job.find_program(name).unwrap_or_else(|| name.into()),
            Place::Path { .. } => self.place.find(job).unwrap_or_default(),
        }
    }

    pub(crate) fn is_found_on_path(&self) -> bool {
        matches!(self.place, Place::Program(_))
    }

    pub(crate) fn has_changed(&self, job: &Job) -> bool {
        let path = self.place.find(job);
        let is_untouched = self.stamp.is_some() && self.stamp == path.as_deref().and_then(Stamp::of);
        !is_untouched && !Mark::is_like(self.mark, path.and_then(|path| mark(&path, job)))
    }
}

impl Place {
    fn find(&self, job: &Job) -> Option<PathBuf> {
        match self {
            Self::Program(name) => job.find_program(name),
            Self::Path { anchored, plain } => {
                let moved = anchored.as_ref().and_then(|it| job.locate(&from_stored(it)));
                let places = moved.into_iter().chain(plain.as_deref().map(from_stored));
                places.clone().find(|path| path.exists()).or(places.into_iter().next())
            }
        }
    }
}

fn mark(path: &Path, job: &Job) -> Option<Mark> {
    let about = fs::metadata(path).ok()?;
    if about.is_file() && about.len() <= LARGEST_TEXT {
        return Some(job.mark("", &fs::read(path).ok()?));
    }
    let whole = if about.is_file() { digest_file(path).ok()? } else { digest(entries(path).as_bytes()) };
    Some(Mark(short(whole), short(whole)))
}

/// Without the cache that Python adds to any folder that it imports from.
fn entries(folder: &Path) -> String {
    let names = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| to_stored(entry.file_name().as_ref()));
    names.filter(|name| name != "__pycache__").sorted().join("/")
}
