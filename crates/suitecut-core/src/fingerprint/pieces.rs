//! Cuts an ELF object into pieces, and says where each relocation leads.
//!
//! A piece is a whole section, since offsets within one are settled without relocations. With `-ffunction-sections`
//! and `-fdata-sections` that is one function or variable. Only pools of literals are cut further, at their labels.

use std::collections::HashMap;
use std::ops::Range;

use itertools::Itertools;
use object::elf::{self, SHF_ALLOC, SHF_EXECINSTR, SHF_GROUP, SHF_MERGE, SHF_STRINGS, SHF_TLS, SHF_WRITE};
use object::{
    Architecture, File, Object, ObjectSection, ObjectSymbol, Relocation, RelocationFlags, RelocationKind,
    RelocationTarget, Section, SectionFlags, SectionIndex, SymbolIndex, SymbolKind,
};

/// The sections whose content is reached only through references.
const PLAIN_SECTIONS: [&str; 14] = [
    ".text",
    ".rodata",
    ".data",
    ".bss",
    ".tdata",
    ".tbss",
    ".sdata",
    ".sbss",
    ".srodata",
    ".ldata",
    ".lbss",
    ".lrodata",
    ".gcc_except_table",
    ".toc",
];
/// The sections that describe the code to tools.
const DESCRIBING_SECTIONS: [&str; 5] = [".eh_frame", ".note", ".sframe", ".ARM.exidx", "__patchable_function_entries"];
const COUNTERS: [&str; 3] = ["__gcov0.", "__llvm_gcov_ctr", "__profc_"];
/// What coverage and the address sanitizer add besides.
const TOOLING: [&str; 13] = [
    "__gcov",
    ".LPBX",
    "__llvm_gcov",
    "__llvm_internal_gcov",
    "__llvm_prf",
    "__llvm_cov",
    "__profd_",
    "_sub_I_00100_",
    "_sub_D_00100_",
    "_sub_I_00099_",
    "_sub_D_00099_",
    "asan.module_",
    "asan_globals",
];
/// An x86-64 displacement counts from the end of its instruction: 4 bytes on, or up to 4 more.
const DISPLACEMENT: i64 = 4;
/// This instruction ends with its displacement.
const LEA: u8 = 0x8d;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Plain,
    /// Takes effect though nothing refers to it: a list of constructors, or a section of the project's own.
    Start,
    Counters,
    Tooling,
}

pub(crate) struct Piece<'a> {
    pub(crate) section: &'a str,
    pub(crate) section_index: SectionIndex,
    pub(crate) purpose: Purpose,
    pub(crate) is_code: bool,
    /// The linker keeps one of the copies that objects have of it.
    pub(crate) is_grouped: bool,
    /// Its size, its alignment and its access rights.
    pub(crate) shape: [u64; 3],
    pub(crate) bytes: &'a [u8],
    /// Where it begins in its section.
    pub(crate) start: u64,
    pub(crate) symbols: Vec<SymbolIndex>,
    pub(crate) references: Vec<Reference>,
}

pub(crate) struct Reference {
    pub(crate) offset: u64,
    pub(crate) kind: u32,
    pub(crate) target: Target,
    pub(crate) addend: i64,
}

#[derive(Clone, Copy)]
pub(crate) enum Target {
    /// One that the linker looks up by name.
    Symbol(SymbolIndex),
    Piece(usize),
    Nothing,
}

struct Cutter<'a, 'f> {
    file: &'f File<'a>,
    pieces: Vec<Piece<'a>>,
    by_section: HashMap<SectionIndex, Range<usize>>,
}

