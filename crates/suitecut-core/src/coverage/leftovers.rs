//! Files that one test leaves for another, such as a cache on disk.
//!
//! A test that reads such a file depends on code that only the writer ran. The files are remembered from one `collect`
//! to the next, when no test at all would run that code.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::hook::{Access, How, hides_folder};
use crate::paths::WORK_FOLDER;
use crate::store::facts::written_since;
use crate::{InFile, Result};

/// In the work folder, the list of the files that tests have left.
const LIST: &str = "leftovers.json";
/// Folders in which tools keep what does not depend on the project's code, or what they check for themselves.
const TOOLS_FOLDERS: [&str; 14] = [
    "__pycache__",
    ".pytest_cache",
    ".hypothesis",
    "Testing/Temporary",
    "meson-logs",
    "go-build",
    "go/telemetry",
    "ccache",
    "fontconfig",
    "node-compile-cache",
    "node_modules/.cache",
    "node_modules/.vite",
    ".cargo",
    ".git",
];

/// The size and the time of change.
type Version = (u64, i64, i64);

pub(super) struct Leftovers {
    list: PathBuf,
    began: SystemTime,
    /// The test that last wrote each file, or `None` if that was in an earlier `collect`.
    writers: HashMap<PathBuf, Option<String>>,
    /// The tests that read a fresh file whose writer, if it is a test, has not ended yet.
    readers: HashMap<PathBuf, Vec<String>>,
}

impl Leftovers {
    /// Takes up those of earlier runs that nobody has changed since. No test began before `began`.
    pub(super) fn load(root: &Path, began: SystemTime) -> Self {
        let list = root.join(WORK_FOLDER).join(LIST);
        let saved: Vec<(OsString, Version)> =
            fs::read(&list).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
        let unchanged = saved.into_iter().filter(|(path, was)| version(path.as_ref()) == Some(*was));
        let writers = unchanged.map(|(path, _)| (path.into(), None)).collect();
        Self { list, began, writers, readers: HashMap::new() }
    }

    pub(super) fn save(&self) -> Result<()> {
        let files: Vec<_> = self.writers.keys().filter_map(|path| Some((path.as_os_str(), version(path)?))).collect();
        if files.is_empty() || !self.list.parent().is_some_and(Path::is_dir) {
            return Ok(());
        }
        fs::write(&self.list, serde_json::to_vec(&files).unwrap_or_default()).in_file(&self.list)
    }

    /// Takes in a test that began at `began`. Returns the tests, itself among them, now known to have read a leftover.
    pub(super) fn add(&mut self, test: &str, began: SystemTime, accesses: &[&Access], scratch: &Path) -> Vec<String> {
        let mut dependents = Vec::new();
        let mut written = HashSet::new();
        for Access { path, how, .. } in accesses {
            if !matches!(how, How::Read | How::Wrote)
                || hides_folder(path)
                || path.starts_with(scratch)
                || written.contains(path)
                || belongs_to_a_tool(path)
            {
                continue;
            }
            let file = content(path);
            if *how == How::Wrote {
                written.insert(path);
                if file.is_some_and(|file| written_since(&file, began)) {
                    self.writers.insert(path.clone(), Some(test.to_owned()));
                    dependents.extend(self.readers.remove(path).into_iter().flatten().filter(|reader| reader != test));
                }
            } else if let Some(writer) = self.writers.get(path) {
                dependents.extend((writer.as_deref() != Some(test)).then(|| test.to_owned()));
            } else if file.is_some_and(|file| written_since(&file, self.began)) {
                self.readers.entry(path.clone()).or_default().push(test.to_owned());
            }
        }
        dependents
    }
}

const INSTALLERS_NOTES: [&str; 3] = ["RECORD", "direct_url.json", "uv_cache.json"];

pub(super) fn belongs_to_a_tool(path: &Path) -> bool {
    // Jest's cache has the user's number in its name.
    let is_jests = |folder: &Path| {
        folder.parent() == Some(&std::env::temp_dir())
            && folder.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"jest"))
    };
    // An installer notes there when and where it ran. The packages themselves are compared.
    let (name, folder) = (path.file_name().unwrap_or_default(), path.parent().unwrap_or(path));
    let is_installers = path.ends_with(".pnpm/lock.yaml")
        || (folder.ends_with("node_modules") && name.as_encoded_bytes().starts_with(b"."))
        || (folder.extension().is_some_and(|it| it == "dist-info") && INSTALLERS_NOTES.iter().any(|it| name == *it));
    is_installers
        || path.ancestors().any(|folder| TOOLS_FOLDERS.iter().any(|name| folder.ends_with(name)) || is_jests(folder))
}

/// `None` for anything but a file that holds something.
fn content(path: &Path) -> Option<Metadata> {
    fs::metadata(path).ok().filter(|file| file.is_file() && file.len() > 0)
}

fn version(path: &Path) -> Option<Version> {
    content(path).map(|file| (file.size(), file.mtime(), file.mtime_nsec()))
}
