//! What each line of a function refers to. That shows where an edit has changed the code of other statements.

use std::collections::{BTreeMap, BTreeSet};

use object::{File, Object, ObjectSymbol};

use super::prints::Name;
use crate::fingerprint::line_table::LineTable;
use crate::fingerprint::pieces::{self, Piece, Purpose, Target};

/// The compiler calls these for the function as a whole, once any statement needs them.
const OF_WHOLE_FUNCTION: [&str; 2] = ["__stack_chk_fail", "_Unwind_Resume"];

/// The named things that each line refers to. Lines of code that was inlined from another file are left out.
pub(crate) type ByLine = BTreeMap<u32, BTreeSet<Name>>;

/// For each of these functions that the object has lines for.
pub(crate) fn references_by_line(bytes: &[u8], functions: &BTreeSet<Name>) -> BTreeMap<Name, ByLine> {
    let Ok(file) = File::parse(bytes) else { return BTreeMap::new() };
    let (table, pieces) = (LineTable::of(&file), pieces::cut(&file).unwrap_or_default());
    let text = |&symbol: &_| file.symbol_by_index(symbol).and_then(|it| it.name()).ok();
    let by_line = |piece: &Piece| {
        let rows = table.rows(piece.section_index);
        let own_file = rows.first()?.file;
        let mut lines = ByLine::new();
        for reference in &piece.references {
            let name = match reference.target {
                Target::Symbol(symbol) => text(&symbol),
                Target::Piece(to) if pieces[to].is_code && pieces[to].purpose == Purpose::Plain => {
                    pieces[to].symbols.iter().find_map(text)
                }
                _ => None,
            };
            let row = rows[..rows.partition_point(|row| u64::from(row.offset) <= reference.offset)].last();
            if let Some((name, row)) =
                name.zip(row).filter(|it| it.1.file == own_file && !OF_WHOLE_FUNCTION.contains(&it.0))
            {
                lines.entry(row.line).or_default().insert(Name::of(name));
            }
        }
        Some(lines)
    };
    let named =
        pieces.iter().flat_map(|piece| piece.symbols.iter().filter_map(text).map(move |it| (Name::of(it), piece)));
    named
        .filter(|(name, _)| functions.contains(name))
        .filter_map(|(name, piece)| Some((name, by_line(piece)?)))
        .collect()
}
