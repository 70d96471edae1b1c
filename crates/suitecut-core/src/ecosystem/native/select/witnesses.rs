//! The lines that a test must have run to get to an edited statement of C or C++.
//!
//! [`Reach`] takes a measured line as proof that whoever passes its statement leaves a trace there. That fails for a
//! statement that has code in only some of the ways that its file is compiled, and for a line whose code belongs to
//! another path, as under a label or in a lambda. Such lines are hidden from it.

use std::collections::HashSet;

use super::edited::EditedFile;
use super::includes::Macros;
use crate::select::{Lines, Reach, Spans};
use crate::syntax::edits::Edit;
use crate::syntax::{Outline, ROOT, Role, UnitId, words};

pub(super) struct Witnesses<'a> {
    edited: &'a EditedFile,
    macros: &'a Macros,
    reliable: Lines,
}

impl<'a> Witnesses<'a> {
    pub(super) fn new(edited: &'a EditedFile, lines: &Lines, macros: &'a Macros) -> Self {
        let outline = &edited.old;
        let mut hidden = HashSet::new();
        let functions: HashSet<UnitId> = edited.edits.iter().filter_map(|&edit| edited.function(edit)).collect();
        for function in functions {
            let is_template = is_in_template(outline, function);
            for id in outline.within(function).skip(1) {
                let unit = &outline[id];
                let first = *unit.lines.start();
                if has_other_path(outline, id) {
                    hidden.insert(first);
                    hidden.extend((first..=unit.head_end).filter(|_| unit.children.is_empty()));
                } else if may_vanish(outline, id, macros, is_template) {
                    hidden.extend(first..=unit.head_end);
                }
            }
        }
        Self { edited, macros, reliable: lines.without(&hidden) }
    }

    pub(super) fn spans(&self, edit: Edit, function: UnitId) -> Spans {
        let outline = &self.edited.old;
        let reach = Reach { outline, lines: &self.reliable };
        let parent = edit.parent(outline);
        if self.edited.versions(edit).any(|(outline, unit)| holds_entrance(outline, unit)) {
            return vec![reach.body(function)];
        }
        let mut spans = match edit {
            Edit::Inserted { index, new, .. } => self.position(reach, parent, index, self.edited.new[new].role()),
            Edit::Changed { old, .. } | Edit::Deleted(old) if self.is_macro_in_list(old) => {
                let index = outline[parent].children.partition_point(|&child| child < old);
                self.position(reach, parent, index, Role::Declaration)
            }
            Edit::Changed { old, .. } | Edit::Deleted(old) => reach.unit(old),
        };
        // Of a macro's statements, an `if` or a loop without braces governs only the first.
        let several = self.macros.statement_words();
        let has_several = |(outline, unit): (&Outline, UnitId)| {
            outline.within(unit).flat_map(|it| outline.texts(it)).flat_map(words).any(|word| several.contains(word))
        };
        if self.edited.versions(edit).any(has_several) {
            spans.extend(
                outline
                    .outward(parent)
                    .take_while(|&it| !outline[it].is_list())
                    .last()
                    .map(|it| reach.unit(it))
                    .into_iter()
                    .flatten(),
            );
        }
        // A statement that becomes a declaration holds for the rest of its block.
        if let Edit::Changed { old, new } = edit
            && self.edited.new[new].role() == Role::Declaration
        {
            spans.push(*outline[old].lines.start()..=last_line_inside(outline, parent));
        }
        // A macro among the arms of a `switch` may be an arm itself.
        if self.edited.versions(edit).any(|(outline, unit)| starts_with_macro(outline, unit, self.macros))
            && let Some(switch) = switch_of_arms(outline, parent)
        {
            spans.extend(reach.unit(switch));
        }
        spans
    }

