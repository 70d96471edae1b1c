//! One edit to one file.

use std::ops::Range;
use std::path::Path;

use serde::Serialize;
use similar::TextDiff;

use crate::site::remove;
use crate::{InFile, Result};

/// The kind of place that an edit lies in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    Function,
    TopLevel,
    /// Outside its methods' bodies. A namespace or a block of methods counts too.
    Class,
    Test,
    BuildFile,
    Settings,
    Data,
}

impl Place {
    pub fn words(self) -> &'static str {
        match self {
            Self::Function => "functions",
            Self::TopLevel => "top levels",
            Self::Class => "classes",
            Self::Test => "tests",
            Self::BuildFile => "build files",
            Self::Settings => "settings",
            Self::Data => "data or other files",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Change {
    Replace(Range<usize>, String),
    RemoveFile,
}

#[derive(Debug, Clone)]
pub struct Edit {
    /// Relative to the project's root.
    pub file: String,
    pub line: usize,
    pub place: Place,
    /// For `patch -p1` in the project's root.
    pub diff: String,
    change: Change,
}

impl Change {
    /// `None` if the file is to be gone.
    pub(super) fn applied_to(&self, text: &str) -> Option<String> {
        let Self::Replace(range, replacement) = self else { return None };
        Some([text.get(..range.start)?, replacement, text.get(range.end..)?].concat())
    }
}

impl Edit {
    pub(super) fn new(file: &str, text: &str, place: Place, change: Change) -> Self {
        let start = if let Change::Replace(range, _) = &change { range.start } else { 0 };
        let edited = change.applied_to(text);
        let new_name = if edited.is_some() { format!("b/{file}") } else { "/dev/null".into() };
        let diff = TextDiff::from_lines(text, edited.as_deref().unwrap_or_default());
        let diff = diff.unified_diff().header(&format!("a/{file}"), &new_name).to_string();
        Self { file: file.into(), line: text[..start].matches('\n').count() + 1, place, diff, change }
    }

    pub(in crate::replay) fn apply(&self, root: &Path) -> Result<()> {
        let path = root.join(&self.file);
        // We are not confined as the tests are, and one of them could have left a link that leads out of the clone.
        if path.canonicalize().in_file(&path)? != path {
            return Err(crate::Error::new("a test or the build has put a link in this file's place").in_file(&path));
        }
        let edited = self.change.applied_to(&std::fs::read_to_string(&path).in_file(&path)?);
        edited.map_or_else(|| remove(&path), |text| std::fs::write(&path, text).in_file(&path))
    }
}
