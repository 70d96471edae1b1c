//! Reads an object that rustc wrote. Each function and each constant has a section of its own there.

use object::{File, Object, ObjectSymbol};

use crate::fingerprint::line_table::LineTable;
use crate::fingerprint::pieces::{self, Piece, Purpose, Target};
use crate::fingerprint::{Draft, Mark, Referent, Sketch, mark, mark_of_numbers, without};

const WORD: usize = 8;
/// A `core::panic::Location` is a file's name with its length, and then a line and a column.
const LOCATION_BYTES: usize = 3 * WORD;
/// A legacy name ends in `17h`, 16 digits and `E`.
const LEGACY_HASH_BYTES: usize = 20;
const HARNESS: &str = "4test16test_main_static";

/// How an object's paths are treated.
pub(super) struct Surroundings<'a> {
    /// It is left out of literals.
    pub(super) root: &'a [u8],
    /// Gives a source's path as a store has it.
    pub(super) stored: &'a (dyn Fn(&str) -> Option<String> + Sync),
    /// It is not built for the standard harness, whose `main` only hands over the table of tests.
    pub(super) has_own_main: bool,
}

/// What is no ELF object counts as one constructor, so that any change to it changes its programs.
pub(super) fn read(bytes: &[u8], surroundings: &Surroundings) -> Draft {
    File::parse(bytes).and_then(|file| draft(&file, surroundings)).unwrap_or_else(|_| Draft {
        sketches: vec![Sketch { content: mark(bytes), ..Sketch::default() }],
        starts: vec![0],
        ..Draft::default()
    })
}

fn draft(file: &File, surroundings: &Surroundings) -> object::Result<Draft> {
    let pieces = pieces::cut(file)?;
    let lines = LineTable::of(file);
    let files = Vec::from_iter(lines.files.iter().map(|path| (surroundings.stored)(path)));
    let mut draft = Draft::default();
    let mut aliases = Vec::new();
    let mut tests = Vec::new();
    let mut mains = Vec::new();
    for (index, piece) in pieces.iter().enumerate() {
        let mut sketch = Sketch::default();
        let mut numbers = vec![content(piece, &pieces, surroundings.root)];
        for reference in &piece.references {
            numbers.extend([reference.offset, reference.kind.into(), reference.addend as u64]);
            sketch.referents.extend(match reference.target {
                Target::Piece(piece) => Some(Referent::Sketch(piece)),
                Target::Symbol(symbol) => {
                    let name = file.symbol_by_index(symbol)?.name()?;
                    if name.contains(HARNESS) {
                        tests.extend(described_tests(piece, &pieces));
                    }
                    Some(Referent::Named { name: mark(name.as_bytes()), label: label(name).unwrap_or_default() })
                }
                Target::Nothing => None,
            });
        }
        sketch.content = mark_of_numbers(&numbers);
        for &symbol in &piece.symbols {
            let symbol = file.symbol_by_index(symbol)?;
            let name = symbol.name()?;
            sketch.label = sketch.label.max(label(name));
            if symbol.is_global() {
                let name_mark = mark(name.as_bytes());
                match sketch.name {
                    None if symbol.address() == piece.start => sketch.name = Some(name_mark),
                    _ => aliases.push((name_mark, label(name), index, symbol.address() - piece.start)),
                }
                let keeps_its_name = !name.contains('.') && rustc_demangle::try_demangle(name).is_err();
                // Code from elsewhere can call what keeps its name, and the standard library calls the allocator.
                if name == "main" {
                    mains.push(index);
                } else if keeps_its_name || name.contains("___rust_") {
                    draft.starts.push(index);
                }
            }
        }
        if let Some(row) = lines.rows(piece.section_index).first().filter(|_| piece.is_code) {
            sketch.place = files[row.file].clone().map(|file| draft.place(file, row.line));
        }
        draft.starts.extend((piece.purpose == Purpose::Start).then_some(index));
        draft.sketches.push(sketch);
    }
    for (name, label, piece, content) in aliases {
        let referents = vec![Referent::Sketch(piece)];
        draft.sketches.push(Sketch { name: Some(name), label, content, referents, place: None });
    }
    draft.starts.extend(mains.into_iter().filter(|_| surroundings.has_own_main));
    for (name, description) in tests {
        draft.tests.entry(name).or_default().push(description);
    }
    Ok(draft)
}

/// A symbol's path, without the hash that a new version or a new `impl` changes. Constants have none.
fn label(name: &str) -> Option<Mark> {
    let name = name.split_once(".llvm.").map_or(name, |(name, _)| name);
    match name.get(..name.len().saturating_sub(LEGACY_HASH_BYTES)) {
        Some(path) if name.starts_with("_ZN") && name[path.len()..].starts_with("17h") => Some(mark(path.as_bytes())),
        _ if name.starts_with("_R") => Some(mark(format!("{:#}", rustc_demangle::demangle(name)).as_bytes())),
        _ if name.is_empty() || name.contains('.') || name.starts_with("GCC_except_table") => None,
        _ => Some(mark(name.as_bytes())),
    }
}

fn referred<'p, 'a>(piece: &'p Piece, pieces: &'p [Piece<'a>]) -> impl Iterator<Item = (usize, &'p Piece<'a>)> {
    let own = |reference: &pieces::Reference| if let Target::Piece(to) = reference.target { Some(to) } else { None };
    piece.references.iter().filter_map(own).map(|index| (index, &pieces[index])).filter(|(_, it)| !it.is_code)
}

fn names_a_source(piece: &Piece, pieces: &[Piece]) -> bool {
    referred(piece, pieces).any(|(_, text)| text.bytes.strip_suffix(b"\0").unwrap_or(text.bytes).ends_with(b".rs"))
}

/// Where a panic or a test stands moves with every edit above it, and only reaches a message.
fn content(piece: &Piece, pieces: &[Piece], root: &[u8]) -> Mark {
    let mut bytes = if piece.references.is_empty() { without(piece.bytes, root) } else { piece.bytes.to_vec() };
    let size = if bytes.len() == piece.bytes.len() { piece.shape[0] } else { 0 };
    if !piece.is_code && names_a_source(piece, pieces) {
        let words = Vec::from_iter(bytes.as_chunks::<WORD>().0.iter().map(|word| u64::from_le_bytes(*word)));
        // A test's description has the line and column at which its name begins, and those at which it ends.
        let is_span = |it: &[u64]| it.iter().all(|it| (1..1 << 24).contains(it)) && it[0] == it[2] && it[1] < it[3];
        if bytes.len() == LOCATION_BYTES && piece.references.len() == 1 {
            bytes[WORD..].fill(0);
        } else if let Some(at) = words.windows(4).position(is_span) {
            bytes[at * WORD..][..4 * WORD].fill(0);
        }
    }
    if piece.purpose == Purpose::Start {
        bytes.extend(piece.section.as_bytes());
    }
    mark_of_numbers(&[mark(&bytes), size, piece.shape[1], piece.shape[2]])
}

/// For the function that starts the standard harness: each text that may be a test's name, with that test's description.
fn described_tests(main: &Piece, pieces: &[Piece]) -> Vec<(String, usize)> {
    let mut tests = Vec::new();
    for (index, description) in referred(main, pieces).flat_map(|(_, table)| referred(table, pieces)) {
        let texts = referred(description, pieces).filter_map(|(_, text)| std::str::from_utf8(text.bytes).ok());
        tests.extend(texts.filter(|text| !text.contains([' ', '.'])).map(|name| (name.to_owned(), index)));
    }
    tests
}