pub(crate) fn cut<'a>(file: &File<'a>) -> object::Result<Vec<Piece<'a>>> {
    let symbols = file.symbols().filter(|symbol| symbol.kind() != SymbolKind::Section);
    let mut symbols = symbols.filter_map(|symbol| Some((symbol.section_index()?, symbol))).into_group_map();
    // Where addends lie in the bytes, as on 32-bit machines, we cannot tell which literal is meant.
    let mut first_relocations = file.sections().filter_map(|section| section.relocations().next());
    let cuts_pools = !first_relocations.any(|(_, relocation)| relocation.has_implicit_addend());

    let mut cutter = Cutter { file, pieces: Vec::new(), by_section: HashMap::new() };
    for section in file.sections().filter(|section| flags(section).contains(SHF_ALLOC)) {
        if !starts_with_any(section.name()?, &DESCRIBING_SECTIONS) {
            cutter.add(&section, &symbols.remove(&section.index()).unwrap_or_default(), cuts_pools)?;
        }
    }
    for section in file.sections() {
        cutter.add_references(&section)?;
    }
    if let Some(frames) = file.section_by_name(".eh_frame") {
        cutter.attach_exception_tables(&frames)?;
    }
    Ok(cutter.pieces)
}

impl<'a> Cutter<'a, '_> {
    fn add(&mut self, section: &Section<'a, '_>, symbols: &[object::Symbol], cuts_pools: bool) -> object::Result<()> {
        let name = section.name()?;
        let flags = flags(section);
        let is_code = flags.contains(SHF_EXECINSTR);
        let is_label = |symbol: &&object::Symbol| {
            flags.contains(SHF_MERGE) || symbol.name().is_ok_and(|name| name.starts_with(".LC"))
        };
        let labels = symbols.iter().filter(|_| cuts_pools && !is_code).filter(is_label);
        let mut starts: Vec<u64> = labels.map(ObjectSymbol::address).filter(|&start| start < section.size()).collect();
        // rustc's constants have no labels, nor have most of its texts. The linker cuts these pools at the same places.
        let size =
            name.strip_prefix(".rodata.cst").and_then(|size| size.parse().ok()).filter(|&size| cuts_pools && size > 0);
        starts.extend(size.into_iter().flat_map(|size| (0..section.size()).step_by(size)));
        let data = section.data()?;
        if cuts_pools && flags.contains(SHF_MERGE) && flags.contains(SHF_STRINGS) && name.contains(".str1.") {
            starts.extend(
                (0..data.len()).filter(|&at| at == 0 || data[at - 1] == 0 && data[at] != 0).map(|at| at as u64),
            );
        }
        let is_pool = !starts.is_empty();
        starts.push(0);
        starts.sort_unstable();
        starts.dedup();

        let rights = flags.0 & (SHF_WRITE.0 | SHF_EXECINSTR.0 | SHF_TLS.0);
        let purpose = purpose(name, symbols);
        let first = self.pieces.len();
        for (&start, end) in starts.iter().zip(starts.iter().copied().skip(1).chain([section.size()])) {
            let bytes = data.get(start as usize..end as usize).unwrap_or_default();
            self.pieces.push(Piece {
                section: name,
                section_index: section.index(),
                purpose,
                is_code,
                is_grouped: flags.contains(SHF_GROUP),
                shape: if is_pool { [0, 0, rights] } else { [section.size(), section.align(), rights] },
                bytes: if is_pool { without_padding(bytes) } else { bytes },
                start,
                symbols: Vec::new(),
                references: Vec::new(),
            });
        }
        let added = first..self.pieces.len();
        for symbol in symbols {
            let piece = self.piece_at(&added, symbol.address() as i64);
            self.pieces[piece].symbols.push(symbol.index());
        }
        self.by_section.insert(section.index(), added);
        Ok(())
    }

    fn piece_at(&self, pieces: &Range<usize>, offset: i64) -> usize {
        let begun = self.pieces[pieces.clone()].partition_point(|piece| piece.start as i64 <= offset);
        pieces.start + begun.saturating_sub(1)
    }

    fn add_references(&mut self, section: &Section) -> object::Result<()> {
        let Some(pieces) = self.by_section.get(&section.index()).cloned() else { return Ok(()) };
        for (offset, relocation) in section.relocations() {
            let from = self.piece_at(&pieces, offset as i64);
            let RelocationFlags::Elf { r_type } = relocation.flags() else { continue };
            for (target, addend) in self.targets(&relocation, &self.pieces[from], offset)? {
                let piece = &mut self.pieces[from];
                piece.references.push(Reference { offset: offset - piece.start, kind: r_type.0, target, addend });
            }
        }
        Ok(())
    }

    /// Where a relocation leads, and the addend from there. It is two literals where it could mean either.
    fn targets(&self, relocation: &Relocation, from: &Piece, at: u64) -> object::Result<Vec<(Target, i64)>> {
        let RelocationTarget::Symbol(index) = relocation.target() else {
            return Ok(vec![(Target::Nothing, relocation.addend())]);
        };
        let symbol = self.file.symbol_by_index(index)?;
        let pieces = symbol.section_index().and_then(|section| self.by_section.get(&section));
        let Some(pieces) = pieces.filter(|_| symbol.is_local()) else {
            return Ok(vec![(Target::Symbol(index), relocation.addend())]);
        };
        let offset = (symbol.address() as i64).wrapping_add(relocation.addend());
        let target = |piece: usize| (Target::Piece(piece), offset.wrapping_sub(self.pieces[piece].start as i64));
        if symbol.kind() != SymbolKind::Section {
            return Ok(vec![target(self.piece_at(pieces, symbol.address() as i64))]);
        }
        let is_displacement = from.is_code
            && relocation.kind() == RelocationKind::Relative
            && self.file.architecture() == Architecture::X86_64;
        let meant = if is_displacement { offset.wrapping_add(DISPLACEMENT) } else { offset };
        let piece = self.piece_at(pieces, meant);
        let is_lea = at.checked_sub(2).and_then(|opcode| from.bytes.get(opcode as usize)) == Some(&LEA);
        let is_sure = !is_displacement || is_lea || self.pieces[piece].start as i64 == meant;
        let last = if is_sure { piece } else { self.piece_at(pieces, meant.wrapping_add(DISPLACEMENT)) };
        Ok((piece..=last).map(target).collect())
    }

    /// Only the unwinder's frame of a function refers to its table: first to the code, then to the table.
    fn attach_exception_tables(&mut self, frames: &Section) -> object::Result<()> {
        let mut function = None;
        for (_, relocation) in frames.relocations().sorted_by_key(|(offset, _)| *offset) {
            let RelocationTarget::Symbol(index) = relocation.target() else { continue };
            let section = self.file.symbol_by_index(index)?.section_index();
            let Some(piece) = section.and_then(|section| Some(self.by_section.get(&section)?.start)) else { continue };
            if self.pieces[piece].is_code {
                function = Some(piece);
            } else if let Some(function) = function.filter(|_| self.pieces[piece].section.starts_with(".gcc_except")) {
                let table = Reference { offset: 0, kind: 0, target: Target::Piece(piece), addend: 0 };
                self.pieces[function].references.push(table);
            }
        }
        Ok(())
    }
}

fn flags(section: &Section) -> elf::SectionFlags {
    match section.flags() {
        SectionFlags::Elf { sh_flags, .. } => sh_flags,
        _ => elf::SectionFlags::default(),
    }
}

fn purpose(section: &str, symbols: &[object::Symbol]) -> Purpose {
    let typed = symbols.iter().filter(|symbol| symbol.kind() != SymbolKind::Unknown);
    let names: Vec<&str> = typed.filter_map(|symbol| symbol.name().ok()).collect();
    // A section that the tools share with the project's own definitions is the project's.
    let holds_only = |starts: &[&str]| !names.is_empty() && names.iter().all(|name| starts_with_any(name, starts));
    let is_plain =
        |plain: &&str| section.strip_prefix(plain).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    if holds_only(&COUNTERS) || section == "__llvm_prf_cnts" {
        Purpose::Counters
    } else if holds_only(&TOOLING) || starts_with_any(section, &TOOLING) {
        Purpose::Tooling
    } else if PLAIN_SECTIONS.iter().any(is_plain) {
        Purpose::Plain
    } else {
        Purpose::Start
    }
}

fn starts_with_any(name: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| name.starts_with(start))
}

/// How many zeros follow a literal depends on its neighbours.
fn without_padding(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}
