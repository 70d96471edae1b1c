//! Selects for C and C++ that cannot be compiled: a build made by hand, imported coverage, or a diff not yet applied.
//!
//! An edit of statements selects the tests of their function. Any other edit can change all code that is compiled
//! together with it, and so selects the tests of its file and of every file that includes it.

use std::collections::HashSet;
use std::path::Path;

use super::edited::{self, EditedFile};
use super::includes::{Includes, Macros};
use super::steps::NativeStep;
use crate::Result;
use crate::ecosystem::native::syntax::is_header;
use crate::model::{FileId, Kind};
use crate::select::{Context, Reach, Reason, Sources, Spans, Step, location, points_in};
use crate::source::diff::FileChange;
use crate::store::snapshot::Snapshot;
use crate::syntax::edits::Edit;
use crate::syntax::{Outline, ROOT, Role, Spread, UnitId, words};

pub(super) struct ByText<'a, 'c> {
    sources: &'a Sources<'a>,
    context: &'c mut Context<'a>,
    includes: &'c Includes<'a>,
    /// The files that are selected as a whole.
    whole_files: HashSet<FileId>,
    /// The compiler may have inlined or folded a function before it counted its lines.
    is_optimized: bool,
}

impl<'a, 'c> ByText<'a, 'c> {
    pub(super) fn new(context: &'c mut Context<'a>, includes: &'c Includes<'a>) -> Result<Self> {
        let is_optimized = context.sources.store.fact::<Snapshot>()?.is_some_and(|it| !it.optimized.is_empty());
        Ok(Self { sources: context.sources, context, includes, whole_files: HashSet::new(), is_optimized })
    }

    pub(super) fn file_changed(&mut self, change: &FileChange, edited: Option<&EditedFile>) -> Result<()> {
        let path = change.path();
        let Some(old) = &change.old else { return self.file_added(path) };
        if change.new.is_none() {
            return self.select_with_includers(old.file, &Reason::of(change));
        }
        // In another folder, a source may find other headers.
        if old.path != path && (is_header(path) || Path::new(path).parent() != Path::new(&old.path).parent()) {
            self.select_with_includers(old.file, &Reason::of(change))?;
        }
        let why = Reason::in_file(path, Step::Changed(path.into()));
        let Some(edited) = edited else {
            self.context.impact.relist = true;
            self.select_unless_mapped(&old.path, &why, NativeStep::Untraceable);
            return self.select_with_includers(old.file, &why);
        };
        if !edited.edits.is_empty() {
            self.check_unseen_users(old.file, &edited.old, &why)?;
        }
        // The build may compile a copy of a header.
        for &copy in self.includes.namesakes(path).iter().filter(|&&other| other != old.file) {
            if !edited.edits.is_empty() && self.sources.store.files()[copy.index()].digest == Some(old.digest) {
                let why = why.and(NativeStep::Copy(self.sources.path(copy).into()));
                self.select_lines(copy, &vec![0..=u32::MAX], &why)?;
            }
        }
        self.text_edited(old.file, edited)
    }

    /// A build may compile every source in a folder, and a new header can hide another of its name.
    fn file_added(&mut self, path: &str) -> Result<()> {
        let why = Reason::in_file(path, Step::Added(path.into()));
        for includer in self.includes.includers(path)? {
            self.select_with_includers(includer, &why)?;
        }
        if !is_header(path) {
            self.context.select_unmeasured(path, &why);
        }
        Ok(())
    }

    fn text_edited(&mut self, file: FileId, edited: &EditedFile) -> Result<()> {
        let macros = self.includes.macros(file, |_| true)?;
        let lines = self.sources.lines(file);
        let reach = Reach { outline: &edited.old, lines };
        let mut functions = HashSet::new();
        for &edit in &edited.edits {
            let why = Reason::in_file(&edited.path, Step::Changed(edited.location(edit)));
            if macros.has_static_members_of_templates {
                self.select_unless_mapped(&edited.path, &why, NativeStep::MayInstantiate);
            }
            match edited.confining_function(edit).filter(|&it| reach.is_visible(it) && !self.is_optimized) {
                Some(function) if !functions.insert(function) => {}
                Some(function) => self.select_lines(file, &vec![reach.body(function)], &why)?,
                None => self.definition_edited(file, edited, edit, &why)?,
            }
        }
        self.lines_moved(file, edited, &macros)
    }

    fn definition_edited(&mut self, file: FileId, edited: &EditedFile, edit: Edit, why: &Reason) -> Result<()> {
        self.context.impact.relist |= edited.function(edit).is_none();
        for (outline, unit) in edited.versions(edit).filter(|_| edited.function(edit).is_none()) {
            for inner in outline.definitions(unit) {
                let traits = &outline[inner].traits;
                if traits.spread == Spread::Everything || is_shared_data(outline, inner) {
                    self.select_unless_mapped(self.sources.path(file), why, NativeStep::GlobalEffect);
                } else if traits.role == Role::Function && !traits.private && edit.old().is_none() {
                    self.select_namesakes(&traits.names, why)?;
                }
            }
        }
        self.select_with_includers(file, why)
    }

