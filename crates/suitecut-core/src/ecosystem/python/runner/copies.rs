//! Lists the project's own packages, so that `suitecut_copies.py` can tell an installed copy of one.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::site::walk;
use crate::{InFile, Result};

/// As in `libs/core/pyproject.toml`.
const DEPTH: usize = 3;

pub(super) fn write_originals(root: &Path, folder: &Path) -> Result<()> {
    let is_manifest = |path: &Path| ["pyproject.toml", "setup.py", "setup.cfg"].iter().any(|name| path.ends_with(name));
    let mut listed = Vec::new();
    for manifest in walk(root, DEPTH).filter(|path| is_manifest(path)) {
        for base in ["", "src", "lib", "python"].map(|name| manifest.with_file_name(name)) {
            for path in walk(&base, 1).skip(1).filter(|it| it.is_dir() || it.extension().is_some_and(|it| it == "py")) {
                listed.extend(path.as_os_str().as_bytes().iter().chain(&[0]));
            }
        }
    }
    fs::write(folder.join("originals"), listed as Vec<u8>).in_file(folder)
}
