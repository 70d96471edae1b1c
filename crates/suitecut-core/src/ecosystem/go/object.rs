//! Reads the object in a package's archive. Go's `cmd/internal/goobj` describes the format, which is that of Go 1.20 on.

use std::collections::HashMap;

use integer_encoding::VarInt;
use lazy_regex::{regex_captures, regex_is_match};

use crate::fingerprint::{Draft, Referent, Sketch, mark, mark_of_numbers, without};

const MAGIC: &[u8] = b"\n!\n\0go120ld";
const MAGIC_LEAD: usize = 3;
const OFFSETS_AT: usize = 20;

#[derive(Clone, Copy)]
enum Block {
    Files = 2,
    Symbols,
    ShortHashed,
    Hashed,
    Unpackaged,
    UnpackagedImports,
    RelocationIndex = 11,
    AuxiliaryIndex,
    DataIndex,
    Relocations,
    Auxiliaries,
    Data,
    ImportNames,
    End,
}

const SYMBOL_BYTES: usize = 21;
const RELOCATION_BYTES: usize = 23;
const AUXILIARY_BYTES: usize = 9;
const IMPORT_NAME_BYTES: usize = 16;

/// In the place of a package's number, these say which of the object's own lists holds a symbol.
const UNPACKAGED: u32 = (1 << 31) - 1;
const SHORT_HASHED: u32 = UNPACKAGED - 1;
const HASHED: u32 = UNPACKAGED - 2;
const OWN: u32 = UNPACKAGED - 4;

/// The kinds of auxiliary symbol that give the file and the line of each instruction.
const FILE_TABLE: u8 = 8;
const LINE_TABLE: u8 = 9;
/// That of the wrappers through which assembly calls Go. They have the names of the functions that they wrap.
const ASSEMBLY_ABI: u16 = 0;

/// A package's number, and a symbol's number in it.
type Key = (u32, u32);

struct Object<'a> {
    bytes: &'a [u8],
    import_names: HashMap<Key, &'a str>,
}

/// `None` if the archive has no object of a known format. `stored` gives a source's path as a store has it.
pub(super) fn read(archive: &[u8], root: &[u8], stored: impl Fn(&str) -> Option<String>) -> Option<Draft> {
    let bytes = &archive[memchr::memmem::find(archive, MAGIC)? + MAGIC_LEAD..];
    let mut object = Object { bytes, import_names: HashMap::new() };
    for at in (object.start(Block::ImportNames)?..object.start(Block::End)?).step_by(IMPORT_NAME_BYTES) {
        object.import_names.insert(object.key(at)?, object.text(at + 8)?);
    }
    let mut draft = Draft::default();
    let mut unplaced = Vec::new();
    for index in 0..object.first(Block::UnpackagedImports)? {
        let name = object.name(index)?;
        let mut sketch = object.sketch(index, root)?;
        if let Some((file, line)) = object.place(index).and_then(|(file, line)| Some((stored(file)?, line))) {
            sketch.place = Some(draft.place(file, line));
        }
        if name.ends_with("..inittask") {
            let own = |it: &Referent| if let Referent::Sketch(index) = *it { Some(index) } else { None };
            draft.starts.extend(sketch.referents.iter().filter_map(own));
        } else if let Some((_, test)) = regex_captures!(r"^(?:[^\[(]*/)?[^./]+\.((?:Test|Example|Fuzz)[^.\[]*)$", name)
        {
            if test == "TestMain" { &mut draft.starts } else { draft.tests.entry(test.into()).or_default() }
                .push(index);
        }
        // Coverage does not count the initialisers of variables, though it counts the closures on their lines.
        unplaced.extend(regex_is_match!(r"\.(init|map\.init\.\d+)$", name).then_some(index));
        draft.sketches.push(sketch);
    }
    unplaced.into_iter().for_each(|index| draft.sketches[index].place = None);
    Some(draft)
}

impl<'a> Object<'a> {
    fn array<const N: usize>(&self, at: usize) -> Option<[u8; N]> {
        self.bytes.get(at..)?.first_chunk().copied()
    }

    fn number(&self, at: usize) -> Option<usize> {
        Some(u32::from_le_bytes(self.array(at)?) as usize)
    }

    fn key(&self, at: usize) -> Option<Key> {
        Some((self.number(at)? as u32, self.number(at + 4)? as u32))
    }

    fn start(&self, block: Block) -> Option<usize> {
        self.number(OFFSETS_AT + 4 * block as usize)
    }

