//! Text files that people type or save, and lists of tests among them.

use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::Path;

use hashbrown::{HashMap, HashSet};

use crate::{Error, InFile, Result};

/// The largest typed or saved file: room for a million tests with long commands.
pub(crate) const LARGEST_TEXT: u64 = 1 << 30;

/// Reads a file as UTF-8, or as UTF-16 if its byte order mark says so.
pub fn read(path: &Path) -> Result<String> {
    let too_large =
        || Error::new("the file is larger than the limit of 1 GiB").cure("Check that it is the right file.");
    read_up_to(path, LARGEST_TEXT, |file| file, too_large).and_then(|bytes| decode(&bytes)).in_file(path)
}

/// The bytes that `reader` makes of a file, unless they or the file's own are more than `limit`.
pub(crate) fn read_up_to<R: Read>(
    path: &Path,
    limit: u64,
    reader: fn(File) -> R,
    too_large: fn() -> Error,
) -> Result<Vec<u8>> {
    let file = File::open(path)?;
    let mut bytes = Vec::new();
    let fits = file.metadata()?.len() <= limit && reader(file).take(limit + 1).read_to_end(&mut bytes)? as u64 <= limit;
    if fits { Ok(bytes) } else { Err(too_large()) }
}

/// A file's text, or none if it cannot be read. That suits only those who look for signs in it.
pub(crate) fn text_of(path: impl AsRef<Path>) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()
}

pub(crate) fn decode(bytes: &[u8]) -> Result<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        let before = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        let line = before.matches('\n').count() as u64 + 1;
        return Err(Error::new("this is not UTF-8 text").at_line(line).cure("Save the file as UTF-8."));
    }
    Ok(text.into_owned())
}

/// Each line with its number, whether it ends in LF, CRLF or CR.
pub(crate) fn numbered_lines(text: &str) -> impl Iterator<Item = (u64, &str)> {
    (1..).zip(text.lines().flat_map(|line| line.split('\r')))
}

/// The candidate that `typed` is most likely a slip for, if any is close.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let near = candidates.into_iter().filter(|candidate| candidate.len().abs_diff(typed.len()) <= 8);
    let scored =
        near.map(|candidate| (strsim::normalized_damerau_levenshtein(&typed, &candidate.to_lowercase()), candidate));
    scored.filter(|&(score, _)| score >= 0.5).min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, candidate)| candidate)
}

/// A list file, matched against the tests that exist.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct TestList {
    /// Places among the known names, in the file's order, each once.
    pub tests: Vec<usize>,
    /// Lines that name no test.
    pub unknown: Vec<(u64, String)>,
}

impl TestList {
    /// Reads one name a line. A line that is exactly a name always means that test; otherwise blank lines, `#`
    /// comments, a header, padding, bullets, quotes, empty cells and letter case are forgiven.
    pub fn read(path: &Path, known: &[&str]) -> Result<Self> {
        Ok(Self::parse(&read(path)?, known))
    }

    /// Like [`TestList::read`], but a line that names no test is an error.
    pub fn read_known(path: &Path, known: &[&str]) -> Result<Vec<usize>> {
        let list = Self::read(path, known)?;
        let Some((line, typed)) = list.unknown.first() else { return Ok(list.tests) };
        let others = match list.unknown.len() {
            1 => String::new(),
            count => format!(" ({count} lines name no test)"),
        };
        let cure = match closest(typed, known.iter().copied()) {
            Some(name) => format!("Did you mean `{name}`?"),
            None => "Put one test name on each line, and start titles and remarks with #.".into(),
        };
        Err(Error::new(format!("there is no test named `{typed:.200}`{others}"))
            .in_file(path)
            .at_line(*line)
            .cure(cure))
    }

    fn parse(text: &str, known: &[&str]) -> Self {
        let exact: HashMap<&str, usize> = known.iter().copied().zip(0..).collect();
        // `None` where several tests differ only in case.
        let folded = std::cell::LazyCell::new(|| {
            let mut folded = HashMap::new();
            for (index, name) in known.iter().enumerate() {
                folded.entry(name.to_lowercase()).and_modify(|only| *only = None).or_insert(Some(index));
            }
            folded
        });
        let mut list = Self::default();
        let mut seen = HashSet::new();
        for (number, line) in numbered_lines(text) {
            let bare = undecorated(line);
            let found = [line, line.trim(), &bare].iter().find_map(|&name| exact.get(name).copied());
            let header = || list.tests.is_empty() && is_header(&bare);
            match found.or_else(|| *folded.get(&bare.to_lowercase())?) {
                Some(test) if seen.insert(test) => list.tests.push(test),
                None if !(bare.is_empty() || bare.starts_with('#') || header()) => list.unknown.push((number, bare)),
                _ => {}
            }
        }
        list
    }
}

fn undecorated(line: &str) -> String {
    let line = line.split_once(" #").map_or(line, |(name, _remark)| name);
    let line = line.trim_matches(|c: char| c.is_whitespace() || c == ',' || c == ';');
    let line = line.strip_prefix("- ").or_else(|| line.strip_prefix("* ")).unwrap_or(line);
    match line.strip_prefix('"').and_then(|line| line.strip_suffix('"')) {
        Some(quoted) => quoted.replace("\"\"", "\""),
        None => line.to_owned(),
    }
}

fn is_header(line: &str) -> bool {
    let letters: String = line.chars().filter(|c| c.is_alphanumeric()).collect();
    ["test", "tests", "name", "testname", "testcase", "testid"].contains(&letters.to_lowercase().as_str())
}

/// Writes one name a line.
pub fn write_list<'a>(path: &Path, names: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let names: Vec<&str> = names.into_iter().collect();
    if let Some(name) = names.iter().find(|name| name.contains(['\n', '\r'])) {
        return Err(Error::new(format!("the test name {name:?} holds a line break, which a list file cannot carry"))
            .in_file(path)
            .cure("Rename the test, or take the list from --json."));
    }
    let mut file = BufWriter::new(File::create(path).in_file(path)?);
    names.iter().try_for_each(|name| writeln!(file, "{name}")).and_then(|()| file.flush()).in_file(path)
}

/// At most so many bytes from the start of a file. Anything else has none: opening a pipe would wait for a writer.
pub(crate) fn head(path: &Path, most: u64) -> std::io::Result<Vec<u8>> {
    let mut head = Vec::new();
    if path.metadata()?.is_file() {
        std::fs::File::open(path)?.take(most).read_to_end(&mut head)?;
    }
    Ok(head)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typed_list_reads_like_a_clean_one() {
        let known = ["add", "sub \"x\"", "#7", "Mul", "a", "A"];
        let typed = "Test name\r\n\r\n# smoke\r\n  add ;;\r\n\"sub \"\"x\"\"\"\r#7\n- MUL  # slow\nadd\nA\n";
        assert_eq!(TestList::parse(typed, &known), TestList { tests: vec![0, 1, 2, 3, 5], unknown: vec![] });
    }

    #[test]
    fn a_name_that_fits_two_tests_fits_none() {
        assert_eq!(TestList::parse("AB", &["ab", "Ab"]).unknown, [(1, "AB".to_owned())]);
    }

    #[test]
    fn an_unknown_name_is_an_error_with_its_line_and_a_guess() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "\u{feff}parse\nprnit\n").unwrap();
        let message = TestList::read_known(file.path(), &["parse", "print"]).unwrap_err().to_string();
        assert!(message.ends_with(":2: there is no test named `prnit`\nDid you mean `print`?"), "{message}");
    }
}
