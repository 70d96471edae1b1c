//! One text of a file that holds all its mutants, each behind a switch (a "mutant schema").
//!
//! Only one mutant is on at a time, so an arm holds plain text, and only a site's original holds further switches.
//! The text grows with the number of mutants times the length of their sites.

use std::cmp::Reverse;
use std::ops::{Range, RangeInclusive};
use std::path::Path;

use itertools::Itertools;
use roaring::RoaringBitmap;
use tree_sitter::Tree;

use super::operators::{self, Edit, Set, Survey};
use crate::model::Mutant;
use crate::switch::{Arm, MutantId, Switches};
use crate::syntax::{descendants, lines, parse};

/// A parsed file and its mutants.
pub(super) struct MutableFile {
    pub(super) path: String,
    pub(super) edits: Vec<Edit>,
    functions: Vec<RangeInclusive<u32>>,
    pub(super) language: &'static dyn Switches,
    source: String,
    /// The file is not UTF-8, and each of its bytes is one character of `source`.
    is_bytewise: bool,
    line_starts: Vec<usize>,
    tree: Tree,
}

/// The text of a schema, and which mutants are to blame for an error on a line of it.
#[derive(Default)]
pub(super) struct Schema {
    pub(super) text: Vec<u8>,
    /// The path and text of another file that it needs.
    pub(super) neighbour: Option<(String, String)>,
    pub(super) arms: Vec<(RangeInclusive<u32>, MutantId)>,
    /// Inner sites come before the site that holds them.
    pub(super) sites: Vec<(RangeInclusive<u32>, Vec<MutantId>)>,
}

/// Writes the source and the switches in turn.
struct Writer<'a> {
    source: &'a str,
    copied: usize,
    text: String,
    line: u32,
}

/// A site whose original is being written.
struct Open {
    end: usize,
    close: String,
    first_line: u32,
    mutants: Vec<MutantId>,
}

impl MutableFile {
    pub(super) fn parse(path: &str, bytes: &[u8], language: &'static dyn Switches, set: Set) -> Self {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let utf8 = std::str::from_utf8(bytes).ok();
        let source = utf8.map_or_else(|| bytes.iter().copied().map(char::from).collect(), String::from);
        let tree = parse(source.as_bytes(), language.facts().grammar);
        let Survey { edits, functions } = operators::find(language, tree.root_node(), &source, set);
        let line_starts = std::iter::once(0).chain(source.match_indices('\n').map(|(place, _)| place + 1)).collect();
        Self { path: path.into(), edits, functions, language, source, is_bytewise: utf8.is_none(), line_starts, tree }
    }

    pub(super) fn mutant(&self, edit: &Edit) -> Mutant {
        let (line, column) = self.position(edit.range.start);
        let (end_line, end_column) = self.position(edit.range.end);
        Mutant {
            file: self.path.clone(),
            line,
            column,
            end_line,
            end_column,
            operator: edit.operator.into(),
            original: self.source[edit.range.clone()].into(),
            replacement: edit.replacement.clone(),
        }
    }

    /// The lines that have no mutants because the grammar could not read them. An error on one or two lines, which as
    /// a rule is a macro, costs next to nothing.
    pub(super) fn unread_lines(&self) -> RoaringBitmap {
        let mut unread = RoaringBitmap::new();
        let root = self.tree.root_node();
        for error in descendants(root).filter(|node| node.is_error() && lines(*node).count() > 2) {
            unread.insert_range(lines(error));
        }
        for function in &self.functions {
            if unread.contains_range(function.clone()) {
                unread.remove_range(function.clone());
            }
        }
        unread
    }

    fn position(&self, byte: usize) -> (u32, u32) {
        let line = self.line_starts.partition_point(|&start| start <= byte);
        let before = &self.source[self.line_starts[line - 1]..byte];
        let width = if self.is_bytewise { before.chars().count() } else { before.len() };
        (line as u32, width as u32 + 1)
    }

