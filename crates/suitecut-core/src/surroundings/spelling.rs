//! The variables that a text names.
//!
//! A shell, a Go program, or code with a copy of the environment reads variables out of the hook's sight. It must
//! still name them, so such a mention counts as a read.

use lazy_regex::{Lazy, bytes_lazy_regex};
use regex::bytes::Regex;

/// How a text is searched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spelling {
    /// A script or a command, whose variables may have small letters too.
    Script,
    /// A name in capitals counts on a line that speaks of the environment.
    Code,
    /// In a language whose reads are never seen, any quoted name such as `"APP_MODE"` counts.
    UnwatchedCode,
}

static EXPANSION: Lazy<Regex> = bytes_lazy_regex!(r"(?-u)\$[{(]?[!#]?([A-Za-z_]\w*)");
static SPEAKS_OF_ENVIRONMENT: Lazy<Regex> = bytes_lazy_regex!(r"(?i-u)env");
static CAPITALS: Lazy<Regex> = bytes_lazy_regex!(r"(?-u)\b[A-Z][A-Z0-9_]+\b");
static QUOTED: Lazy<Regex> = bytes_lazy_regex!(r#"(?-u)["`]([A-Z][A-Z0-9]*_[A-Z0-9_]+)["`]"#);

/// Each name with its line.
pub(crate) fn spelled_names(text: &[u8], spelling: Spelling) -> Vec<(u32, &str)> {
    let mut found = Vec::new();
    for (number, line) in (1..).zip(text.split(|&byte| byte == b'\n')) {
        let captured = |pattern: &'static Regex| pattern.captures_iter(line).filter_map(|it| it.get(1));
        let is_wanted = |name: &regex::bytes::Match| spelling == Spelling::Script || CAPITALS.is_match(name.as_bytes());
        let mut names: Vec<_> = captured(&EXPANSION).filter(is_wanted).collect();
        if SPEAKS_OF_ENVIRONMENT.is_match(line) {
            names.extend(CAPITALS.find_iter(line));
        } else if spelling == Spelling::UnwatchedCode {
            names.extend(captured(&QUOTED));
        }
        found.extend(names.into_iter().filter_map(|name| Some((number, str::from_utf8(name.as_bytes()).ok()?))));
    }
    found.dedup();
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_reads_of_each_language_and_not_every_constant() {
        let text = b"test \"${MODE:-x}\" = $level\nprint $ENV{PERL};\nconst { PORT } = process.env\nkey := \"APP_KEY\"\nLIMIT = 3";
        let names = |spelling| {
            Vec::from_iter(spelled_names(text, spelling).into_iter().map(|it| it.1).filter(|it| *it != "ENV"))
        };
        assert_eq!(names(Spelling::Script), ["MODE", "level", "PERL", "PORT"]);
        assert_eq!(names(Spelling::Code), ["MODE", "PERL", "PORT"]);
        assert_eq!(spelled_names(text, Spelling::UnwatchedCode).last(), Some(&(4, "APP_KEY")));
    }
}
