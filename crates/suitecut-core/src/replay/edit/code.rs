//! Edits to source files. They go by the outline, and so are the same for every language.

use std::ops::Range;

use fastrand::Rng;

use super::change::{Change, Place};
use super::word::{misspelt, opposite};
use crate::syntax::{Language, Outline, ROOT, Role, UnitId};

const QUOTES: [char; 3] = ['"', '\'', '`'];

pub(super) struct Code<'a> {
    text: &'a str,
    outline: Outline,
    /// Where each line starts, and where the last one ends.
    line_starts: Vec<usize>,
}

impl<'a> Code<'a> {
    pub(super) fn new(language: &'static Language, text: &'a str) -> Self {
        let ends = text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = [0].into_iter().chain(ends).chain([text.len()]).collect();
        Self { text, outline: Outline::new(language, text.as_bytes()), line_starts }
    }

    /// Changes a token, or drops, repeats or moves a statement or a definition. The text still parses as well as it did.
    pub(super) fn change(&self, place: Place, is_file_of_tests: bool, random: &mut Rng) -> Option<Change> {
        let place_of = |unit| if is_file_of_tests { Place::Test } else { self.place_of(unit) };
        let units = Vec::from_iter(self.outline.within(ROOT).skip(1).filter(|&unit| place_of(unit) == place));
        let unit = *random.choice(&units)?;
        let change = match random.u8(..10) {
            0..6 => random.choice(Vec::from_iter(units.iter().flat_map(|&unit| self.other_tokens(unit))))?,
            6..8 => Change::Replace(self.own_lines(unit)?, String::new()),
            8 => {
                let lines = self.own_lines(unit).filter(|_| self.outline[unit].role() == Role::Statement)?;
                Change::Replace(lines.clone(), self.text[lines].repeat(2))
            }
            _ => self.swap_with_next(unit)?,
        };
        let edited = change.applied_to(self.text).filter(|edited| edited != self.text)?;
        (Outline::new(self.outline.language, edited.as_bytes()).flaws <= self.outline.flaws).then_some(change)
    }

    fn place_of(&self, unit: UnitId) -> Place {
        let outline = &self.outline;
        match outline.function_around(unit) {
            Some(function) if outline.is_test(function) => Place::Test,
            Some(_) => Place::Function,
            // In JavaScript the top level is made of statements too.
            None if outline.around(unit).any(|it| outline[it].role() == Role::Block) => Place::Function,
            None if outline[unit].parent == ROOT && outline[unit].role() != Role::Group => Place::TopLevel,
            None => Place::Class,
        }
    }

    fn other_tokens(&self, unit: UnitId) -> impl Iterator<Item = Change> {
        let unit = &self.outline[unit];
        unit.tokens.iter().filter(|_| unit.role() != Role::Docstring).filter_map(|token| {
            // A grammar may have parsed a text of its own making, in which the token lies elsewhere.
            let word = self.text.get(token.bytes.clone()).filter(|it| it.as_bytes() == self.outline.text(token))?;
            // Without spaces around it, a sign of one character is more often a bracket or a pointer than an operator.
            let is_spaced =
                self.text[..token.bytes.start].ends_with(' ') && self.text[token.bytes.end..].starts_with(' ');
            let other = match word.find(QUOTES).filter(|_| word.ends_with(QUOTES)) {
                Some(quote) => word[..quote].to_owned() + &misspelt(&word[quote..])?,
                None if word.len() == 1 && !is_spaced && !word.starts_with(|it: char| it.is_ascii_digit()) => {
                    return None;
                }
                None => opposite(word)?,
            };
            Some(Change::Replace(token.bytes.clone(), other))
        })
    }

    /// The whole lines of a unit that is one of several in a list, and that shares none of them with its neighbours.
    fn own_lines(&self, unit: UnitId) -> Option<Range<usize>> {
        let (lines, parent) = (&self.outline[unit].lines, &self.outline[self.outline[unit].parent]);
        let others = parent.children.iter().filter(|&&other| other != unit).map(|&other| &self.outline[other].lines);
        let taken = others.flat_map(|it| [it.start(), it.end()]).chain(parent.tokens.iter().map(|token| &token.line));
        let is_apart = parent.is_list() && parent.children.len() > 1 && !taken.into_iter().any(|it| lines.contains(it));
        let start = *self.line_starts.get(*lines.start() as usize - 1)?;
        is_apart.then_some(start..*self.line_starts.get(*lines.end() as usize)?)
    }

    fn swap_with_next(&self, unit: UnitId) -> Option<Change> {
        let next = *self.outline[self.outline[unit].parent].children.iter().find(|&&other| other > unit)?;
        let (first, second) = (self.own_lines(unit)?, self.own_lines(next)?);
        let parts = [second.clone(), first.end..second.start, first.clone()].map(|part| self.text.get(part));
        Some(Change::Replace(first.start..second.end, parts.into_iter().collect::<Option<String>>()?))
    }
}
