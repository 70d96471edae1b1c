//! The name and the first bytes of a file, by which its format is recognised.

use std::borrow::Cow;
use std::path::Path;

use memchr::memmem;

pub(super) struct FileHead<'a> {
    pub(super) path: &'a Path,
    /// Without `.gz`.
    pub(super) name: Cow<'a, str>,
    pub(super) head: &'a [u8],
}

impl<'a> FileHead<'a> {
    pub(super) fn new(path: &'a Path, head: &'a [u8]) -> Self {
        let name = if path.extension().is_some_and(|it| it == "gz") { path.file_stem() } else { path.file_name() };
        Self { path, name: name.unwrap_or_default().to_string_lossy(), head }
    }

    /// For questions about the name alone.
    pub(super) fn of_name(path: &'a Path) -> Self {
        Self::new(path, &[])
    }

    pub(super) fn stem(&self) -> &str {
        self.name.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.is_empty()).unwrap_or(&self.name)
    }

    pub(super) fn extension(&self) -> &str {
        self.name[self.stem().len()..].trim_start_matches('.')
    }

    pub(super) fn contains(&self, text: &str) -> bool {
        memmem::find(self.head, text.as_bytes()).is_some()
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        self.head.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end)
    }

    /// Whether this is a JSON object in which one of these strings comes early.
    pub(super) fn has_json_key(&self, keys: &[&str]) -> bool {
        self.head.trim_ascii_start().starts_with(b"{") && keys.iter().any(|key| self.contains(&format!("\"{key}\"")))
    }

    /// What to do with a file that people take for readable coverage, though it is not.
    pub(super) fn conversion(&self) -> Option<&'static str> {
        Some(match self.head {
            [0x81, b'r', b'f', b'o', b'r', b'p', b'l', 0xff, ..] | [0xff, b'l', b'p', b'r', b'o', b'f', b'i', ..] => {
                "An LLVM profile has no lines without its binary. For each test, run `llvm-profdata merge \
                 NAME.profraw -o NAME.profdata` and `llvm-cov export BINARY -instr-profile=NAME.profdata > NAME.json`."
            }
            [0x01, 0xc0, 0xc0, ..] => {
                "JaCoCo's .exec files have no lines without the classes. For each test, run `jacococli report \
                 NAME.exec --classfiles CLASSES --xml NAME.xml`."
            }
            [0, b'c', b'v' | b'w', b'm', ..] => {
                "For each test's GOCOVERDIR, run `go tool covdata textfmt -i=FOLDER -o=NAME.out`."
            }
            _ if self.head.starts_with(b"Ftrace!") => "For each test, run `uftrace replay -d FOLDER > NAME.txt`.",
            _ if self.has_json_key(&["scriptId"]) => {
                "This is V8's raw coverage. For each test, run `c8 report --reporter=json --report-dir=coverage/NAME`."
            }
            _ if self.has_json_key(&["simplecov_version"]) => "Give SimpleCov's .resultset.json, which lies beside it.",
            _ if self.contains("<lineToCover ") => {
                "This is SonarQube's generic format. Have the tool write LCOV, as with `gcovr --lcov NAME.info`."
            }
            _ if ["xlsx", "xls", "ods", "numbers"].contains(&self.extension()) => "Save the sheet as CSV, in UTF-8.",
            _ if ["zip", "tar", "tgz", "xz", "zst", "bz2"].contains(&self.extension()) => "Unpack the archive first.",
            _ => return None,
        })
    }
}
