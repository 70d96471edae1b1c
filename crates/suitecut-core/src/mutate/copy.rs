//! A copy of a project without what its builds have made, so that a build there starts from the sources.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::symlink;
use std::path::Path;

use path_clean::PathClean;
use walkdir::WalkDir;

use crate::process::check_stop;
use crate::source::kinds::{is_compiled, is_instrumented, is_product, is_tool_folder};
use crate::source::packages;
use crate::{Error, InFile, Result};

/// Replaces `copy`. Files that git ignores are copied too, since tests read them.
pub(super) fn copy_project(root: &Path, copy: &Path) -> Result<()> {
    if copy.exists() {
        fs::remove_dir_all(copy).in_file(copy)?;
    }
    fs::create_dir_all(copy).in_file(copy)?;
    let mut walk = WalkDir::new(root).min_depth(1).into_iter();
    while let Some(entry) = walk.next() {
        check_stop()?;
        // What cannot be read is not there for the tests either.
        let Ok(entry) = entry else { continue };
        let original = entry.path();
        let target = copy.join(original.strip_prefix(root).expect("the walk stays under the root"));
        if entry.file_type().is_symlink() {
            let leads_to = original.with_file_name(fs::read_link(original).in_file(original)?).clean();
            let leads_to = leads_to.strip_prefix(root).map_or(leads_to.clone(), |inside| copy.join(inside));
            symlink(leads_to, &target).in_file(&target)?;
        } else if entry.file_type().is_dir() && entry.file_name() == packages::FOLDER {
            walk.skip_current_dir();
            packages::link_into_copy(original, root, copy)?;
        } else if entry.file_type().is_dir() && is_tool_folder(original) {
            walk.skip_current_dir();
            if original.join("pyvenv.cfg").exists() {
                symlink(original, &target).in_file(&target)?;
            }
        } else if entry.file_type().is_dir() {
            fs::create_dir(&target).in_file(&target)?;
        } else if entry.file_type().is_file() && is_source(original) {
            // Make compares the times of generated files.
            let modified = fs::metadata(original).and_then(|about| about.modified()).in_file(original)?;
            fs::copy(original, &target).and_then(|_| File::open(&target)?.set_modified(modified)).in_file(&target)?;
        }
    }
    Ok(())
}

fn is_source(path: &Path) -> bool {
    let mut head = Vec::new();
    let is_readable = File::open(path).and_then(|file| file.take(8).read_to_end(&mut head)).is_ok();
    let is_built = || is_compiled(&head) && fs::read(path).is_ok_and(|bytes| is_instrumented(&bytes));
    is_readable && !is_product(&path.to_string_lossy()) && !is_built()
}

/// Gives a file of the copy another text, and never writes through a link that leads out of it.
pub(super) fn replace(copy: &Path, path: &str, text: &[u8]) -> Result<()> {
    let file = copy.join(path);
    let place = file.canonicalize().or_else(|_| file.parent().unwrap_or(copy).canonicalize()).in_file(&file)?;
    if !place.starts_with(copy) {
        return Err(Error::new("this file lies outside the project, behind a link or in a build folder")
            .in_file(path)
            .cure("Name the files to mutate with --include GLOB."));
    }
    if fs::read(&file).is_ok_and(|old| old == text) {
        return Ok(());
    }
    let mode = fs::metadata(&file).map(|about| about.permissions());
    // The original may be read-only.
    let _ = fs::remove_file(&file);
    fs::write(&file, text).in_file(&file)?;
    mode.map_or(Ok(()), |mode| fs::set_permissions(&file, mode)).in_file(&file)
}
