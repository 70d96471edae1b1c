//! The framing that .gcno and .gcda files share: a header, then records of tag, length and data.
//!
//! The layout is that of GCC's `gcov-io.h`, checked against files from each supported compiler.

pub(super) const NOTES_MAGIC: &[u8; 4] = b"gcno";
pub(super) const DATA_MAGIC: &[u8; 4] = b"gcda";

pub(super) const TAG_FUNCTION: u32 = 0x0100_0000;
pub(super) const TAG_BLOCKS: u32 = 0x0141_0000;
pub(super) const TAG_ARCS: u32 = 0x0143_0000;
pub(super) const TAG_LINES: u32 = 0x0145_0000;
pub(super) const TAG_ARC_COUNTS: u32 = 0x01a1_0000;
pub(super) const TAG_SUMMARY: u32 = 0xa100_0000;

/// Why a file cannot be decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Damage {
    WrongMagic,
    Truncated,
    Inconsistent(&'static str),
    /// The counters belong to another compile than the notes.
    OtherCompile,
}

pub(super) type Decoded<T> = Result<T, Damage>;

/// The four version characters, such as `B22*` for GCC 12.2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::Display)]
#[display("{}", _0.escape_ascii())]
pub(super) struct Version([u8; 4]);

impl Version {
    /// The major version of the GCC whose layout the file has.
    pub(super) fn major(self) -> u32 {
        match self.0 {
            [tens @ b'A'..=b'Z', ones @ b'0'..=b'9', ..] => u32::from(tens - b'A') * 10 + u32::from(ones - b'0'),
            [major @ b'0'..=b'9', ..] => u32::from(major - b'0'),
            _ => 0,
        }
    }

    /// clang 11 and later pass for GCC 4.8, until they took up the layout of GCC 11.
    pub(super) fn is_old_clang(self) -> bool {
        &self.0 == b"408*"
    }

    pub(super) fn is_known(self) -> bool {
        self.is_old_clang() || (8..=15).contains(&self.major())
    }
}

/// Whether `bytes` begin with `magic`, in either byte order.
pub(super) fn has_magic(bytes: &[u8], magic: &[u8; 4]) -> bool {
    bytes.first_chunk().is_some_and(|&word| word == *magic || u32::from_le_bytes(word).to_be_bytes() == *magic)
}

/// A cursor over the words of a file, or of one record.
#[derive(Clone, Copy)]
pub(super) struct Words<'a> {
    bytes: &'a [u8],
    big_endian: bool,
    /// Bytes per unit of length: lengths count words up to GCC 11 and bytes from GCC 12.
    unit: usize,
}

/// The start of a file. Only `version` and `stamp` can be trusted when the version is unknown.
pub(super) struct Header<'a> {
    pub(super) version: Version,
    /// Equal in a .gcno and a .gcda of one compile.
    pub(super) stamp: u32,
    pub(super) rest: Words<'a>,
}

impl<'a> Header<'a> {
    pub(super) fn read(bytes: &'a [u8], magic: &[u8; 4]) -> Decoded<Self> {
        let mut rest = Words { bytes, big_endian: bytes.starts_with(magic), unit: 4 };
        if rest.word()?.to_be_bytes() != *magic {
            return Err(Damage::WrongMagic);
        }
        let version = Version(rest.word()?.to_be_bytes());
        let stamp = rest.word()?;
        if version.major() >= 12 {
            rest.unit = 1;
            let _checksum = rest.word()?;
        }
        Ok(Header { version, stamp, rest })
    }
}

pub(super) struct Record<'a> {
    pub(super) tag: u32,
    pub(super) data: Words<'a>,
    /// The bytes of zeros that a negative length stands for; the record then has no data.
    pub(super) zeros: usize,
}

impl<'a> Words<'a> {
    pub(super) fn len(&self) -> usize {
        self.bytes.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    pub(super) fn word(&mut self) -> Decoded<u32> {
        let (&word, rest) = self.bytes.split_first_chunk().ok_or(Damage::Truncated)?;
        self.bytes = rest;
        Ok(if self.big_endian { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) })
    }

    fn take(&mut self, units: u32) -> Decoded<&'a [u8]> {
        let length = (units as usize).saturating_mul(self.unit);
        self.bytes.split_off(..length).ok_or(Damage::Truncated)
    }

    pub(super) fn string(&mut self) -> Decoded<&'a [u8]> {
        let units = self.word()?;
        let padded = self.take(units)?;
        Ok(&padded[..memchr::memchr(0, padded).unwrap_or(padded.len())])
    }

    /// The rest as 64-bit counters, whose low word comes first in either byte order.
    pub(super) fn counters(&self) -> impl Iterator<Item = i64> {
        let big_endian = self.big_endian;
        self.bytes.as_chunks().0.iter().map(move |&bytes| match big_endian {
            true => i64::from_be_bytes(bytes).rotate_left(32),
            false => i64::from_le_bytes(bytes),
        })
    }

    /// The next record, or `None` at tag 0 or at the end of the file.
    pub(super) fn record(&mut self) -> Decoded<Option<Record<'a>>> {
        let tag = if self.is_empty() { 0 } else { self.word()? };
        if tag == 0 {
            return Ok(None);
        }
        let length = self.word()?.cast_signed();
        let zeros = (length.min(0).unsigned_abs() as usize).saturating_mul(self.unit);
        let bytes = self.take(length.max(0).unsigned_abs())?;
        Ok(Some(Record { tag, data: Words { bytes, ..*self }, zeros }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_name_their_gcc() {
        for (text, major, known) in [
            (b"A75*", 7, false),
            (b"A85*", 8, true),
            (b"B53*", 15, true),
            (b"B61*", 16, false),
            (b"408*", 4, true),
            (b"408R", 4, false),
        ] {
            assert_eq!((Version(*text).major(), Version(*text).is_known()), (major, known));
        }
    }

    #[test]
    fn big_endian_files_keep_the_low_word_of_a_counter_first() {
        let words = [0x6763_6461, u32::from_be_bytes(*b"B13*"), 7, TAG_ARC_COUNTS, 2, 5, 1];
        for encode in [u32::to_be_bytes, u32::to_le_bytes] {
            let bytes = words.map(encode).concat();
            let mut header = Header::read(&bytes, DATA_MAGIC).unwrap();
            assert_eq!((header.version.major(), header.stamp), (11, 7));
            let record = header.rest.record().unwrap().unwrap();
            assert_eq!(record.data.counters().collect::<Vec<_>>(), [(1 << 32) + 5]);
        }
    }
}
