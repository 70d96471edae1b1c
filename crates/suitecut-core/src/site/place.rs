//! A place where the project's code runs.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use path_clean::PathClean;

use super::process::Invocation;

#[derive(Debug, Clone, Default)]
pub struct Site {
    /// The top of the user's own tree, or of a copy.
    pub root: PathBuf,
    /// What every program that is started here gets besides our own environment. A later entry wins.
    pub env: Vec<(OsString, OsString)>,
}

impl Site {
    pub(crate) fn at(root: &Path) -> Self {
        Self { root: root.into(), env: Vec::new() }
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.push((name.into(), value.into()));
    }

    /// Puts words before those that a variable has.
    pub(crate) fn prepend(&mut self, name: &str, words: &str) {
        self.set(name, format!("{words} {}", std::env::var(name).unwrap_or_default()));
    }

    /// A program, to be started in a folder of this site.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>, folder: impl AsRef<Path>) -> Invocation {
        Invocation { env: self.env.clone(), ..Invocation::new(program, self.root.join(folder).clean()) }
    }

    /// The words of a config's `command`. A program with a slash in its name lies below the root.
    pub(crate) fn command_of(&self, words: &[String], folder: &Path) -> Option<Invocation> {
        let (program, args) = words.split_first()?;
        let program = if program.contains('/') { self.root.join(program) } else { program.into() };
        Some(self.command(program, folder).args(args))
    }
}

/// The text with each mention of the project's root turned into one of the copy.
pub(crate) fn moved(text: &str, root: &Path, copy: &Path) -> String {
    let pattern = regex::Regex::new(&format!(
        r"(?m)(^|[^\w./-]|-[A-Z]|file://){}($|[^\w.-])",
        regex::escape(&root.to_string_lossy())
    ));
    let put = |parts: &regex::Captures<'_>| format!("{}{}{}", &parts[1], copy.display(), &parts[2]);
    let pattern = pattern.expect("an escaped text is a valid pattern");
    // In `ROOT:ROOT/bin`, the first match takes the colon that the second needs. A copy inside the root must move only once.
    let once = pattern.replace_all(text, put);
    if copy.starts_with(root) { once.into_owned() } else { pattern.replace_all(&once, put).into_owned() }
}
