//! The languages that can be mutated.

mod c;
mod go;
mod javascript;
mod language;
pub(super) mod nodes;
mod python;
mod rust;

pub(super) use language::{Arm, Form, Language, Role};

const LANGUAGES: &[&dyn Language] = &[
    &c::C,
    &c::CPP,
    &python::Python,
    &rust::Rust,
    &go::Go,
    &javascript::JAVASCRIPT,
    &javascript::TYPESCRIPT,
    &javascript::TSX,
];

pub(super) fn of(path: &str) -> Option<&'static dyn Language> {
    let (_, extension) = path.rsplit_once('.')?;
    LANGUAGES.iter().copied().find(|language| language.extensions().contains(&extension))
}
