//! What the processes of a build with mutants are started under.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::hook::{Hook, Screening};
use crate::locking::lock;
use crate::site::{Confinement, Invocation};

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Custody {
    /// Their folder for temporary files, in the place of the user's.
    pub(crate) temporary: Option<PathBuf>,
    pub(crate) confinement: Option<Confinement>,
    pub(crate) watch: Option<Watch>,
    pub(crate) screening: Option<Screening>,
    /// A build with coverage may write its counters. That is slower, but otherwise GCC's runtime complains on stderr.
    pub(crate) writes_counters: bool,
}

/// The hook, and the folder of the journal that it reports to.
#[derive(Clone)]
pub(crate) struct Watch {
    pub(crate) hook: Arc<Hook>,
    pub(crate) folder: PathBuf,
    /// The folders through which the watched programs have talked with us. Writing there is no need of a test's.
    pub(crate) exchanges: Arc<Mutex<Vec<PathBuf>>>,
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
        if let Some(Watch { hook, folder, exchanges }) = &self.watch {
            lock(exchanges).extend(exchange.canonicalize());
            program = hook.watch(folder, program);
        }
        self.screening.iter().fold(program, |program, screening| screening.apply(program))
    }
}
