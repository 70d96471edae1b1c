//! What a test can take from the project's code without running a line that spells it.
//!
//! A store holds each as a point of [`Kind::Asked`], with a name that says which it is.

use super::scope::{Note, Scope};
use crate::coverage::Recording;
use crate::model::Kind;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Read<'n> {
    /// A module, by its name.
    Module,
    /// One of a module's variables.
    Variable(&'n str),
    /// All of them at once.
    Variables,
    /// The parameters of a module's function or method.
    Signature(&'n str),
    /// A method ran for this class, or for one derived from it. The point has no file.
    Class(&'n str),
}

impl Read<'_> {
    pub(crate) fn name(self) -> String {
        match self {
            Self::Module => ".".into(),
            Self::Variable(name) => format!(".{name}"),
            Self::Variables => ".*".into(),
            Self::Signature(name) => format!("({name}"),
            Self::Class(name) => format!(":{name}"),
        }
    }
}

pub(super) fn record(scope: &Scope, recording: &mut Recording<'_>) {
    let in_files = |note| scope.texts(note).filter_map(|text| text.split_once(' '));
    let variables = in_files(Note::Read).map(|(name, path)| match name {
        "" => (Read::Module, path),
        "*" => (Read::Variables, path),
        _ => (Read::Variable(name), path),
    });
    let signatures = in_files(Note::Signature).map(|(name, path)| (Read::Signature(name), path));
    for (read, path) in variables.chain(signatures).filter(|(_, path)| !path.is_empty()) {
        if let Some(file) = recording.readers().file(path, None) {
            let id = recording.recorder.intern(Kind::Asked, Some(file), 0, &read.name());
            recording.recorder.hit(Kind::Asked, id, 1);
        }
    }
    scope.texts(Note::Class).for_each(|name| recording.recorder.named(Kind::Asked, &Read::Class(name).name()));
}
