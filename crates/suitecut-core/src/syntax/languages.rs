//! Finds the language of a file.

use super::language::Language;

/// All the languages that are parsed.
pub struct Languages(pub(crate) Vec<&'static Language>);

impl Languages {
    pub(crate) fn of(&self, path: &str) -> Option<&'static Language> {
        self.0.iter().copied().find(|language| language.owns(path))
    }

    /// Also tells apart the languages that share an extension, by any version of the file.
    pub(crate) fn of_text(&self, path: &str, versions: &[&[u8]]) -> Option<&'static Language> {
        let language = self.of(path)?;
        Some((language.dialect)(path, versions).unwrap_or(language))
    }

    /// Whether a file is one of the project's sources, or is read by a language's tools because of its name.
    pub(crate) fn is_code(&self, path: &str) -> bool {
        self.0.iter().any(|it| it.owns(path) || (it.is_manifest)(path))
            && !self.0.iter().any(|it| (it.is_installed)(path))
    }
}
