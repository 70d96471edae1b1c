//! Which tool runs the tests, and where the project has it.

use std::path::{Path, PathBuf};

use crate::ecosystem::javascript::packages;
use crate::runner::Memory;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tool {
    Jest,
    Vitest,
    Mocha,
    NodeTest,
}

impl Tool {
    pub(crate) const ALL: [Self; 4] = [Self::Jest, Self::Vitest, Self::Mocha, Self::NodeTest];

    /// The words that start it. For a package, that is its name.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Jest => "jest",
            Self::Vitest => "vitest",
            Self::Mocha => "mocha",
            Self::NodeTest => "node --test",
        }
    }

    /// It takes our adapters on its command line, and can stay from one mutant to the next. The others get `preload.cjs`.
    pub(super) fn has_plugins(self) -> bool {
        matches!(self, Self::Jest | Self::Vitest)
    }

    pub(super) fn memory(self) -> Memory {
        if self == Self::Mocha { Memory::OfProcess } else { Memory::OfFile }
    }

    /// The project's own copy of the tool, from its folder or from one above it.
    pub(super) fn installed(self, folder: &Path) -> Option<PathBuf> {
        programs_of(folder).map(|programs| programs.join(self.name())).find(|path| path.exists())
    }

    /// If the project has a version that our adapters cannot drive: what is wrong, and the command that mends it.
    pub(super) fn refusal(self, folder: &Path) -> Option<(String, String)> {
        let least = match self {
            Self::Jest => 27,
            Self::Vitest => 1,
            Self::Mocha => 8,
            Self::NodeTest => return None,
        };
        let name = self.name();
        let version = folder.ancestors().find_map(|it| packages::version(&it.join(packages::FOLDER).join(name)))?;
        let is_older = version.split('.').next()?.parse::<u32>().ok()? < least;
        let cause = format!("{name} is version {version}, and suitecut can drive only {least} or later");
        is_older.then(|| (cause, format!("npm install --save-dev {name}@latest")))
    }
}

/// The folders in which a script finds the programs of packages.
pub(super) fn programs_of(folder: &Path) -> impl Iterator<Item = PathBuf> {
    folder.ancestors().map(|above| above.join(packages::FOLDER).join(".bin"))
}
