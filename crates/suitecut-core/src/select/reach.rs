//! Which lines a test must have run to get to a place in a function.
//!
//! Coverage does not know every line: a declaration, a `break` or a macro that expands to nothing may have no code.
//! So each answer rests on a *witness*, a statement whose first lines the store knows. It is the statement at the
//! place, or else one that control passes on its way there, or else the whole function.

use std::ops::RangeInclusive;

use super::sources::{Lines, Sources};
use crate::model::FileId;
use crate::syntax::edits::Edit;
use crate::syntax::{Outline, Role, UnitId};

/// Each edit may have the rest of its function for a witness. A function with more than these is selected whole.
pub(crate) const MOST_NARROWED_EDITS: usize = 200;

pub(crate) type Spans = Vec<RangeInclusive<u32>>;

#[derive(Clone, Copy)]
pub(crate) struct Reach<'a> {
    pub(crate) outline: &'a Outline,
    pub(crate) lines: &'a Lines,
}

impl<'a> Reach<'a> {
    pub(crate) fn new(sources: &'a Sources, file: FileId, outline: &'a Outline) -> Self {
        Self { outline, lines: sources.lines(file) }
    }

    /// The lines that lead to an edit inside a function. `new` is the outline after it.
    pub(crate) fn edit(self, edit: Edit, new: &Outline) -> Spans {
        match edit {
            Edit::Changed { old, .. } | Edit::Deleted(old) => self.unit(old),
            Edit::Inserted { parent, index, new: unit } => self.insertion(parent, index, new[unit].role()),
        }
    }

    /// The lines that lead to a unit that was changed or deleted.
    pub(crate) fn unit(self, unit: UnitId) -> Spans {
        let outline = self.outline;
        let parent = self.outline[unit].parent;
        let mut spans = match outline[unit].role() {
            Role::Function => return vec![self.body(unit)],
            Role::Label | Role::Hoisted => return self.function(unit),
            _ if self.is_witness(unit) => Vec::new(),
            Role::Case => self.unit(parent),
            _ if outline[parent].is_list() => {
                self.position(parent, outline[parent].children.partition_point(|&it| it < unit))
            }
            _ => self.unit(parent),
        };
        spans.push(outline[unit].lines.clone());
        if outline[unit].role() == Role::Declaration {
            spans.push(self.rest_of_block(parent, *outline[unit].lines.start()));
        }
        spans
    }

    /// The lines that lead to a new unit with this role, before the child number `index` of `parent`.
    pub(crate) fn insertion(self, parent: UnitId, index: usize, role: Role) -> Spans {
        let mut spans = match role {
            Role::Label | Role::Hoisted => return self.function(parent),
            Role::Case => return self.unit(parent),
            _ => self.position(parent, index),
        };
        if role == Role::Declaration {
            let next = self.outline[parent].children.get(index).map(|&next| *self.outline[next].lines.start());
            spans.push(self.rest_of_block(parent, next.unwrap_or(*self.outline[parent].lines.end() + 1)));
        }
        spans
    }

    /// The lines that run when a function is called. Its head may run at import instead.
    pub(crate) fn body(self, function: UnitId) -> RangeInclusive<u32> {
        let unit = &self.outline[function];
        match unit.children.first() {
            Some(&block) if self.outline.language.runs_at_import => self.outline[block].lines.clone(),
            _ => unit.lines.clone(),
        }
    }

    /// Whether a test that calls the function leaves a trace of that.
    pub(crate) fn is_visible(self, function: UnitId) -> bool {
        !self.lines.within(self.body(function)).is_empty()
    }

    fn function(self, inside: UnitId) -> Spans {
        self.outline.function_around(inside).map(|function| self.body(function)).into_iter().collect()
    }

    fn position(self, parent: UnitId, index: usize) -> Spans {
        let (before, after) = self.outline[parent].children.split_at(index);
        if let Some(next) = self.opening_witness(after) {
            return vec![self.outline[next].lines.clone()];
        }
        let mut spans = Vec::new();
        for &earlier in before.iter().rev() {
            spans.push(self.outline[earlier].lines.clone());
            if self.outline[earlier].role() == Role::Label {
                return self.function(parent);
            } else if self.is_witness(earlier) {
                return spans;
            }
        }
        self.unit(parent)
    }

    /// The witness that runs whenever control enters these statements.
    fn opening_witness(self, statements: &[UnitId]) -> Option<UnitId> {
        let has_no_code = |unit: UnitId| {
            let is_passive = matches!(self.outline[unit].role(), Role::Declaration | Role::Docstring | Role::Hoisted);
            is_passive && self.outline[unit].children.is_empty() && !self.is_witness(unit)
        };
        statements.iter().copied().find(|&unit| !has_no_code(unit)).filter(|&unit| self.is_witness(unit))
    }

    fn is_witness(self, id: UnitId) -> bool {
        let unit = &self.outline[id];
        let is_known = || !self.lines.within(*unit.lines.start()..=unit.head_end).is_empty();
        match unit.role() {
            Role::Statement => is_known(),
            // An interpreter lists these as statements, though they never run.
            Role::Declaration => !self.outline.language.runs_at_import && unit.children.is_empty() && is_known(),
            Role::Block => self.opening_witness(&unit.children).is_some(),
            _ => false,
        }
    }

    /// A declaration also matters to a test that jumps past it.
    fn rest_of_block(self, parent: UnitId, from: u32) -> RangeInclusive<u32> {
        let mut around = self.outline.outward(parent);
        let block = around.find(|&unit| self.outline[unit].role() == Role::Block).unwrap_or(parent);
        // The closing brace of a function runs on every way out of it.
        let last = self.outline[block].children.last().map_or(0, |&last| *self.outline[last].lines.end());
        from..=last
    }
}
