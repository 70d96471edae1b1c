//! Follows a changed name to the code that uses it.
//!
//! A test can differ only if it runs code that means something else, or reads data that does. Such code or data is
//! either edited, or spells a name whose meaning changed. So a use in a function selects the tests that run the
//! function, and a use in another definition changes the names of that definition in turn. Names are matched as words,
//! without regard to scope, which errs towards more tests. Each name is followed once, and each file parsed once.

use std::collections::HashMap;

use itertools::Itertools;

use super::definitions::class_of;
use super::state::{Name, NameSearch, Source};
use crate::Result;
use crate::model::FileId;
use crate::select::reach::Reach;
use crate::select::reason::{Reason, Step};
use crate::syntax::{Outline, ROOT, Role, Spread, UnitId, words};

impl NameSearch<'_, '_> {
    pub(super) fn name_changed(&mut self, name: Name, why: &Reason) {
        if self.seen_names.insert(name.clone()) {
            self.pending.push_back((name, why.clone()));
        }
    }

    pub(super) fn names_changed(&mut self, source: Source, unit: UnitId, why: &Reason) {
        let traits = &source.outline[unit].traits;
        traits.names.iter().for_each(|word| self.name_changed(source.name(word), why));
    }

    /// Follows every changed name, and those that it changes, until none is left or every test is selected.
    pub(super) fn follow_names(&mut self) -> Result<()> {
        while let Some((name, why)) = self.pending.pop_front().filter(|_| self.context.impact.everything.is_empty()) {
            let sources = self.sources;
            for &file in sources.index()?.naming(&name.word).iter().sorted_by_key(|&&file| sources.path(file)) {
                self.follow_into(file, &name, &why)?;
            }
        }
        Ok(())
    }

    fn follow_into(&mut self, file: FileId, name: &Name, origin: &Reason) -> Result<()> {
        let path = self.sources.path(file);
        if self.sources.languages.of(path).map_or(!self.sources.is_measured(file), |it| it.family != name.family) {
            return Ok(());
        }
        let why = |location: &str| origin.and(Step::Uses(location.into(), name.word.clone()));
        let Some(outline) = self.sources.outline(file)? else {
            return self.context.select_code_or_all(file, &vec![0..=u32::MAX], &why(path));
        };
        let source = Source::stored(self.sources, file, &outline);
        let mentions = self.mentions.entry(file).or_insert_with(|| units_by_word(&outline));
        for unit in mentions.get(&name.word).cloned().unwrap_or_default() {
            let why = why(&format!("{path}:{}", outline[unit].lines.start()));
            if self.is_left_to_config(source) {
                self.context.select_mapped(path, &why);
            } else if outline[unit].role() == Role::Import {
                self.imported(source, unit, name, &why);
            } else {
                self.used(source, file, unit, &why)?;
            }
        }
        Ok(())
    }

    /// Queues the alias if an import renames a changed name with `as`.
    fn imported(&mut self, source: Source, unit: UnitId, name: &Name, why: &Reason) {
        let texts: Vec<&[u8]> = source.outline.texts(unit).collect();
        for alias in texts.windows(3).filter(|it| it[0] == name.word.as_bytes() && it[1] == b"as") {
            words(alias[2]).for_each(|alias| self.name_changed(source.name(alias), why));
        }
    }

    /// Selects the tests for a unit of the measured version that uses a changed name.
    fn used(&mut self, source: Source, file: FileId, unit: UnitId, why: &Reason) -> Result<()> {
        let outline = source.outline;
        let function = outline.function_around(unit);
        if outline[unit].role() == Role::Hoisted {
            self.hoisted_edited(source, unit, why)?;
        }
        // A use in a body and one in the head have different effects, so each is noted apart.
        let noted = function.map_or(unit, |function| function + 1);
        if !self.seen_units.insert((file, noted)) {
            return Ok(());
        }
        if let Some(function) = function {
            return self.function_used(source, file, function, why);
        }
        let spread = outline[unit].traits.spread;
        self.spread(source, spread, why)?;
        match outline[unit].role() {
            Role::Function => self.function_used(source, file, unit, why)?,
            Role::Prototype => {}
            // Whether the definitions under an `#if` exist at all can change.
            Role::Group if spread > Spread::Names => self.redefined(source, unit, why)?,
            Role::Group => {
                self.names_changed(source, unit, why);
                for &member in outline[unit].children.iter().filter(|&&it| outline[it].role() != Role::Import) {
                    self.used(source, file, member, why)?;
                }
            }
            _ => {
                self.names_changed(source, unit, why);
                self.select_definition(source, unit, why)?;
                if let Some(class) = class_of(outline, outline[unit].parent) {
                    self.class_changed(source, class, why)?;
                }
            }
        }
        Ok(())
    }

    fn function_used(&mut self, source: Source, file: FileId, function: UnitId, why: &Reason) -> Result<()> {
        self.select_definition(source, function, why)?;
        if self.context.may_run_unseen(file) {
            self.context.select_unmeasured(source.path, why);
        } else if self.is_unseen(file, source.outline, function) && self.sources.is_measured(file) {
            self.names_changed(source, function, why);
        }
        Ok(())
    }

    /// Whether a test can depend on a function though its coverage does not show the function's lines.
    pub(super) fn is_unseen(&self, file: FileId, outline: &Outline, function: UnitId) -> bool {
        outline[function].traits.precomputed || !Reach::new(self.sources, file, outline).is_visible(function)
    }
}

fn units_by_word(outline: &Outline) -> HashMap<String, Vec<UnitId>> {
    let words_in = |unit| outline.texts(unit).flat_map(words).map(move |word| (word.to_owned(), unit));
    outline.within(ROOT).flat_map(words_in).into_group_map()
}
