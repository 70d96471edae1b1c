//! Which of the two tools it is, and where the project has it.

use std::path::{Path, PathBuf};

use crate::ecosystem::javascript::packages;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Tool {
    Jest,
    Vitest,
}

impl Tool {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Jest => "jest",
            Self::Vitest => "vitest",
        }
    }

    /// The project's own copy of the tool, from its folder or from one above it.
    pub(super) fn installed(self, folder: &Path) -> Option<PathBuf> {
        programs_of(folder).map(|programs| programs.join(self.name())).find(|path| path.exists())
    }
}

/// The folders in which a script finds the programs of packages.
pub(super) fn programs_of(folder: &Path) -> impl Iterator<Item = PathBuf> {
    folder.ancestors().map(|above| above.join(packages::FOLDER).join(".bin"))
}
