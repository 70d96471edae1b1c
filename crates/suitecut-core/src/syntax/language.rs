//! All that selection needs to know of a language.

use super::grammar::Grammar;
use crate::source::kinds::extension;

/// Paths are relative to the project's root. The defaults suit a language without that feature.
pub(crate) trait Language: Sync {
    fn name(&self) -> &'static str;

    fn owns(&self, path: &str) -> bool {
        self.extensions().contains(&extension(path))
    }

    /// Of its files, without the dot.
    fn extensions(&self) -> &'static [&'static str];

    /// How to read a file with this text.
    fn grammar(&self, text: &[u8]) -> Box<dyn Grammar>;

    /// The languages of one family see each other's names.
    fn family(&self) -> &'static str {
        self.name()
    }

    /// The language that a file is really in, where several share its extension and its text tells them apart.
    fn dialect(&self, _path: &str, _versions: &[&[u8]]) -> Option<&'static dyn Language> {
        None
    }

    /// Whether a test can start one of its files as a program.
    fn is_script(&self) -> bool {
        false
    }

    /// Whether a file runs once, when it is first imported: the heads of its functions too, and perhaps from cached
    /// bytecode.
    fn runs_at_import(&self) -> bool {
        false
    }

    /// Whether a build may leave any of its files without coverage.
    fn has_optional_coverage(&self) -> bool {
        false
    }

    /// Whether parsing this text tells which statement a measured line belongs to.
    fn has_plain_lines(&self, _text: &[u8]) -> bool {
        true
    }

    /// Whether a file belongs to an installed package, and not to the project.
    fn is_installed(&self, _path: &str) -> bool {
        false
    }

    /// Whether a file is compiled only as a part of others.
    fn is_header(&self, _path: &str) -> bool {
        false
    }

    /// Whether its coverage tools give a count to each blank line or comment inside a region of code.
    fn counts_blank_lines(&self) -> bool {
        false
    }

    /// Whether the name of a file decides if and how it is compiled or imported.
    fn is_built_by_name(&self) -> bool {
        false
    }

    /// Whether the coverage tool leaves this file out. The tests that hold its code count as opening it.
    fn is_never_measured(&self, _path: &str) -> bool {
        false
    }

    /// How the paths start that the compiler embeds for this file.
    fn embedded(&self, _path: &str, _text: &[u8]) -> Vec<String> {
        Vec::new()
    }

    /// Whether the language's own tools read this file because of its name.
    fn is_manifest(&self, _path: &str) -> bool {
        false
    }

    /// Whether a file lies in a module of its own, which is built with the project but not measured.
    fn is_in_other_module(&self, _path: &str, _exists: &dyn Fn(&str) -> bool) -> bool {
        false
    }

    /// How the comments start that give the lines after them other numbers.
    fn line_directives(&self) -> &'static [&'static str] {
        &[]
    }
}
