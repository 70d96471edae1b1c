//! The languages that are parsed.

use super::language::{Language, Linking};
use super::{c, go, javascript, python, rust};
use crate::source::kinds::extension;

const LANGUAGES: &[&dyn Language] = &[&c::C, &c::Cpp, &go::Go, &javascript::JavaScript, &python::Python, &rust::Rust];

pub(crate) fn language_of(path: &str) -> Option<&'static dyn Language> {
    LANGUAGES.iter().copied().find(|language| language.extensions().contains(&extension(path)))
}

pub(crate) fn language_named(name: &str) -> Option<&'static dyn Language> {
    LANGUAGES.iter().copied().find(|language| language.name() == name)
}

/// Also tells apart the languages that share an extension, by any version of the file.
pub(crate) fn language_of_text(path: &str, versions: &[&[u8]]) -> Option<&'static dyn Language> {
    let language = language_of(path)?;
    Some(language.dialect(path, versions).unwrap_or(language))
}

pub(crate) fn linking_of(path: &str) -> Option<Linking> {
    language_of(path).map(Language::linking)
}

pub(crate) fn is_header(path: &str) -> bool {
    language_of(path).is_some_and(|language| language.is_header(path))
}

/// Whether the tools of any language read this file because of its name.
pub(crate) fn is_manifest(path: &str) -> bool {
    LANGUAGES.iter().any(|language| language.is_manifest(path))
}
