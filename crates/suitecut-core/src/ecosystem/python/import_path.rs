//! Makes the tests of a copy of the project import the copy, although Python has the original installed.

use std::path::{Path, PathBuf};

use super::runner::{command, interpreter};
use crate::config::SuiteConfig;
use crate::site::Site;
use crate::{Error, Result};

/// Prints the folders from which Python imports, with those that setuptools' editable installs map by name.
const PRINT_IMPORT_FOLDERS: &str = "\
import os, sys
finders = [module for name, module in list(sys.modules.items()) if name.startswith('__editable__')]
mapped = [os.path.dirname(path) for finder in finders for path in getattr(finder, 'MAPPING', {}).values()]
own = [path for path in sys.path + mapped if path and not path.startswith(os.path.join(sys.prefix, ''))]
print(*map(os.path.realpath, own), sep='\\n')";

/// Puts the copy's own folders first among those that Python imports from.
pub(super) fn lead_into_copy(original: &SuiteConfig, copy: &mut Site) -> Result<()> {
    let pytest = command(&original.site, original.runner()?);
    let printed = interpreter(&pytest)
        .and_then(|python| python.args(["-c", PRINT_IMPORT_FOLDERS]).output().ok())
        .unwrap_or_default();
    let within = printed.lines().filter_map(|folder| Path::new(folder).strip_prefix(&original.site.root).ok());
    let mut folders: Vec<PathBuf> = within.map(|folder| copy.root.join(folder)).collect();
    // A package under src/ may be installed as a copy of its own, which no path leads back from.
    folders.push(copy.root.join("src"));
    folders.extend(copy.command("", "").variable("PYTHONPATH").iter().flat_map(std::env::split_paths));
    copy.set("PYTHONPATH", std::env::join_paths(folders).map_err(Error::wrap)?);
    Ok(())
}
