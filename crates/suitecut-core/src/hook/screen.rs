//! Has the programs of one run of a test try many mutants in forks of their own. `c/screen.c` says how.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use super::preloaded::Preloaded;
use crate::site::Invocation;
use crate::{InFile, Result};

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/screen.so"));
/// The orders begin with three numbers, and a byte for each mutant follows.
const HEADER: usize = 24;
const WANTED: u8 = 1;

pub(crate) struct Screen(Preloaded);

/// The orders for one run.
#[derive(Clone)]
pub(crate) struct Screening {
    screen: Arc<Screen>,
    orders: PathBuf,
}

impl PartialEq for Screening {
    fn eq(&self, other: &Self) -> bool {
        self.orders == other.orders
    }
}

impl Screen {
    /// `None` where mutants cannot be screened.
    pub(crate) fn install(folders: &[PathBuf]) -> Option<Arc<Self>> {
        let bytes = if cfg!(target_arch = "x86_64") { LIBRARY } else { &[] };
        Preloaded::unpack(folders, "suitecut-screen.so", bytes).map(|library| Arc::new(Self(library)))
    }

    /// Writes the file `orders`. `last` is the highest number that a mutant of the build may have.
    pub(crate) fn order(
        self: &Arc<Self>,
        orders: PathBuf,
        mutants: &[u32],
        last: u32,
        most_steps: u64,
    ) -> Result<Screening> {
        let mut bytes = Vec::from_iter([0, most_steps, mutants.len() as u64].into_iter().flat_map(u64::to_ne_bytes));
        bytes.resize(HEADER + last as usize + 1, 0);
        mutants.iter().for_each(|&mutant| bytes[HEADER + mutant as usize] = WANTED);
        // Emptying the file first would make some file systems write it to disk.
        let file = File::options().write(true).create(true).truncate(false).open(&orders);
        file.and_then(|mut file| file.write_all(&bytes)).in_file(&orders)?;
        Ok(Screening { screen: self.clone(), orders })
    }
}

impl Screening {
    pub(crate) fn apply(&self, program: Invocation) -> Invocation {
        self.screen.0.load_into(program).env("SUITECUT_SCREEN", &self.orders)
    }

    /// The wanted mutants that made no difference to any program that screened. None, if one of those did not finish.
    pub(crate) fn unnoticed(&self) -> Result<Vec<u32>> {
        let bytes = fs::read(&self.orders).in_file(&self.orders)?;
        let has_finished = bytes.starts_with(&0_u64.to_ne_bytes());
        let states = (0..).zip(bytes.iter().skip(HEADER));
        Ok(states.filter(|&(_, &state)| has_finished && state == WANTED).map(|(mutant, _)| mutant).collect())
    }
}
