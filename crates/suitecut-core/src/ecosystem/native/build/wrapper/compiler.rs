//! The real compiler behind a shim.

use std::ffi::OsString;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use path_clean::PathClean;

use crate::ecosystem::native::build::steps::{self, STEPS, Step};
use crate::site::Invocation;
use crate::{Error, InFile, Result};

const PHASE: &str = "SUITECUT_BUILD_PHASE";
/// It names the team's ccache.
pub(crate) const CACHE: &str = "SUITECUT_COMPILER_CACHE";
/// Below a workspace's home, the folder of the shims.
pub(super) const SHIMS: &str = "bin";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    Configure,
    Build,
    /// A test compiles something. That is no step of the build.
    Test,
}

impl Phase {
    pub(crate) fn variable(self) -> (OsString, OsString) {
        (PHASE.into(), format!("{self:?}").into())
    }

    fn current() -> Self {
        let value = std::env::var_os(PHASE).unwrap_or_default();
        [Self::Configure, Self::Build].into_iter().find(|phase| phase.variable().1 == value).unwrap_or(Self::Test)
    }
}

pub(super) struct Compiler {
    pub(super) home: PathBuf,
    pub(super) program: PathBuf,
    /// What we add to each command.
    pub(super) flags: Vec<String>,
    pub(super) folder: PathBuf,
    pub(super) phase: Phase,
}

impl Compiler {
    /// Takes the shim's own arguments, and gives back those of the build.
    pub(super) fn from_shim(arguments: &[OsString]) -> Result<(Self, &[OsString])> {
        let [home, program, flags, arguments @ ..] = arguments else {
            return Err(Error::new("only suitecut's own build calls this command"));
        };
        let compiler = Self {
            home: home.into(),
            program: program.into(),
            flags: serde_json::from_slice(flags.as_encoded_bytes()).map_err(Error::wrap)?,
            folder: std::env::current_dir().in_file(".")?,
            phase: Phase::current(),
        };
        Ok((compiler, arguments))
    }

    pub(super) fn name(&self) -> String {
        self.program.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub(super) fn is_clang(&self) -> bool {
        let real = self.program.canonicalize().unwrap_or_default();
        self.name().contains("clang") || real.file_name().unwrap_or_default().to_string_lossy().contains("clang")
    }

    /// An absolute path without symbolic links, as far as it exists.
    pub(super) fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = self.folder.join(path);
        let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        path.canonicalize().ok().or_else(in_real_folder).unwrap_or_else(|| path.clean())
    }

    /// The compiler, for a step whose inputs we list ourselves.
    pub(super) fn command(&self) -> Command {
        let mut command = self.watched();
        if self.phase == Phase::Build {
            command.env("SUITECUT_UNWATCHED", "1");
        }
        command
    }

    /// The same, behind the team's ccache if it has one.
    pub(super) fn through_cache(&self) -> Command {
        let Some(cache) = std::env::var_os(CACHE).filter(|_| self.phase == Phase::Build) else { return self.command() };
        let mut command = Self {
            program: cache.into(),
            home: self.home.clone(),
            flags: Vec::new(),
            folder: self.folder.clone(),
            ..*self
        }
        .command();
        command.env_remove("CCACHE_DISABLE").arg(&self.program);
        command
    }

    /// A compiler that is itself a wrapper, as ccache is, must not find our shims again.
    pub(super) fn watched(&self) -> Command {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders = std::env::split_paths(&path).filter(|folder| !folder.starts_with(self.home.join(SHIMS)));
        Invocation::new(&self.program, ".").env("PATH", std::env::join_paths(folders).unwrap_or_default()).command()
    }

    pub(super) fn run(&self, command: &mut Command) -> Result<u8> {
        command.status().map(exit_code).in_file(&self.program)
    }

    /// Becomes the compiler, with the arguments as they are.
    pub(super) fn pass_on(&self, arguments: &[OsString]) -> Result<u8> {
        Err(self.watched().args(arguments).exec()).in_file(&self.program)
    }

    pub(super) fn note(&self, key: &str, step: &Step) -> Result<()> {
        if self.phase == Phase::Build { steps::save(&self.home.join(STEPS).join(key), step) } else { Ok(()) }
    }
}

/// A name for a step that is the same each time that the build runs it.
pub(super) fn key(of: &impl std::fmt::Debug) -> String {
    blake3::hash(format!("{of:?}").as_bytes()).to_hex()[..20].to_owned()
}

pub(super) fn exit_code(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}
