//! Small scripts with the names of the compilers, which lead to the wrapper.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use lazy_regex::{Lazy, lazy_regex};
use regex::Regex;

use super::compiler::{SHIMS, key};
use crate::site::write_whole;
use crate::text::text_of;
use crate::{Error, InFile, Result};

/// The first argument that makes suitecut the wrapper.
pub(crate) const ROLE: &str = "stand-in-for-compiler";

static COMPILER: Lazy<Regex> = lazy_regex!(r"^([a-z0-9_.]+-)*(cc|c89|c99|gcc|clang|c\+\+|g\+\+|clang\+\+)(-[0-9.]+)?$");

/// Whether a program's name or path is that of gcc or clang, for any target and version.
pub(crate) fn is_compiler(program: &str) -> bool {
    COMPILER.is_match(program.rsplit('/').next().unwrap_or(program))
}

pub(crate) struct Shims {
    home: PathBuf,
    /// As JSON.
    flags: String,
}

impl Shims {
    /// Writes a shim for each compiler on the PATH.
    pub(crate) fn install(home: &Path, flags: &[String]) -> Result<Self> {
        let shims = Self { home: home.into(), flags: serde_json::to_string(flags).map_err(Error::wrap)? };
        let mut names = HashSet::new();
        for folder in search_path().filter(|folder| folder.is_absolute() && !folder.starts_with(home)) {
            for file in fs::read_dir(&folder).into_iter().flatten().flatten() {
                let name = file.file_name();
                if is_compiler(&name.to_string_lossy()) && file.path().is_file() && names.insert(name.clone()) {
                    shims.write(&home.join(SHIMS).join(name), &file.path())?;
                }
            }
        }
        Ok(shims)
    }

    /// The variables under which a build finds the shims.
    pub(crate) fn environment(&self) -> Result<Vec<(OsString, OsString)>> {
        let path = std::env::join_paths([self.home.join(SHIMS)].into_iter().chain(search_path())).map_err(|_| {
            Error::new("a folder with a colon in its name cannot be on the PATH")
                .in_file(&self.home)
                .cure("Move the project to a path without a colon.")
        })?;
        // A compiler cache in front of the shims would answer for them.
        let mut variables = vec![("PATH".into(), path), ("CCACHE_DISABLE".into(), "1".into())];
        // In the mirror, git finds the user's repository.
        variables.push(("GIT_OPTIONAL_LOCKS".into(), "0".into()));
        for name in ["CC", "CXX"] {
            if let Ok(command) = std::env::var(name) {
                variables.push((name.into(), self.wrap(&command)?.into()));
            }
        }
        Ok(variables)
    }

    /// A command such as `ccache /opt/bin/gcc -m32`, with a shim for its compiler and without the cache.
    pub(crate) fn wrap(&self, command: &str) -> Result<String> {
        let mut words = Vec::new();
        for word in command.split(' ').filter(|word| !word.ends_with("ccache")) {
            words.push(if is_compiler(word) { self.shim_for(word)? } else { word.to_owned() });
        }
        Ok(words.join(" "))
    }

    /// What to call in the place of a compiler.
    pub(crate) fn shim_for(&self, compiler: &str) -> Result<String> {
        let path = Path::new(compiler);
        let Some(name) = path.file_name().filter(|_| path.is_absolute()) else { return Ok(compiler.into()) };
        // A bare name stays one word, whatever the project's path holds.
        if is_compiler(compiler) && which::which(name).is_ok_and(|found| found == path) {
            return Ok(name.to_string_lossy().into_owned());
        }
        let shim = self.home.join(SHIMS).join(key(&path)).join(name);
        self.write(&shim, path)?;
        Ok(shim.to_string_lossy().into_owned())
    }

    /// A script that takes the compiler as its first argument, for one that a build names by its path.
    pub(crate) fn launcher(&self) -> Result<PathBuf> {
        let launcher = self.home.join(SHIMS).join("launcher");
        let shims = quoted(self.home.join(SHIMS).as_os_str())?;
        let first = format!("case $1 in {shims}/*) exec \"$@\" ;; esac\ncompiler=$1\nshift\n");
        self.write_script(&launcher, &first, "\"$compiler\"")?;
        Ok(launcher)
    }

    fn write(&self, shim: &Path, compiler: &Path) -> Result<()> {
        self.write_script(shim, "", &quoted(compiler.as_os_str())?)
    }

    /// `first` are lines of shell to begin with, and `compiler` is a word for the shell.
    fn write_script(&self, path: &Path, first: &str, compiler: &str) -> Result<()> {
        let program = quoted(std::env::current_exe().in_file("suitecut")?.as_os_str())?;
        let home = quoted(self.home.as_os_str())?;
        let flags = quoted(self.flags.as_ref())?;
        let script = format!("#!/bin/sh\n{first}exec {program} {ROLE} {home} {compiler} {flags} \"$@\"\n");
        if text_of(path) == script { Ok(()) } else { write_whole(path, script.as_bytes(), 0o755) }
    }
}

fn quoted(word: &OsStr) -> Result<String> {
    let text = word.to_str().ok_or_else(|| {
        Error::new("this path is not UTF-8").in_file(word).cure("Move the project, or rename that folder.")
    })?;
    Ok(shlex::try_quote(text).map_err(Error::wrap)?.into_owned())
}

fn search_path() -> impl Iterator<Item = PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect::<Vec<_>>().into_iter()
}