    /// A new function takes the place of a weak one, or of one in a library, that has its name.
    fn select_namesakes(&mut self, names: &[String], why: &Reason) -> Result<()> {
        for point in self.sources.store.points(Kind::Function)? {
            if let Some(file) = point.file.filter(|_| names.iter().any(|name| **name == *point.name)) {
                let why = why.and(NativeStep::MayReplace(point.name.to_string(), self.sources.path(file).into()));
                self.select_lines(file, &vec![point.line..=point.end_line.max(point.line)], &why)?;
            }
        }
        Ok(())
    }

    /// Selects for the code that has moved, and that knows its own line number.
    fn lines_moved(&mut self, file: FileId, edited: &EditedFile, macros: &Macros) -> Result<()> {
        let line_words = macros.line_words();
        let outline = &edited.old;
        for unit in outline.within(ROOT) {
            let Some(&partner) = edited.partners.get(&unit) else { continue };
            let mut tokens = outline[unit].tokens.iter().zip(&edited.new[partner].tokens);
            let knows_line = |text: &[u8]| words(text).any(|it| macros.has_source_locations || line_words.contains(it));
            let is_definition = outline.texts(unit).next().is_some_and(|text| text.ends_with(b"define"));
            if is_definition || !tokens.any(|(was, now)| was.line != now.line) || !outline.texts(unit).any(knows_line) {
                continue;
            }
            let place = location(&edited.path, *edited.new[partner].lines.start(), 0);
            let why = Reason::in_file(&edited.path, NativeStep::LineMoved(place));
            match outline.function_around(unit).filter(|&function| !outline[function].traits.precomputed) {
                Some(_) => self.select_lines(file, &Reach::new(self.sources, file, outline).unit(unit), &why)?,
                None => self.select_with_includers(file, &why)?,
            }
        }
        Ok(())
    }

    /// Selects more tests if the file or an includer has no coverage, or if it is a program that no test runs.
    fn check_unseen_users(&mut self, file: FileId, outline: &Outline, why: &Reason) -> Result<()> {
        let mut seen = HashSet::from([file]);
        let mut pending = vec![file];
        while let Some(next) = pending.pop() {
            self.check_measured(next, why)?;
            pending.extend(self.includes.includers(self.sources.path(next))?.into_iter().filter(|&it| seen.insert(it)));
        }
        self.context.select_all_if_unrun_program(file, outline, why);
        Ok(())
    }

    fn check_measured(&mut self, file: FileId, why: &Reason) -> Result<()> {
        let path = self.sources.path(file);
        if self.sources.is_measured(file) {
            return Ok(());
        }
        if is_header(path) {
            // The compiler's `-include` can bring it in.
            if self.includes.includers(path)?.is_empty() {
                self.select_unless_mapped(path, why, NativeStep::AnyFileMayInclude(path.into()));
            }
        } else if self.outline(file)?.is_none_or(|outline| outline.functions().next().is_some()) {
            self.context.select_unmeasured(path, why);
        }
        Ok(())
    }

    fn select_with_includers(&mut self, file: FileId, why: &Reason) -> Result<()> {
        let mut pending = vec![file];
        while let Some(next) = pending.pop().filter(|_| self.context.impact.everything.is_empty()) {
            if !self.whole_files.insert(next) {
                continue;
            }
            let path = self.sources.path(next);
            let why = if next == file { why.clone() } else { why.and(NativeStep::Includes(path.into())) };
            self.select_lines(next, &vec![0..=u32::MAX], &why)?;
            self.check_measured(next, &why)?;
            match self.outline(next)? {
                Some(outline) if !computes_shared_data(&outline) => {}
                Some(_) => self.select_unless_mapped(path, &why, NativeStep::GlobalData),
                None => self.select_unless_mapped(path, &why, NativeStep::Untraceable),
            }
            pending.extend(self.includes.includers(path)?);
        }
        Ok(())
    }

    fn outline(&self, file: FileId) -> Result<Option<Outline>> {
        Ok(self.sources.store.source(file)?.and_then(|text| edited::outline(self.sources.path(file), &text)))
    }

    fn select_lines(&mut self, file: FileId, spans: &Spans, why: &Reason) -> Result<()> {
        let points = points_in(self.sources, file, spans);
        self.context.select_points(Kind::Line, &points, why.clone())
    }

    /// Selects everything, unless the config says who depends on a file without coverage.
    fn select_unless_mapped(&mut self, path: &str, why: &Reason, because: NativeStep) {
        if self.sources.is_path_measured(path) || !self.context.select_mapped(path, why) {
            self.context.impact.select_everything(why.and(because));
        }
    }
}

/// Whether a unit may define a variable that other files can read.
fn is_shared_data(outline: &Outline, unit: UnitId) -> bool {
    outline[unit].role() == Role::Item && !outline[unit].traits.private
}

/// Whether the value of such a variable is written with names, and so can change though its text does not.
fn computes_shared_data(outline: &Outline) -> bool {
    outline.definitions(ROOT).filter(|&unit| is_shared_data(outline, unit)).any(|unit| {
        let value = outline.texts(unit).skip_while(|&text| !matches!(text, b"=" | b"{" | b"(" | b"["));
        value.filter(|text| !text.ends_with(b"\"")).flat_map(words).any(|word| word != "NULL")
    })
}
