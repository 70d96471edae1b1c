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

/// `None` if there is nothing at this path. `root` is left out of a text. `exists` is false for what tests have made.
pub(super) fn state(path: &Path, usage: Usage, root: &[u8], exists: impl Fn(&Path) -> bool) -> Result<Option<Mark>> {
    let Some(about) = fs::metadata(path).ok().filter(|_| exists(path)) else { return Ok(None) };
    let content = match (usage, fs::read_link(path)) {
        (Usage::Listed, _) if about.is_dir() => listing(path, exists)?,
        (Usage::Read, _) if about.is_file() => mark(&without(&fs::read(path).in_file(path)?, root)),
        (_, Ok(target)) => mark(&without(target.as_os_str().as_encoded_bytes(), root)),
        _ => 0,
    };
    Ok(Some(mark_of_numbers(&[(about.permissions().mode() & TELLING_MODE).into(), content])))
}

fn listing(folder: &Path, exists: impl Fn(&Path) -> bool) -> Result<Mark> {
    let entries = fs::read_dir(folder).in_file(folder)?.filter_ok(|entry| exists(&entry.path()));
    let mut names: Vec<_> = entries.map_ok(|it| it.file_name().into_encoded_bytes()).try_collect().in_file(folder)?;
    names.sort_unstable();
    Ok(mark(&names.join(&b'/')))
}