    pub(super) fn schema(&self, mut mutants: Vec<(MutantId, &Edit)>, board: &Path) -> Schema {
        mutants.sort_by_key(|(id, edit)| (edit.site.start, Reverse(edit.site.end), edit.form, *id));
        let runtime = self.language.runtime(self.tree.root_node(), &self.source, &self.path, board);
        let mut writer = Writer { source: &self.source, copied: 0, text: String::new(), line: 1 };
        let mut schema = Schema::default();
        let mut open: Vec<Open> = Vec::new();
        writer.copy_to(runtime.head_offset);
        writer.write(&runtime.head);
        let mut rest = &mutants[..];
        for site in mutants.chunk_by(|(_, a), (_, b)| a.site == b.site && a.form == b.form) {
            let range = &site[0].1.site;
            while let Some(ended) = open.pop_if(|outer| outer.end <= range.start) {
                writer.close(ended, &mut schema);
            }
            writer.copy_to(range.start);
            let within = rest.iter().take_while(|(_, edit)| open.is_empty() && edit.site.start < range.end);
            let within = within.map(|&(id, _)| id).minmax().into_option().map(|(first, last)| first..=last);
            open.push(self.open(site, within, &mut writer, &mut schema));
            rest = &rest[site.len()..];
        }
        while let Some(ended) = open.pop() {
            writer.close(ended, &mut schema);
        }
        writer.copy_to(self.source.len());
        writer.write(&runtime.tail);

        schema.text = if self.is_bytewise { to_bytes(&writer.text) } else { writer.text.into_bytes() };
        let folder = self.path.rfind('/').map_or("", |slash| &self.path[..=slash]);
        schema.neighbour = runtime.neighbour.map(|(name, text)| (format!("{folder}{name}"), text));
        schema
    }

    /// `within` spans the mutants of the site and of those inside it, if it lies in no other.
    fn open(
        &self,
        mutants: &[(MutantId, &Edit)],
        within: Option<RangeInclusive<MutantId>>,
        writer: &mut Writer<'_>,
        schema: &mut Schema,
    ) -> Open {
        let Edit { site, form, .. } = mutants[0].1;
        let arms: Vec<Arm<'_>> = mutants.iter().map(|&(id, edit)| self.arm(id, edit, site)).collect();
        let root = self.tree.root_node();
        let node = root.descendant_for_byte_range(site.start, site.end).unwrap_or(root);
        let mut switch = self.language.switch(node, *form, &arms);
        // `return(x)` and `else{` leave no room between a word and the switch.
        if writer.text.ends_with(|last: char| last.is_alphanumeric()) {
            writer.write(" ");
        }
        writer.write(&switch.open);
        let first_line = writer.line;
        if let Some(shortcut) = within.and_then(|ids| self.language.shortcut(*form, &self.source[site.clone()], ids)) {
            writer.write(&shortcut.arm);
            switch.close.push_str(shortcut.close);
        }
        for (arm, text) in arms.iter().zip(&switch.arms) {
            let start = writer.line + 1;
            writer.write(text);
            schema.arms.push((start..=writer.line, arm.id));
        }
        writer.write(&switch.otherwise);
        Open { end: site.end, close: switch.close, first_line, mutants: arms.iter().map(|arm| arm.id).collect() }
    }

    fn arm(&self, id: MutantId, edit: &Edit, site: &Range<usize>) -> Arm<'_> {
        let before = &self.source[site.start..edit.range.start];
        let after = &self.source[edit.range.end..site.end];
        let text = format!("{before}{}{after}", edit.replacement);
        Arm { id, text, compare_with: edit.is_comparable.then(|| &self.source[site.clone()]) }
    }
}

impl Writer<'_> {
    fn write(&mut self, text: &str) {
        self.line += text.matches('\n').count() as u32;
        self.text.push_str(text);
    }

    fn copy_to(&mut self, end: usize) {
        let start = std::mem::replace(&mut self.copied, end);
        self.write(&self.source[start..end]);
    }

    fn close(&mut self, site: Open, schema: &mut Schema) {
        self.copy_to(site.end);
        self.write(&site.close);
        schema.sites.push((site.first_line..=self.line, site.mutants));
    }
}

/// Undoes the reading of each byte as a character.
fn to_bytes(text: &str) -> Vec<u8> {
    text.chars().map(|character| u8::try_from(character).unwrap_or(b'?')).collect()
}
