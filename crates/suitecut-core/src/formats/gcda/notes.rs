//! Decodes a .gcno file: the flow graph of each function of one object, and the lines of each block.

use hashbrown::HashMap;

use super::records::{Damage, Decoded, Header, TAG_ARCS, TAG_BLOCKS, TAG_FUNCTION, TAG_LINES, Words};

const ARC_ON_TREE: u32 = 1;
const ARC_FAKE: u32 = 2;

pub(super) struct Notes {
    /// clang's `llvm-cov gcov` gives blocks to lines by other rules than gcov.
    pub(super) from_clang: bool,
    /// The compiler's working folder, from GCC 9.
    pub(super) folder: Option<String>,
    pub(super) files: Vec<String>,
    pub(super) functions: Vec<Function>,
}

#[derive(Default)]
pub(super) struct Function {
    pub(super) ident: u32,
    /// Of the function's position and of its graph.
    pub(super) checksums: [u32; 2],
    pub(super) name: String,
    /// Written by the compiler, such as an implicit destructor. gcov leaves these out.
    pub(super) artificial: bool,
    /// An index into [`Notes::files`].
    pub(super) file: u32,
    pub(super) start_line: u32,
    pub(super) end_line: Option<u32>,
    /// Block 0 is the entry and block 1 the exit.
    pub(super) blocks: u32,
    /// In the file's order, which is that of the counters.
    pub(super) arcs: Vec<Arc>,
    pub(super) runs: Vec<Run>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Arc {
    pub(super) from: u32,
    pub(super) to: u32,
    /// False for an arc of the spanning tree, whose count follows from the others.
    pub(super) counted: bool,
    /// Stands for a call that does not return.
    pub(super) fake: bool,
}

/// Lines of one file that a block lists together.
pub(super) struct Run {
    pub(super) block: u32,
    pub(super) file: u32,
    pub(super) lines: Vec<u32>,
}

#[derive(Default)]
struct Files<'a> {
    names: Vec<String>,
    index: HashMap<&'a [u8], u32>,
}

impl<'a> Files<'a> {
    /// Like gcov, takes `./a.h` and `a.h` for one file, since their lines are counted together.
    fn intern(&mut self, written: &'a [u8]) -> u32 {
        *self.index.entry(written).or_insert_with(|| {
            let name = path_clean::clean(&*String::from_utf8_lossy(written)).to_string_lossy().into_owned();
            self.names.iter().position(|known| *known == name).unwrap_or_else(|| {
                self.names.push(name);
                self.names.len() - 1
            }) as u32
        })
    }
}

impl Notes {
    pub(super) fn decode(header: Header<'_>) -> Decoded<Notes> {
        let Header { version, rest: mut words, .. } = header;
        let major = version.major();
        let folder = if major >= 9 { Some(words.string()?) } else { None };
        if major >= 8 {
            let _marks_unexecuted_blocks = words.word()?;
        }
        // Newer clang passes for GCC 11.1, but unlike GCC it records no working folder.
        let from_clang =
            version.is_old_clang() || (version.to_string() == "B11*" && matches!(folder, Some(b"" | b".")));
        let folder = folder.filter(|folder| !matches!(*folder, b"" | b"."));

        let mut files = Files::default();
        let mut functions: Vec<Function> = Vec::new();
        while let Some(record) = words.record()? {
            match (record.tag, functions.last_mut()) {
                (TAG_FUNCTION, _) => functions.push(Function::decode(record.data, major, &mut files)?),
                (TAG_BLOCKS, Some(function)) if function.blocks == 0 => {
                    let mut data = record.data;
                    function.blocks = if major >= 8 { data.word()? } else { (data.len() / 4) as u32 };
                }
                (TAG_ARCS, Some(function)) => function.decode_arcs(record.data)?,
                (TAG_LINES, Some(function)) => function.decode_lines(record.data, &mut files)?,
                _ => {}
            }
        }
        for function in &functions {
            // Nearly every block has an arc, so this also bounds the memory that a block count can claim.
            if function.arcs.is_empty() || function.blocks as usize > 2 * function.arcs.len() + 16 {
                return Err(Damage::Truncated);
            }
        }
        let folder = folder.map(|folder| String::from_utf8_lossy(folder).into_owned());
        Ok(Notes { from_clang, folder, files: files.names, functions })
    }
}

impl Function {
    fn decode<'a>(mut data: Words<'a>, major: u32, files: &mut Files<'a>) -> Decoded<Function> {
        let ident = data.word()?;
        let checksums = [data.word()?, data.word()?];
        let name = String::from_utf8_lossy(data.string()?).into_owned();
        let artificial = major >= 8 && data.word()? != 0;
        let file = files.intern(data.string()?);
        let start_line = data.word()?;
        let end_line = if major >= 8 { Some(data.word().and_then(|_column| data.word())?) } else { None };
        Ok(Function { ident, checksums, name, artificial, file, start_line, end_line, ..Function::default() })
    }

    fn block(&self, data: &mut Words<'_>) -> Decoded<u32> {
        let block = data.word()?;
        if block < self.blocks { Ok(block) } else { Err(Damage::Inconsistent("a record names a missing block")) }
    }

    fn decode_arcs(&mut self, mut data: Words<'_>) -> Decoded<()> {
        let from = self.block(&mut data)?;
        while !data.is_empty() {
            let to = self.block(&mut data)?;
            let flags = data.word()?;
            self.arcs.push(Arc { from, to, counted: flags & ARC_ON_TREE == 0, fake: flags & ARC_FAKE != 0 });
        }
        Ok(())
    }

    fn decode_lines<'a>(&mut self, mut data: Words<'a>, files: &mut Files<'a>) -> Decoded<()> {
        let block = self.block(&mut data)?;
        loop {
            match data.word()? {
                0 => match data.string()? {
                    b"" => return Ok(()),
                    name => self.runs.push(Run { block, file: files.intern(name), lines: Vec::new() }),
                },
                line => match self.runs.last_mut() {
                    Some(run) if run.block == block => run.lines.push(line),
                    _ => return Err(Damage::Inconsistent("a line has no file")),
                },
            }
        }
    }
}
