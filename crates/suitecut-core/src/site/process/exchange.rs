//! The files and the JSON through which we talk with other programs.

use std::path::Path;

use serde::de::DeserializeOwned;

use super::protection::admit;
use crate::{Error, InFile, Result};

/// Reads what a tool printed as one JSON value after another.
pub(crate) fn json_values<T: DeserializeOwned>(tool: &str, text: &str) -> Result<Vec<T>> {
    serde_json::Deserializer::from_str(text).into_iter().collect::<Result<_, _>>().map_err(|error| {
        Error::new(format!("the JSON that {tool} wrote cannot be read: {error}"))
            .cure("docs/runners.md lists the versions that are known to work.")
    })
}

pub(crate) fn scratch_folder() -> Result<tempfile::TempDir> {
    scratch_folder_in(&std::env::temp_dir()).in_file(std::env::temp_dir())
}

pub(super) fn scratch_folder_in(parent: &Path) -> std::io::Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix("suitecut-").tempdir_in(parent).inspect(|folder| admit(folder.path()))
}

/// Shards on a farm share the build folder, so a file that is right already must stay untouched.
pub(crate) fn write_if_changed(path: &Path, text: &str) -> Result<()> {
    if std::fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(path, text)).in_file(path)
}
