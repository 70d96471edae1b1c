//! The demo's files, which ship inside the binary.

use std::fs;
use std::path::Path;

use anyhow::{Result, bail};
use include_dir::{Dir, include_dir};
use suitecut_core::InFile;

use super::suite::Suite;

static BUNDLED: Dir = include_dir!("$CARGO_MANIFEST_DIR/demo");
/// Only a demo's folder has this file.
const MARK: &str = "planted.tsv";
const IGNORED: &str = "/build\n/report.html\n";

/// Fills a folder that is new, empty, or an earlier demo's without edits.
pub(super) fn write(folder: &Path, suite: &Suite) -> Result<()> {
    let tests = suite.tests_file();
    let planted = suite.planted_file();
    let generated = [(MARK, &*planted), ("tests.tsv", &*tests), (".gitignore", IGNORED)];
    let bundled = BUNDLED.dirs().flat_map(Dir::files).chain(BUNDLED.files());
    let files = generated.into_iter().map(|(name, text)| (folder.join(name), text.as_bytes()));
    let files: Vec<_> = files.chain(bundled.map(|file| (folder.join(file.path()), file.contents()))).collect();

    const CURE: &str = "Name a new folder, as in `suitecut demo another-demo`.";
    if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) && !folder.join(MARK).exists() {
        bail!("{}: this folder is not empty, and the demo did not make it\n{CURE}", folder.display());
    }
    if let Some((path, _)) = files.iter().find(|(path, bytes)| fs::read(path).is_ok_and(|old| old != *bytes)) {
        bail!("{}: this file was edited, and the demo would overwrite it\n{CURE}", path.display());
    }
    for (path, bytes) in files {
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, bytes)).in_file(&path)?;
    }
    Ok(())
}
