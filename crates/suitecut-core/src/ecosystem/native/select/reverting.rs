//! The new text of a file with the old statements put back, each on the line where it stands now.
//!
//! If that compiles to the old code, the edited statements explain the whole difference: no macro, type or line
//! number has changed any of the others.

use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;

use super::edited::EditedFile;
use crate::syntax::{Outline, UnitId};

/// `functions` are old ones with edits in their bodies.
pub(super) fn reverted(edited: &EditedFile, functions: &BTreeSet<UnitId>) -> Vec<u8> {
    let bodies = functions.iter().filter_map(|&function| edited.old[function].children.first().copied());
    let bodies = bodies.filter_map(|old| Some((*edited.partners.get(&old)?, old))).sorted_unstable();
    let new = edited.new.whole_text();
    let mut text = Vec::new();
    let mut copied = 0;
    for (new_body, old_body) in bodies {
        let replaced = extent(&edited.new, new_body);
        text.extend(&new[copied..replaced.start]);
        write_old_body(edited, old_body, &mut text);
        renumber(&mut text, *edited.new[new_body].lines.end());
        copied = replaced.end;
    }
    text.extend(&new[copied..]);
    text
}

fn extent(outline: &Outline, unit: UnitId) -> Range<usize> {
    let tokens = || outline.within(unit).flat_map(|inner| &outline[inner].tokens);
    tokens().map(|it| it.bytes.start).min().unwrap_or(0)..tokens().map(|it| it.bytes.end).max().unwrap_or(0)
}

/// An edited token keeps its old line, so that what it made of that line stays as it was.
fn write_old_body(edited: &EditedFile, body: UnitId, text: &mut Vec<u8>) {
    let mut tokens = Vec::new();
    for unit in edited.old.within(body) {
        let now = edited.partners.get(&unit).map_or(&edited.old[unit], |&partner| &edited.new[partner]);
        tokens.extend(edited.old[unit].tokens.iter().zip(now.tokens.iter().map(|token| token.line)));
    }
    tokens.sort_by_key(|(token, _)| token.bytes.start);

    let old = edited.old.whole_text();
    let mut copied = extent(&edited.old, body).start;
    let mut previous = None;
    for (token, line) in tokens {
        let gap = &old[copied..token.bytes.start];
        text.extend(gap);
        // A line that a backslash continues cannot take a directive.
        if previous != Some((token.line, line)) && !gap.trim_ascii_end().ends_with(b"\\") {
            renumber(text, line);
        }
        previous = Some((token.line, line));
        text.extend(&old[token.bytes.clone()]);
        copied = token.bytes.end;
    }
}

fn renumber(text: &mut Vec<u8>, line: u32) {
    text.extend(format!("\n#line {line}\n").bytes());
}
