//! All that selection needs to know of a language.

use super::grammar::Grammar;
use crate::source::kinds::extension;

/// The facts about one programming language. All paths are relative to the project's root.
pub(crate) struct Language {
    pub(crate) name: &'static str,
    /// The extensions of its source files, without the dot.
    pub(crate) extensions: &'static [&'static str],
    /// Gives the grammar for a file with this text.
    pub(crate) grammar: fn(text: &[u8]) -> Box<dyn Grammar>,
    /// Languages of one family, such as C and C++, are built together.
    pub(crate) family: &'static str,
    /// For an extension that languages share, gives the other language if the file's text shows that it is in that one.
    pub(crate) dialect: fn(path: &str, versions: &[&[u8]]) -> Option<&'static Language>,
    /// Whether a test can start one of its files as a program.
    pub(crate) is_script: bool,
    /// Whether a file runs once, when it is first imported: the heads of its functions too, and perhaps from cached
    /// bytecode.
    pub(crate) runs_at_import: bool,
    /// Whether a build may leave any of its files without coverage.
    pub(crate) has_optional_coverage: bool,
    /// Whether its coverage tools give a count to each blank line or comment inside a region of code.
    pub(crate) counts_blank_lines: bool,
    /// Whether the name of a file decides if and how it is compiled or imported.
    pub(crate) is_built_by_name: bool,
    /// Whether its programs read environment variables without the C library, and so unseen.
    pub(crate) hides_variables: bool,
    /// The prefixes of the comments that renumber the lines after them, such as Go's `//line`.
    pub(crate) line_directives: &'static [&'static str],
    /// Whether parsing this text tells which statement a measured line belongs to.
    pub(crate) has_plain_lines: fn(text: &[u8]) -> bool,
    /// Whether a file belongs to an installed package, and not to the project.
    pub(crate) is_installed: fn(path: &str) -> bool,
    /// Whether a file is compiled only as a part of others.
    pub(crate) is_header: fn(path: &str) -> bool,
    /// Whether the coverage tool leaves this file out. The tests that hold its code count as opening it.
    pub(crate) is_never_measured: fn(path: &str) -> bool,
    /// Whether the language's own tools read this file because of its name.
    pub(crate) is_manifest: fn(path: &str) -> bool,
    /// Gives the path prefixes of the files that the compiler embeds for this source.
    pub(crate) embedded: fn(path: &str, text: &[u8]) -> Vec<String>,
}

impl Language {
    /// A language with none of the optional features.
    pub(crate) const fn new(
        name: &'static str,
        extensions: &'static [&'static str],
        grammar: fn(&[u8]) -> Box<dyn Grammar>,
    ) -> Self {
        Self {
            name,
            extensions,
            grammar,
            family: name,
            dialect: |_, _| None,
            is_script: false,
            runs_at_import: false,
            has_optional_coverage: false,
            counts_blank_lines: false,
            is_built_by_name: false,
            hides_variables: false,
            line_directives: &[],
            has_plain_lines: |_| true,
            is_installed: |_| false,
            is_header: |_| false,
            is_never_measured: |_| false,
            is_manifest: |_| false,
            embedded: |_, _| Vec::new(),
        }
    }

    pub(crate) fn owns(&self, path: &str) -> bool {
        self.extensions.contains(&extension(path))
    }
}
