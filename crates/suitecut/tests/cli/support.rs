//! A scratch project, and the real binary run inside it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_suitecut");

pub(crate) fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A path under `tests/fixtures`.
pub(crate) fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(path)
}

/// The strings of a JSON array.
pub(crate) fn names(array: &Value) -> Vec<&str> {
    array
        .as_array()
        .unwrap_or_else(|| panic!("not an array: {array}"))
        .iter()
        .map(|name| name.as_str().unwrap())
        .collect()
}

/// A temporary folder to work in.
pub(crate) struct Sandbox(tempfile::TempDir);

pub(crate) struct Run {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Run {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub(crate) fn expect_code(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\nstdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    pub(crate) fn json(&self) -> Value {
        let json: Value = serde_json::from_str(&self.stdout).unwrap();
        assert_eq!(json["schema"], 1);
        json
    }
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With a copy of a folder of `tests/fixtures`.
    pub(crate) fn with_fixture(folder: &str) -> Self {
        let sandbox = Self::new();
        Run::of(Command::new("cp").arg("-R").arg(fixture(folder).join(".")).arg(sandbox.root())).expect_code(0);
        sandbox
    }

    pub(crate) fn root(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.root().join(path)
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
        self
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Runs a shell script, which must succeed, and returns its stdout.
    #[track_caller]
    pub(crate) fn shell(&self, script: &str) -> String {
        Run::of(Command::new("sh").args(["-ec", script]).current_dir(self.root())).expect_code(0).stdout
    }

    pub(crate) fn succeeds(&self, script: &str) -> bool {
        Run::of(Command::new("sh").args(["-ec", script]).current_dir(self.root())).code == Some(0)
    }

    /// `suitecut` with these arguments, split as a shell would.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.args(shlex::split(arguments).unwrap()).current_dir(self.root());
        command
    }

    pub(crate) fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// The stdout of a run that must succeed.
    #[track_caller]
    pub(crate) fn ok(&self, arguments: &str) -> String {
        self.run(arguments).expect_code(0).stdout
    }

    /// The result of a run with `--json` that must succeed.
    #[track_caller]
    pub(crate) fn json(&self, arguments: &str) -> Value {
        Run::of(self.command(arguments).arg("--json")).expect_code(0).json()
    }

    /// Asserts that a run ends with exit code 2 and a message that has all these parts.
    #[track_caller]
    pub(crate) fn refuses(&self, arguments: &str, parts: &[&str]) {
        assert_has(&self.run(arguments).expect_code(2).stderr, parts);
    }
}

#[track_caller]
pub(crate) fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
