//! Opens input files, gzipped or not, and enforces the limits on their size.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::{Error, Result};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const LONGEST_LINE: usize = 64 << 20;
/// Of a file that is held in memory whole, after decompression. Files read by the line have no such limit.
const LARGEST_DOCUMENT: u64 = 2 << 30;
/// Gzip may expand to this many bytes, or to [`LARGEST_EXPANSION`] times its size if that is more.
const FREE_EXPANSION: u64 = 256 << 20;
/// Real coverage compresses 5 to 150 times, and gzip can reach 1,032.
const LARGEST_EXPANSION: u64 = 500;
/// Of JSON arrays and objects, and of XML elements.
pub(super) const DEEPEST_NESTING: usize = 128;
const BLOCK: usize = 256 << 10;
const HEAD: usize = 16 << 10;

pub(super) fn cut_short(detail: &str) -> Error {
    Error::new(format!("the file is truncated or damaged: {detail}"))
        .cure("Copy it again, or run its test and write it again. A full disk or a killed tool leaves such files.")
}

pub(super) fn too_deep() -> Error {
    Error::new(format!("the nesting is deeper than the limit of {DEEPEST_NESTING} levels"))
        .cure("Check that it is a coverage file.")
}

/// The start of a record, short enough for a message.
pub(super) fn excerpt(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).chars().take(80).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

/// Decompresses, and fails once the data has grown more than any coverage file does.
struct Gunzip<R> {
    decoder: MultiGzDecoder<io::Take<R>>,
    produced: u64,
}

impl<R: Read> Gunzip<R> {
    fn new(compressed: R) -> Self {
        // What is left of the `Take` tells how much was consumed.
        Self { decoder: MultiGzDecoder::new(compressed.take(u64::MAX)), produced: 0 }
    }
}

impl<R: Read> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length =
            self.decoder.read(buffer).map_err(|error| io::Error::other(cut_short(&format!("gzip: {error}"))))?;
        self.produced += length as u64;
        let consumed = u64::MAX - self.decoder.get_ref().limit();
        if self.produced > FREE_EXPANSION.max(consumed.saturating_mul(LARGEST_EXPANSION)) {
            let cause =
                format!("its decompressed size is past the limit of 256 MiB or {LARGEST_EXPANSION} times its own");
            return Err(io::Error::other(Error::new(cause).cure("If it really is coverage, gunzip it first.")));
        }
        Ok(length)
    }
}

/// Recovers an error that [`Gunzip`] had to pass through `Read`.
fn read_error(error: io::Error) -> Error {
    error.downcast::<Error>().unwrap_or_else(Error::from)
}

fn open(path: &Path) -> Result<Box<dyn Read + Send>> {
    let mut file = File::open(path)?;
    let mut magic = Vec::with_capacity(GZIP_MAGIC.len());
    file.by_ref().take(GZIP_MAGIC.len() as u64).read_to_end(&mut magic)?;
    let gzipped = magic == GZIP_MAGIC;
    let whole = io::Cursor::new(magic).chain(file);
    Ok(if gzipped { Box::new(Gunzip::new(whole)) } else { Box::new(whole) })
}

/// Drops a byte order mark and turns UTF-16 into UTF-8. Other bytes pass as they are.
fn open_text(path: &Path) -> Result<impl Read + Send + use<>> {
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(open(path)?))
}

fn too_large(limit: u64) -> Error {
    Error::new(format!("the file is larger than the limit of {} GiB", limit >> 30))
        .cure("Check that it is the right file, and split it into several.")
}

/// Fails if a file is too large to be held in memory whole.
pub(super) fn check_size(path: &Path) -> Result<()> {
    if path.metadata()?.len() > LARGEST_DOCUMENT { Err(too_large(LARGEST_DOCUMENT)) } else { Ok(()) }
}

