//! A mutant as the lines that it removes and adds.

use crate::Result;
use crate::model::{FileId, Mutant};
use crate::store::Store;

/// Lines that start with `-` or `+`, without the indentation that they share.
pub fn diff(store: &Store, mutant: &Mutant) -> Result<Vec<String>> {
    let file = store.files().iter().position(|file| file.path == mutant.file);
    let source = file.map(|file| store.source(FileId(file as u32))).transpose()?.flatten().unwrap_or_default();
    let source = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&source);
    let line = |number: u32| source.split(|&byte| byte == b'\n').nth(number as usize - 1).unwrap_or_default();
    let before = String::from_utf8_lossy(line(mutant.line).get(..mutant.column as usize - 1).unwrap_or_default());
    let after =
        String::from_utf8_lossy(line(mutant.end_line).get(mutant.end_column as usize - 1..).unwrap_or_default());
    let indentation = &before[..before.len() - before.trim_start().len()];

    let mut lines = Vec::new();
    for (sign, text) in [('-', &mutant.original), ('+', &mutant.replacement)] {
        for line in format!("{before}{text}{after}").lines() {
            lines.push(format!("{sign} {}", line.strip_prefix(indentation).unwrap_or(line).trim_end()));
        }
    }
    Ok(lines)
}
