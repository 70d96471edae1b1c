//! The source line of each stretch of code in an ELF object, from its DWARF line table.

use std::collections::HashMap;

use gimli::{AttributeValue, DebugLine, DebugLineOffset, EndianSlice, LittleEndian};
use object::{File, Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionIndex};

type Slice<'a> = EndianSlice<'a, LittleEndian>;

/// Empty for an object without debug information.
#[derive(Default)]
pub(crate) struct LineTable {
    /// As the compiler named them.
    pub(crate) files: Vec<String>,
    rows: HashMap<SectionIndex, Vec<Row>>,
}

/// It holds from its offset in the section up to that of the next row.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    pub(crate) offset: u32,
    pub(crate) file: usize,
    pub(crate) line: u32,
}

impl LineTable {
    pub(crate) fn of(object: &File) -> Self {
        Self::read(object).filter(|_| object.is_64() && object.is_little_endian()).unwrap_or_default()
    }

    /// Ascending.
    pub(crate) fn rows(&self, section: SectionIndex) -> &[Row] {
        self.rows.get(&section).map_or(&[], Vec::as_slice)
    }

    fn read(object: &File) -> Option<Self> {
        let bytes = relocated(object)?;
        let program = DebugLine::new(&bytes, LittleEndian).program(DebugLineOffset(0), 8, None, None).ok()?;
        let strings = object.section_by_name(".debug_line_str").and_then(|it| it.data().ok()).unwrap_or_default();
        let text = |value: AttributeValue<Slice>| match value {
            AttributeValue::String(text) => Some(text.to_string_lossy().into_owned()),
            AttributeValue::DebugLineStrRef(at) => {
                Some(String::from_utf8_lossy(strings.get(at.0..)?.split(|&byte| byte == 0).next()?).into_owned())
            }
            _ => None,
        };
        let header = program.header();
        let path = |index: u64| {
            let file = header.file(index)?;
            let folder = file.directory(header).and_then(text).unwrap_or_default();
            Some(std::path::Path::new(&folder).join(text(file.path_name())?).to_string_lossy().into_owned())
        };
        // Files count from 0 or from 1, depending on the version.
        let files = (0..=header.file_names().len() as u64).map(|index| path(index).unwrap_or_default()).collect();
        let mut table = Self { files, rows: HashMap::new() };
        let mut rows = program.rows();
        while let Some((_, row)) = rows.next_row().ok()? {
            let file = row.file_index() as usize;
            if !row.end_sequence() && file < table.files.len() {
                let line = row.line().map_or(0, |line| line.get() as u32);
                let of_section = table.rows.entry(SectionIndex((row.address() >> 32) as usize)).or_default();
                of_section.push(Row { offset: row.address() as u32, file, line });
            }
        }
        Some(table)
    }
}

/// The table, with the number of its section in the upper half of each address.
fn relocated(object: &File) -> Option<Vec<u8>> {
    let section = object.section_by_name(".debug_line")?;
    let mut bytes = section.data().ok()?.to_vec();
    for (at, relocation) in section.relocations() {
        let RelocationTarget::Symbol(index) = relocation.target() else { return None };
        let symbol = object.symbol_by_index(index).ok()?;
        let value =
            (symbol.section_index()?.0 as u64) << 32 | symbol.address().wrapping_add_signed(relocation.addend());
        let length = Some(usize::from(relocation.size() / 8)).filter(|length| [4, 8].contains(length))?;
        bytes.get_mut(at as usize..at as usize + length)?.copy_from_slice(&value.to_le_bytes()[..length]);
    }
    Some(bytes)
}
