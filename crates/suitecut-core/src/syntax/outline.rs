//! A parsed file.

use std::ops::{Index, Range};

use super::language::Language;
use super::unit::{ROOT, Role, Spread, Token, Unit, UnitId};

pub(crate) struct Outline {
    pub(crate) language: &'static Language,
    pub(super) text: Vec<u8>,
    pub(super) units: Vec<Unit>,
    /// How many places did not parse.
    pub(crate) flaws: usize,
    /// A directive gives its lines other numbers in the coverage.
    pub(crate) is_renumbered: bool,
}

impl Outline {
    pub(crate) fn text(&self, token: &Token) -> &[u8] {
        &self.text[token.bytes.clone()]
    }

    /// The text that the tokens lie in.
    pub(crate) fn whole_text(&self) -> &[u8] {
        &self.text
    }

    /// A unit and all that is inside it.
    pub(crate) fn within(&self, unit: UnitId) -> Range<UnitId> {
        unit..self[unit].end
    }

    /// A unit and the definitions inside it, without what is inside a function.
    pub(crate) fn definitions(&self, unit: UnitId) -> impl Iterator<Item = UnitId> + use<'_> {
        let next = |&it: &UnitId| Some(if self[it].role() == Role::Function { self[it].end } else { it + 1 });
        std::iter::successors(Some(unit), move |it| next(it).filter(|&next| next < self[unit].end))
    }

    pub(crate) fn functions(&self) -> impl Iterator<Item = UnitId> + use<'_> {
        self.definitions(ROOT).filter(|&unit| self[unit].role() == Role::Function)
    }

    /// The units around this one, innermost first.
    pub(crate) fn around(&self, unit: UnitId) -> impl Iterator<Item = UnitId> {
        self.outward(unit).skip(1)
    }

    /// This unit, and then the units around it.
    pub(crate) fn outward(&self, unit: UnitId) -> impl Iterator<Item = UnitId> {
        std::iter::successors(Some(unit), |&unit| (unit != ROOT).then(|| self[unit].parent))
    }

    /// The function that a unit is inside of. Nested functions count as statements.
    pub(crate) fn function_around(&self, unit: UnitId) -> Option<UnitId> {
        self.around(unit).find(|&outer| self[outer].role() == Role::Function)
    }

    /// The texts of a unit's own tokens.
    pub(crate) fn texts(&self, unit: UnitId) -> impl Iterator<Item = &[u8]> {
        self[unit].tokens.iter().map(|token| self.text(token))
    }

    /// Whether a function is known to a runner by its name, an attribute or a macro.
    pub(crate) fn is_test(&self, unit: UnitId) -> bool {
        let traits = &self[unit].traits;
        let is_marked = self.texts(unit).any(|text| text.ends_with(b"test")) || traits.spread > Spread::Names;
        let is_named = |name: &String| ["test", "Test", "Example", "Fuzz"].iter().any(|it| name.starts_with(it));
        traits.role == Role::Function && (is_marked || traits.names.iter().any(is_named))
    }

    pub(crate) fn has_token(&self, unit: UnitId, text: &str) -> bool {
        self.texts(unit).any(|token| token == text.as_bytes())
    }
}

impl Index<UnitId> for Outline {
    type Output = Unit;

    fn index(&self, unit: UnitId) -> &Unit {
        &self.units[unit]
    }
}
