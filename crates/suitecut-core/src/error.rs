//! The one error type: what went wrong, where, and what to do next.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The classes of error that a caller needs to tell apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input, the options or the machine's set-up cannot be used.
    Input,
    /// Part of the data is missing, such as a shard.
    Incomplete,
    /// The caller asked for the work to stop.
    Interrupted,
}

/// An error with its file, line and cure, where those are known. Its text is complete without its source.
#[derive(Debug, Clone)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone)]
struct Details {
    kind: ErrorKind,
    cause: String,
    path: Option<PathBuf>,
    line: Option<u64>,
    cure: Option<String>,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The file at fault, if there is one.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// The line of that file, counted from 1.
    pub fn line(&self) -> Option<u64> {
        self.0.line
    }
}

#[doc(hidden)]
impl Error {
    pub fn new(cause: impl fmt::Display) -> Self {
        Self::of_kind(ErrorKind::Input, cause.to_string())
    }

    /// Another library's error, in its own words.
    pub fn wrap(source: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self::new(&source).caused_by(source)
    }

    /// Keeps the error that led to this one, for [`std::error::Error::source`]. It is not printed.
    pub fn caused_by(mut self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.source = Some(Arc::new(source));
        self
    }

    pub(crate) fn incomplete(cause: impl fmt::Display) -> Self {
        Self::of_kind(ErrorKind::Incomplete, cause.to_string())
    }

    pub fn interrupted() -> Self {
        Self::of_kind(ErrorKind::Interrupted, "interrupted".into())
    }

    fn of_kind(kind: ErrorKind, cause: String) -> Self {
        Self(Box::new(Details { kind, cause, path: None, line: None, cure: None, source: None }))
    }

    /// Names the file, unless a caller nearer to the cause has done so.
    pub fn in_file(mut self, path: impl AsRef<Path>) -> Self {
        self.0.path.get_or_insert_with(|| path.as_ref().to_owned());
        self
    }

    /// Names another file, where the one at fault was a temporary stand-in for it.
    pub(crate) fn moved_to(mut self, path: impl AsRef<Path>) -> Self {
        self.0.path = Some(path.as_ref().to_owned());
        self
    }

    /// Names the line, unless a caller nearer to the cause has done so.
    pub(crate) fn at_line(mut self, line: u64) -> Self {
        self.0.line.get_or_insert(line);
        self
    }

    /// Names the suite, if it has a name.
    pub(crate) fn in_suite(mut self, suite: &str) -> Self {
        if !suite.is_empty() {
            self.0.cause = format!("in the suite `{suite}`: {}", self.0.cause);
        }
        self
    }

    /// Says what to do next, as a full sentence, unless a caller nearer to the cause has done so.
    pub fn cure(mut self, cure: impl fmt::Display) -> Self {
        self.0.cure.get_or_insert_with(|| cure.to_string());
        self
    }

    /// Passes an interrupt on, for a caller that can do without what failed.
    pub(crate) fn unless_interrupted(self) -> Result<Self> {
        if self.kind() == ErrorKind::Interrupted { Err(self) } else { Ok(self) }
    }

    /// The bare cause, without file, line or cure.
    pub fn cause(&self) -> &str {
        &self.0.cause
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.0.path, self.0.line) {
            (Some(path), Some(line)) => write!(f, "{}:{line}: ", path.display())?,
            (Some(path), None) => write!(f, "{}: ", path.display())?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        f.write_str(&self.0.cause)?;
        self.0.cure.iter().try_for_each(|cure| write!(f, "\n{cure}"))
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        use std::io::ErrorKind::{NotFound, PermissionDenied, StorageFull};
        let worded = match error.kind() {
            NotFound => Self::new("no such file or folder").cure("Check the path."),
            PermissionDenied => Self::new("permission denied").cure("Check its owner and its mode."),
            StorageFull => Self::new("the disk is full").cure("Free some space and run the command again."),
            _ => Self::new(&error),
        };
        worded.caused_by(error)
    }
}

/// Puts the path into the error of a result: `fs::read(path).in_file(path)?`.
#[doc(hidden)]
pub trait InFile<T> {
    fn in_file(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Into<Error>> InFile<T> for std::result::Result<T, E> {
    fn in_file(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|error| error.into().in_file(path))
    }
}

#[cfg(test)]
mod tests {
    use std::error::Error as _;
    use std::io;

    use super::*;

    #[test]
    fn a_reworded_error_keeps_its_source() {
        let error = std::fs::read("/no/such/file").in_file("a.info").unwrap_err();
        assert_eq!(error.to_string(), "a.info: no such file or folder\nCheck the path.");
        assert_eq!(error.source().unwrap().downcast_ref::<io::Error>().unwrap().kind(), io::ErrorKind::NotFound);
    }
}
