//! The temporary folder in which the clones lie. While it lives, the user's repository can only be read.

use std::path::{Path, PathBuf};

use crate::site::git::git;
use crate::site::{Protection, SHARED_MEMORY_FOLDER, Scratch, require_confinement};
use crate::{Error, InFile, Result};

/// Where builds and tests can write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Writes {
    Anywhere,
    OutsideTheProject,
    /// And in shared memory and the user's cache folder.
    InTheClones,
}

pub(super) struct Ground {
    /// The top of the user's repository.
    pub(super) original_top: PathBuf,
    scratch: Scratch,
    _protection: Option<Protection>,
}

impl Ground {
    pub(super) fn new(root: &Path, writes: Writes) -> Result<Self> {
        let top = git(root).args(["rev-parse", "--show-toplevel"]).output()?;
        let top = Path::new(top.trim_end_matches('\n')).canonicalize().in_file(root)?;
        if std::env::temp_dir().canonicalize().is_ok_and(|temporary| temporary.starts_with(&top)) {
            return Err(Error::new("the temporary folder lies in the project, in which `replay` writes nothing")
                .cure("Set TMPDIR to a folder outside it."));
        }
        let protection = match writes {
            Writes::Anywhere => None,
            Writes::OutsideTheProject => {
                require_confinement("the tests of an old commit could write in your project")?;
                Some(Protection::of(&top))
            }
            Writes::InTheClones => {
                require_confinement("a seeded fault could damage any of your files")?;
                Some(Protection::of_all_but(&top, cache_folder().into_iter().chain([SHARED_MEMORY_FOLDER.into()])))
            }
        };
        let scratch = Scratch::new_in(&std::env::temp_dir()).in_file(std::env::temp_dir())?;
        Ok(Self { original_top: top, scratch, _protection: protection })
    }

    pub(super) fn path(&self) -> &Path {
        self.scratch.path()
    }
}

/// The user's own, if there is one yet.
pub(super) fn cache_folder() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    named.or_else(|| Some(std::env::home_dir()?.join(".cache"))).filter(|folder| folder.is_dir())
}
