//! What the processes of a build with mutants are started under.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::hook::Hook;
use crate::site::{Confinement, Invocation};

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Custody {
    /// Their folder for temporary files, in the place of the user's.
    pub(crate) temporary: Option<PathBuf>,
    pub(crate) confinement: Option<Confinement>,
    pub(crate) watch: Option<Watch>,
}

/// The hook, and the folder of the journal that it reports to.
#[derive(Clone)]
pub(crate) struct Watch {
    pub(crate) hook: Arc<Hook>,
    pub(crate) folder: PathBuf,
}

impl PartialEq for Watch {
    fn eq(&self, other: &Self) -> bool {
        self.folder == other.folder
    }
}

impl Custody {
    /// `exchange` is the folder through which the program talks with us.
    pub(super) fn apply(&self, mut program: Invocation, exchange: &Path) -> Invocation {
        if let Some(temporary) = &self.temporary {
            // They come first, so that a test's own setting wins.
            program.env.splice(..0, ["TMPDIR", "TMP", "TEMP"].map(|name| (name.into(), temporary.into())));
        }
        program.confinement.clone_from(&self.confinement);
        program.confinement.iter_mut().for_each(|it| _ = it.writable.insert(exchange.into()));
        match &self.watch {
            Some(Watch { hook, folder }) => hook.watch(folder, program),
            None => program,
        }
    }
}
