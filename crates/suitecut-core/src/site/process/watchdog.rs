//! Cleans up after a suitecut that is killed outright.
//!
//! A watchdog is a shell that reads a pipe from us. The system closes the pipe however we end, and the shell, which is
//! in a process group of its own, then does what we no longer can.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::{LazyLock, Mutex, PoisonError};

use tempfile::TempDir;

use super::exchange::scratch_folder_in;
use super::invocation::Invocation;

const KILL_GROUPS: &str = r#"
groups=' '
while read -r change group; do
    case $change in
        +) groups="$groups$group " ;;
        -) groups="${groups%% $group *} ${groups#* $group }" ;;
    esac
done
for group in $groups; do kill -s KILL -- "-$group"; done
"#;

/// The pause lets the other watchdog end the tests that still write there.
const REMOVE_FOLDER: &str = r#"read -r _; sleep 1; rm -rf -- "$1""#;

/// Without a shell there is no watchdog, and tests that we leave behind simply run to their end.
static GROUPS: LazyLock<Mutex<Option<Child>>> = LazyLock::new(|| Mutex::new(start(KILL_GROUPS, "".as_ref()).ok()));

fn start(script: &str, argument: &OsStr) -> io::Result<Child> {
    let mut shell = Invocation::shell(script, "/").arg("watchdog").arg(argument).command();
    shell.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
}

fn tell(change: char, group: u32) {
    let mut watchdog = GROUPS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(pipe) = watchdog.as_mut().and_then(|watchdog| watchdog.stdin.as_mut()) {
        let _ = pipe.write_all(format!("{change} {group}\n").as_bytes());
    }
}

/// Has a process group killed if we die before [`release`].
pub(super) fn guard(group: u32) {
    tell('+', group);
}

pub(super) fn release(group: u32) {
    tell('-', group);
}

/// A temporary folder that is removed even if we are killed.
pub(crate) struct Scratch {
    folder: TempDir,
    watchdog: Child,
}

impl Scratch {
    pub(crate) fn new_in(parent: &Path) -> io::Result<Self> {
        let folder = scratch_folder_in(&parent.canonicalize()?)?;
        Ok(Self { watchdog: start(REMOVE_FOLDER, folder.path().as_os_str())?, folder })
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = self.watchdog.kill().and_then(|()| self.watchdog.wait());
    }
}
