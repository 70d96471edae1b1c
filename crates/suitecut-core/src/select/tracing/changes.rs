//! What each changed file calls for, by the kind of file that it is.

use super::state::{Source, Tracing};
use crate::Result;
use crate::config::CONFIG_FILE;
use crate::select::impact::Edited;
use crate::select::input::Numbering;
use crate::source::diff::{FileChange, LineMap, lines};
use crate::source::kinds::is_build_file;
use crate::syntax::edits::Comparison;
use crate::syntax::{Language, Outline, is_header, language_of, language_of_text, words};

impl Tracing<'_> {
    pub(in crate::select) fn files_changed(
        &mut self,
        changes: &[FileChange],
        numbering: impl Fn(&str) -> Numbering,
    ) -> Result<()> {
        self.new_words.clear();
        for change in changes.iter().filter(|change| language_of(change.path()).is_some()) {
            words(texts(change)[1]).for_each(|word| *self.new_words.entry(word.to_owned()).or_default() += 1);
        }
        changes.iter().try_for_each(|change| self.file_changed(change, numbering(change.path())))
    }

    fn file_changed(&mut self, change: &FileChange, numbering: Numbering) -> Result<()> {
        let path = change.path();
        let old_path = change.old.as_ref().map_or(change.path(), |old| &old.path);
        let why = match (&change.old, &change.new) {
            (None, _) => format!("{path} is new"),
            (_, None) => format!("{path} was deleted"),
            _ if old_path != path => format!("{old_path} became {path}"),
            _ => format!("{path} changed"),
        };
        let language = language_of(path);
        if language.map(Language::name) != language_of(old_path).map(Language::name)
            || (path != old_path && language.is_some_and(Language::is_built_by_name))
        {
            // The name decides how it is compiled.
            self.file_changed(&FileChange { old: change.old.clone(), new: None }, numbering)?;
            return self.file_changed(&FileChange { old: None, new: change.new.clone() }, numbering);
        }
        if change.old.is_none() || change.new.is_none() || path != old_path {
            self.impact.relist = true;
            for folder in [path, old_path].map(|path| path.rsplit_once('/').map_or(".", |(folder, _)| folder)) {
                self.select_openers(folder, &why)?;
            }
        }
        let is_mapped = self.select_mapped(path, &why) & self.select_mapped(old_path, &why);
        let is_measured = self.sources.id(old_path).is_some_and(|file| self.sources.is_measured(file));
        // The tests of a Go package count as opening its test files, whose comments do not matter to them.
        let is_opened = !language.is_some_and(|it| it.is_never_measured(path))
            && (self.select_openers(old_path, &why)? | self.select_openers(path, &why)?);
        let is_known = change.old.iter().chain(&change.new).all(|side| side.bytes.is_some());
        if path == CONFIG_FILE && is_known && same_set_up(change) {
            return Ok(());
        }
        // Any file but a source file can be a table of test cases.
        self.impact.relist |=
            (language_of(path).is_none() && !is_mapped) || is_build_file(path) || !is_known && is_measured;
        if is_measured && (change.old.is_none() || !is_known) {
            self.impact.select_everything(format!("the store lacks the version of {path} that was measured"));
        } else if is_build_file(path) || is_build_file(old_path) || path == CONFIG_FILE {
            if !is_mapped {
                self.impact.select_everything(format!("{why}, and it is a build file"));
            }
        } else if language_of(path).is_some() && is_known {
            self.source_changed(change, numbering, &why)?;
        } else if !is_mapped && self.sources.index()?.is_compiled_in(old_path) {
            self.impact.select_everything(format!("{why}, and it is compiled in"));
        } else if is_measured {
            self.other_language_changed(change, numbering, &why)?;
        } else if !is_mapped && (!is_opened || language_of(path).is_some()) {
            self.impact.select_everything(format!("{why}, and nothing says which tests depend on it"));
        }
        Ok(())
    }

    /// A file that became executable, or ceased to be.
    pub(in crate::select) fn mode_changed(&mut self, path: &str) -> Result<()> {
        let why = format!("the mode of {path} changed");
        if language_of(path).is_none() && !(self.select_openers(path, &why)? | self.select_mapped(path, &why)) {
            self.impact.select_everything(why);
        }
        Ok(())
    }

    fn other_language_changed(&mut self, change: &FileChange, numbering: Numbering, why: &str) -> Result<()> {
        let Some(old) = &change.old else { return Ok(()) };
        self.select_code(old.file, &vec![0..=u32::MAX], why)?;
        if let Some(map) = change.lines().filter(|_| numbering != Numbering::Neither) {
            for &(line, point) in self.sources.lines(old.file).all().iter().filter(|it| map.new_line(it.0).is_none()) {
                let follows = (1..line).rev().find_map(|before| Some(map.new_line(before)? + line - before));
                let lines = vec![if numbering == Numbering::Old { line } else { follows.unwrap_or(line) }];
                self.impact.edited.push(Edited { path: change.path().to_owned(), lines, witnesses: vec![point] });
            }
        }
        Ok(())
    }

    fn source_changed(&mut self, change: &FileChange, numbering: Numbering, why: &str) -> Result<()> {
        let [old_bytes, new_bytes] = texts(change);
        let path = change.path();
        let file = change.old.as_ref().map(|old| old.file);
        let Some(language) = language_of_text(path, &[old_bytes, new_bytes]) else { return Ok(()) };
        let (before, after) = rayon::join(|| Outline::new(language, old_bytes), || Outline::new(language, new_bytes));
        let old_path = file.map_or(path, |file| self.sources.path(file));
        let old = Source { path: old_path, outline: &before, file, measured: true };
        let new = Source { path, outline: &after, file, measured: false };
        let comparison = Comparison::new(&before, &after);
        let was_moved = change.new.is_none() || (path != old_path && (old.is_module() || is_header(path)));
        match file {
            None => self.source_added(new, why)?,
            Some(file) if after.flaws > before.flaws => {
                self.select_dependents(file, &format!("{path} no longer parses"))?
            }
            Some(file) if was_moved => self.select_dependents(file, why)?,
            Some(_) => {}
        }
        if let Some(file) = file.filter(|_| !comparison.edits.is_empty()) {
            self.check_edited_file(file, &before, why)?;
        }
        let map = LineMap::new(old_bytes, new_bytes);
        let is_changed =
            |line| if numbering == Numbering::Old { map.new_line(line) } else { map.old_line(line) }.is_none();
        for &edit in &comparison.edits {
            let witnesses = self.edited(old, new, edit)?;
            let (outline, unit) =
                if numbering == Numbering::Old { (&before, edit.old()) } else { (&after, edit.now()) };
            if let (Some(witnesses), Some(unit), false) = (witnesses, unit, numbering == Numbering::Neither) {
                let tokens = outline.within(unit).flat_map(|unit| &outline[unit].tokens);
                let lines = tokens.map(|token| token.line).filter(|&line| is_changed(line)).collect();
                self.impact.edited.push(Edited { path: path.to_owned(), lines, witnesses });
            }
        }
        Ok(())
    }

    /// A new file can hide another of its name, or be found by a search of its folder.
    fn source_added(&mut self, new: Source, why: &str) -> Result<()> {
        for includer in self.sources.index()?.includers(new.path) {
            self.select_dependents(includer, why)?;
        }
        if new.outline.language.explains_new_file(new.path) { Ok(()) } else { self.select_unmeasured(new.path, why) }
    }

    /// Widens where the file's coverage does not show who depends on it.
    fn check_edited_file(&mut self, file: crate::model::FileId, outline: &Outline, why: &str) -> Result<()> {
        let path = self.sources.path(file);
        let mut functions = outline.functions();
        if !self.sources.is_measured(file) {
            let is_unseen = match is_header(path) {
                true => self.sources.index()?.includers(path).next().is_none(),
                false => self.stored(file, outline).is_module() || functions.next().is_some(),
            };
            if is_unseen {
                self.select_unmeasured(path, why)?;
            }
        } else if functions.any(|it| outline[it].traits.names == ["main"]) && self.rules.tests_of(path).is_none() {
            let reason = self.impact.reason(format!("{why}: no test runs this program, so the build may"));
            let points = self.sources.lines(file).all().iter().map(|point| point.1).collect();
            self.impact.unless_run.push((points, reason));
        }
        Ok(())
    }
}

/// The bytes before and after. An absent file is empty.
fn texts(change: &FileChange) -> [&[u8]; 2] {
    [&change.old, &change.new].map(|side| side.as_ref().and_then(|side| side.bytes.as_deref()).unwrap_or_default())
}

/// Whether two versions of the config agree on all that decides what is measured.
fn same_set_up(change: &FileChange) -> bool {
    let [old, new] = texts(change).map(|bytes| {
        let text = lines(bytes).map(String::from_utf8_lossy).collect::<Vec<_>>().join("\n");
        let mut tables: toml::Table = text.trim_start_matches('\u{feff}').parse().ok()?;
        tables.retain(|name, _| !["select", "output"].contains(&name));
        Some(tables)
    });
    old.is_some() && old == new
}