    /// A name that is no UTF-8 is that of a literal.
    fn text(&self, at: usize) -> Option<&'a str> {
        let bytes = self.bytes.get(self.number(at + 4)?..)?.get(..self.number(at)?)?;
        Some(std::str::from_utf8(bytes).unwrap_or_default())
    }

    /// The lists of symbols follow each other, and so are numbered as one.
    fn first(&self, list: Block) -> Option<usize> {
        Some(self.start(list)?.checked_sub(self.start(Block::Symbols)?)? / SYMBOL_BYTES)
    }

    fn symbol_at(&self, index: usize) -> Option<usize> {
        Some(self.start(Block::Symbols)? + index * SYMBOL_BYTES)
    }

    fn name(&self, index: usize) -> Option<&'a str> {
        self.text(self.symbol_at(index)?)
    }

    fn range(&self, table: Block, index: usize) -> Option<std::ops::Range<usize>> {
        let at = self.start(table)? + 4 * index;
        Some(self.number(at)?..self.number(at + 4)?)
    }

    fn data(&self, index: usize) -> Option<&'a [u8]> {
        self.bytes.get(self.start(Block::Data)?..)?.get(self.range(Block::DataIndex, index)?)
    }

    fn listed(&self, (package, symbol): Key) -> Option<usize> {
        let list = match package {
            OWN => Block::Symbols,
            SHORT_HASHED => Block::ShortHashed,
            HASHED => Block::Hashed,
            UNPACKAGED => Block::Unpackaged,
            _ => return None,
        };
        Some(self.first(list)? + symbol as usize)
    }

    fn sketch(&self, index: usize, root: &[u8]) -> Option<Sketch> {
        let (name, at) = (self.name(index)?, self.symbol_at(index)?);
        let mut numbers = vec![mark(&without(self.data(index)?, root)), self.number(at + 13)? as u64];
        let mut referents = Vec::new();
        for relocation in self.range(Block::RelocationIndex, index)? {
            let at = self.start(Block::Relocations)? + relocation * RELOCATION_BYTES;
            let key = self.key(at + 15)?;
            let (referent, name) = match self.listed(key) {
                Some(own) if own < self.first(Block::UnpackagedImports)? => (Referent::Sketch(own), self.name(own)?),
                Some(import) => (named(self.name(import)?), self.name(import)?),
                None => match self.import_names.get(&key) {
                    Some(name) => (named(name), *name),
                    // One of the runtime's functions, or nothing.
                    None => (named(&format!("{key:?}")), ""),
                },
            };
            // These only order the packages' starts, and come and go with each import.
            if !name.ends_with("..inittask") {
                numbers.push(mark(&self.array::<15>(at)?));
                referents.push(referent);
            }
        }
        let is_hashed = (self.first(Block::ShortHashed)?..self.first(Block::Unpackaged)?).contains(&index);
        let is_literal = name.is_empty() || is_hashed || regex_is_match!(r"\.\.(stmp_|\w+\.)\d+$", name);
        let is_wrapper =
            u16::from_le_bytes(self.array(at + 8)?) == ASSEMBLY_ABI && self.table(index, LINE_TABLE).is_some();
        let label = (!is_literal).then(|| mark(name.as_bytes()));
        let name = Some(mark(name.as_bytes())).filter(|_| !name.is_empty() && !is_hashed && !is_wrapper);
        Some(Sketch { name, label, content: mark_of_numbers(&numbers), referents, place: None })
    }

    /// Each value of a function's table, with the offset at which it ends.
    fn table(&self, index: usize, kind: u8) -> Option<impl Iterator<Item = (i64, u64)>> {
        let first = self.start(Block::Auxiliaries)?;
        let mut places = self.range(Block::AuxiliaryIndex, index)?.map(|entry| first + entry * AUXILIARY_BYTES);
        let at = places.find(|&at| self.bytes.get(at) == Some(&kind))?;
        let mut rest = self.data(self.listed(self.key(at + 1)?)?)?;
        let (mut value, mut end) = (-1, 0);
        Some(std::iter::from_fn(move || {
            let (step, used) = i64::decode_var(rest)?;
            let (length, more) = u64::decode_var(&rest[used..])?;
            rest = &rest[used + more..];
            (value, end) = (value + step, end + length);
            Some((value, end))
        }))
    }

    /// Where its first code stems from. For a wrapper of the compiler's that is the function which it has inlined.
    fn place(&self, index: usize) -> Option<(&'a str, u32)> {
        let mut start = 0;
        for (file, end) in self.table(index, FILE_TABLE)? {
            let file = self.text(self.start(Block::Files)? + 8 * usize::try_from(file).ok()?)?;
            if !file.ends_with("<autogenerated>") {
                let (line, _) = self.table(index, LINE_TABLE)?.find(|&(_, end)| end > start)?;
                return Some((file, line.try_into().ok()?));
            }
            start = end;
        }
        None
    }
}

fn named(name: &str) -> Referent {
    let name = mark(name.as_bytes());
    Referent::Named { name, label: name }
}