fn read_document(reader: impl Read, expected: u64, limit: u64) -> Result<Vec<u8>> {
    if expected > limit {
        return Err(too_large(limit));
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(expected as usize + 1).map_err(io::Error::from)?;
    let length = reader.take(limit + 1).read_to_end(&mut bytes).map_err(read_error)?;
    if length as u64 > limit { Err(too_large(limit)) } else { Ok(bytes) }
}

/// All of a binary file.
pub(super) fn bytes(path: &Path) -> Result<Vec<u8>> {
    bytes_up_to(path, LARGEST_DOCUMENT)
}

/// `limit` is a whole number of GiB.
pub(super) fn bytes_up_to(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let file = File::open(path)?;
    let bytes = read_document(&file, file.metadata()?.len(), limit)?;
    if bytes.starts_with(&GZIP_MAGIC) { read_document(Gunzip::new(bytes.as_slice()), 0, limit) } else { Ok(bytes) }
}

/// All of a file that a tool wrote. Tools copy paths and names byte for byte, so bad UTF-8 is replaced, not refused.
pub(super) fn text(path: &Path) -> Result<String> {
    let bytes = read_document(open_text(path)?, path.metadata()?.len(), LARGEST_DOCUMENT)?;
    Ok(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

/// The first few kilobytes, by which a format is recognised.
pub(super) fn head(path: &Path) -> Result<Vec<u8>> {
    let mut head = Vec::with_capacity(HEAD);
    match open_text(path)?.take(HEAD as u64).read_to_end(&mut head) {
        Err(error) if head.is_empty() => Err(read_error(error)),
        // The reader of the format will report the damage.
        _ => Ok(head),
    }
}

/// Whole lines of a file.
pub(super) struct Block {
    first_line: u64,
    bytes: Vec<u8>,
}

impl Block {
    /// Passes each line without its LF or CRLF, and puts the line's number into an error.
    #[inline]
    pub(super) fn each_line(&self, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let unended = (!self.is_ended()).then_some(self.bytes.len());
        let mut start = 0;
        for (number, end) in (self.first_line..).zip(memchr::memchr_iter(b'\n', &self.bytes).chain(unended)) {
            let line = &self.bytes[start..end];
            visit(line.strip_suffix(b"\r").unwrap_or(line)).map_err(|error| error.at_line(number))?;
            start = end + 1;
        }
        Ok(())
    }

    fn is_ended(&self) -> bool {
        self.bytes.ends_with(b"\n")
    }
}

/// Streams a text file as blocks, which threads can parse apart.
pub(super) struct Blocks {
    /// `None` after the end or an error.
    reader: Option<Box<dyn Read + Send>>,
    /// The start of a line that the last block left.
    rest: Vec<u8>,
    next_line: u64,
}

impl Blocks {
    pub(super) fn open(path: &Path) -> Result<Self> {
        Ok(Self { reader: Some(Box::new(open_text(path)?)), rest: Vec::new(), next_line: 1 })
    }

    fn read(&mut self) -> Result<Option<Block>> {
        let Some(mut reader) = self.reader.take() else { return Ok(None) };
        let mut bytes = std::mem::take(&mut self.rest);
        loop {
            let start = bytes.len();
            bytes.reserve(BLOCK);
            let length = reader.by_ref().take(BLOCK as u64).read_to_end(&mut bytes).map_err(read_error)?;
            // What came before `start` has no line end.
            if start + memchr::memchr(b'\n', &bytes[start..]).unwrap_or(length) > LONGEST_LINE {
                let error = Error::new("the line is longer than the limit of 64 MiB").at_line(self.next_line);
                return Err(error.cure("Check that it is a coverage file, and that its lines end in LF or CRLF."));
            }
            if length < BLOCK {
                break;
            }
            if let Some(last) = memchr::memrchr(b'\n', &bytes[start..]) {
                self.rest = bytes.split_off(start + last + 1);
                self.reader = Some(reader);
                break;
            }
        }
        let first_line = self.next_line;
        self.next_line += memchr::memchr_iter(b'\n', &bytes).count() as u64;
        Ok((!bytes.is_empty()).then_some(Block { first_line, bytes }))
    }
}

impl Iterator for Blocks {
    type Item = Result<Block>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

/// Passes each line of a text file, and tells whether the last one had its line end.
#[inline]
pub(super) fn each_line(path: &Path, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<bool> {
    let mut ended = true;
    for block in Blocks::open(path)? {
        let block = block?;
        block.each_line(&mut visit)?;
        ended = block.is_ended();
    }
    Ok(ended)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn file_of(bytes: &[u8]) -> tempfile::NamedTempFile {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(bytes).unwrap();
        file
    }

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    fn lines(bytes: &[u8]) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        each_line(file_of(bytes).path(), |line| {
            lines.push(String::from_utf8_lossy(line).into_owned());
            if line == b"bad" { Err(Error::new("bad")) } else { Ok(()) }
        })?;
        Ok(lines)
    }

    #[test]
    fn gzip_marks_and_line_ends_do_not_change_the_lines() {
        let utf16: Vec<u8> = "\u{feff}a\r\né\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in
            ["a\né".into(), "\u{feff}a\r\né\r\n".into(), utf16, [gzip(b"a\n"), gzip("é\n".as_bytes())].concat()]
        {
            assert_eq!(lines(&bytes).unwrap(), ["a", "é"]);
        }
    }

    #[test]
    fn lines_keep_their_numbers_across_blocks() {
        let text = format!("{}\n{}bad\n", "x".repeat(2 * BLOCK), "seven b\n".repeat(70_000));
        assert_eq!(lines(text.as_bytes()).unwrap_err().line(), Some(70_002));
    }

    #[test]
    fn truncated_gzip_is_an_error() {
        let whole = gzip(b"one\ntwo\n");
        assert!(lines(&whole[..whole.len() - 3]).unwrap_err().cause().contains("truncated"));
    }

    #[test]
    fn an_endless_line_is_refused() {
        let mut blocks = Blocks { reader: Some(Box::new(io::repeat(b'x'))), rest: Vec::new(), next_line: 1 };
        assert!(blocks.read().err().unwrap().cause().contains("64 MiB"));
    }

    #[test]
    fn runaway_expansion_is_refused() {
        let compressed = gzip(&vec![0; 1 << 20]);
        let mut gunzip = Gunzip { produced: FREE_EXPANSION - 1000, ..Gunzip::new(compressed.as_slice()) };
        let error = read_error(io::copy(&mut gunzip, &mut io::sink()).unwrap_err());
        assert!(error.cause().contains("decompressed size"));
    }
}
