//! The state of a file that the build made, as far as a test that uses it can tell.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use itertools::Itertools;

use super::prints::Usage;
use crate::fingerprint::{Mark, mark, mark_of_numbers, without};
use crate::{InFile, Result};

/// The kind of file, and whether its owner may run it.
const TELLING_MODE: u32 = 0o170_100;

/// `None` if there is nothing at this path. `root` is left out of a text.
pub(super) fn state(path: &Path, usage: Usage, root: &[u8]) -> Result<Option<Mark>> {
    let Ok(about) = fs::metadata(path) else { return Ok(None) };
    let content = match usage {
        Usage::Listed if about.is_dir() => listing(path)?,
        Usage::Read if about.is_file() => mark(&without(&fs::read(path).in_file(path)?, root)),
        _ => 0,
    };
    Ok(Some(mark_of_numbers(&[(about.permissions().mode() & TELLING_MODE).into(), content])))
}

fn listing(folder: &Path) -> Result<Mark> {
    let entries = fs::read_dir(folder).in_file(folder)?;
    let mut names: Vec<_> = entries.map_ok(|it| it.file_name().into_encoded_bytes()).try_collect().in_file(folder)?;
    names.sort_unstable();
    Ok(mark(&names.join(&b'/')))
}
