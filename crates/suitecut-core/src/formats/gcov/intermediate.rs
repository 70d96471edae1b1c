//! The output of `gcov -i` in GCC 4.9 to 8 and in LLVM: one `key:value` record a line, without the source.

use std::path::Path;

use hashbrown::HashMap;

use crate::Result;
use crate::formats::fields::{count, line_number, malformed, name, split};
use crate::formats::input;
use crate::formats::sink::{Sink, branch_name};
use crate::model::FileId;

#[derive(Default)]
struct Parser {
    file: Option<FileId>,
    /// How many branches each line of the file has listed.
    branches: HashMap<u32, usize>,
}

pub(crate) fn read(path: &Path, sink: &mut Sink<'_, '_>) -> Result<()> {
    let mut parser = Parser::default();
    let ended = input::each_line(path, |line| parser.record(line, sink).ok_or_else(|| malformed(line)))?;
    if ended { Ok(()) } else { Err(input::cut_short("its last line has no end")) }
}

impl Parser {
    fn record(&mut self, line: &[u8], sink: &mut Sink<'_, '_>) -> Option<()> {
        let Some((key, value)) = split(line, b':') else { return line.is_empty().then_some(()) };
        match (key, self.file) {
            (b"file", _) => *self = Self { file: sink.file(&name(value), None), ..Self::default() },
            (b"lcount", Some(file)) => {
                let mut fields = value.split(|&byte| byte == b',');
                sink.line(file, line_number(fields.next()?)?, count(fields.next()?)?);
            }
            (b"function", Some(file)) => {
                let (start, rest) = split(value, b',')?;
                let (second, rest) = split(rest, b',')?;
                // GCC 8 puts the end line before the count.
                let (end, calls, function) =
                    match split(rest, b',').and_then(|(third, rest)| Some((count(third)?, rest))) {
                        Some((calls, function)) => (line_number(second)?, calls, function),
                        None => (0, count(second)?, rest),
                    };
                sink.function(file, &name(function), (line_number(start)?, end), calls);
            }
            (b"branch", Some(file)) => {
                let (number, state) = split(value, b',')?;
                let number = line_number(number)?;
                let listed = self.branches.entry(number).or_default();
                sink.branch(file, number, &branch_name(*listed, ""), i64::from(state == b"taken"));
                *listed += 1;
            }
            _ => {}
        }
        Some(())
    }
}
