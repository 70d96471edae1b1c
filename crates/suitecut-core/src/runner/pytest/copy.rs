//! Makes the tests of a copy of the project import the copy, although Python has the original installed.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::kind::{PYTEST, command};
use crate::config::RunnerConfig;
use crate::process::Invocation;

/// Prints the folders from which Python imports, with those that setuptools' editable installs map by name.
const PRINT_IMPORT_FOLDERS: &str = "\
import os, sys
finders = [module for name, module in list(sys.modules.items()) if name.startswith('__editable__')]
mapped = [os.path.dirname(path) for finder in finders for path in getattr(finder, 'MAPPING', {}).values()]
own = [path for path in sys.path + mapped if path and not path.startswith(os.path.join(sys.prefix, ''))]
print(*map(os.path.realpath, own), sep='\\n')";

/// The variables for the tests of `copy`. None unless the runner is pytest.
pub(crate) fn variables_for_copy(root: &Path, config: &RunnerConfig, copy: &Path) -> Vec<(OsString, OsString)> {
    if config.kind() != PYTEST.name {
        return Vec::new();
    }
    let pytest = command(root, config);
    let python = match pytest.args.iter().position(|word| word == "-m") {
        Some(end) => Invocation { args: pytest.args[..end].to_vec(), ..pytest.clone() },
        None => Invocation::new(Path::new(&pytest.program).with_file_name("python3"), root),
    };
    let printed = python.args(["-c", PRINT_IMPORT_FOLDERS]).output().unwrap_or_default();
    let within = printed.lines().filter_map(|folder| Path::new(folder).strip_prefix(root).ok());
    let mut folders: Vec<PathBuf> = within.map(|folder| copy.join(folder)).collect();
    // A package under src/ may be installed as a copy of its own, which no path leads back from.
    folders.push(copy.join("src"));
    folders.extend(pytest.variable("PYTHONPATH").iter().flat_map(std::env::split_paths));
    std::env::join_paths(folders).into_iter().map(|path| ("PYTHONPATH".into(), path)).collect()
}
