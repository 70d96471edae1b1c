//! How tests and their files are recognised.

use crate::source::kinds::file_name;
use crate::syntax::{Linking, Outline, Role, Spread, UnitId};

/// Whether a runner may list other tests because of this definition. Listing can take a build.
pub(super) fn may_define_tests(outline: &Outline, unit: UnitId) -> bool {
    let registers = |it: UnitId| outline[it].traits.spread == Spread::Everything || is_test(outline, it);
    outline.language.linking() == Linking::Imports || outline.definitions(unit).any(registers)
}

/// Whether a function is known to a runner by its name, an attribute or a macro.
pub(super) fn is_test(outline: &Outline, unit: UnitId) -> bool {
    let is_marked =
        outline.texts(unit).any(|text| text.ends_with(b"test")) || outline[unit].traits.spread > Spread::Names;
    outline[unit].role() == Role::Function && (is_marked || has_test_name(outline, unit))
}

pub(super) fn is_test_file(path: &str) -> bool {
    file_name(path).starts_with("test") || path.ends_with("_test.py")
}

pub(super) fn has_test_name(outline: &Outline, unit: UnitId) -> bool {
    outline[unit]
        .traits
        .names
        .iter()
        .any(|name| ["test", "Test", "Example", "Fuzz"].iter().any(|it| name.starts_with(it)))
}