    /// Whoever passes a macro either leaves a trace in it or goes on to the next statement.
    fn position(&self, reach: Reach, parent: UnitId, index: usize, role: Role) -> Spans {
        let outline = &self.edited.old;
        let macros = outline[parent].children[index..].iter().take_while(|&&unit| self.is_macro_in_list(unit));
        let mut spans: Spans = macros.map(|&unit| outline[unit].lines.clone()).collect();
        spans.extend(reach.insertion(parent, index + spans.len(), role));
        spans
    }

    fn is_macro_in_list(&self, unit: UnitId) -> bool {
        let outline = &self.edited.old;
        outline[outline[unit].parent].is_list()
            && outline[unit].role() == Role::Statement
            && outline[unit].children.is_empty()
            && starts_with_macro(outline, unit, self.macros)
    }
}

fn last_line_inside(outline: &Outline, list: UnitId) -> u32 {
    let block = if outline[list].role() == Role::Case { outline[list].parent } else { list };
    outline[block].children.last().map_or(0, |&last| *outline[last].lines.end())
}

fn starts_with_macro(outline: &Outline, unit: UnitId, macros: &Macros) -> bool {
    outline.texts(unit).next().and_then(|text| words(text).next()).is_some_and(|word| macros.may_be_macro(word))
}

fn starts_with(outline: &Outline, unit: UnitId, keyword: &str) -> bool {
    outline.texts(unit).next() == Some(keyword.as_bytes())
}

/// The `switch` whose arms, or one of whose arms, is this list.
fn switch_of_arms(outline: &Outline, list: UnitId) -> Option<UnitId> {
    let block = if outline[list].role() == Role::Case { outline[list].parent } else { list };
    Some(outline[block].parent).filter(|&statement| starts_with(outline, statement, "switch"))
}

/// Whether control can enter the middle of a statement from outside it.
fn holds_entrance(outline: &Outline, unit: UnitId) -> bool {
    let has_own_switch =
        |arm: UnitId| outline.around(arm).take_while(|&it| it >= unit).any(|it| starts_with(outline, it, "switch"));
    outline.within(unit).any(|inner| match outline[inner].role() {
        Role::Case if inner == unit => has_other_path(outline, unit),
        Role::Label => !outline.texts(inner).any(|text| text.starts_with(b"#")),
        Role::Case => !has_own_switch(inner),
        _ => false,
    })
}

/// Whether its first lines may count code that runs without control passing the statements there.
fn has_other_path(outline: &Outline, unit: UnitId) -> bool {
    let parent = outline[unit].parent;
    match outline[unit].role() {
        Role::Label => true,
        Role::Case => !starts_with(outline, outline[parent].parent, "switch"),
        // A lambda or a local class.
        Role::Declaration | Role::Statement if outline.language.name == "C++" => {
            let texts: Vec<&[u8]> = outline.texts(unit).collect();
            let begins_body = texts.iter().position(|&text| text == b"{");
            begins_body.is_some_and(|body| texts[body..].windows(2).any(|pair| pair == [b";", b"}"]))
        }
        _ => false,
    }
}

/// Whether a statement may have code in one compile or instance, and none in another.
fn may_vanish(outline: &Outline, unit: UnitId, macros: &Macros, is_template: bool) -> bool {
    if outline[unit].role() != Role::Statement {
        return false;
    }
    if !["if", "while"].iter().any(|keyword| starts_with(outline, unit, keyword)) {
        return starts_with_macro(outline, unit, macros);
    }
    let texts: Vec<&[u8]> = outline.texts(unit).skip(1).filter(|&text| text != b"else").collect();
    let is_constant = |text: &[u8]| words(text).all(|word| macros.may_be_macro(word) || word == "sizeof");
    // One constant operand can decide the whole condition.
    let mut operands = texts.split(|&text| text == b"&&" || text == b"||");
    is_template || operands.any(|operand| operand.iter().all(|text| is_constant(text)))
}

fn is_in_template(outline: &Outline, function: UnitId) -> bool {
    let mut units = outline.outward(function).filter(|&unit| unit != ROOT);
    units.any(|unit| outline.has_token(unit, "template") || outline.has_token(unit, "auto"))
}
