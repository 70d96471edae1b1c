//! The arguments of `go test`, sorted by who needs them.

use crate::runner::arguments::{Argument, parse, split_at, words_of};

const BUILD_WITH_VALUE: &str = "asmflags buildmode compiler gccgoflags gcflags installsuffix ldflags mod modfile \
    overlay p pgo pkgdir tags toolexec vet";
const BUILD_SWITCHES: &str = "a asan buildvcs linkshared modcacherw msan race trimpath work x";
const TEST_WITH_VALUE: &str = "bench benchtime count cpu parallel run shuffle skip timeout";
const TEST_SWITCHES: &str = "benchmem failfast fullpath short";
/// Only `go test` itself gets these. A test that is measured alone has no use for them.
const OTHERS_WITH_VALUE: &str = "C exec o covermode coverpkg coverprofile blockprofile blockprofilerate cpuprofile \
    memprofile memprofilerate mutexprofile mutexprofilefraction outputdir trace fuzz fuzztime fuzzminimizetime list";
const OTHER_SWITCHES: &str = "artifacts cover json v";

#[derive(Default)]
pub(super) struct Flags {
    /// The value of `-C`, to which the patterns are relative.
    pub(super) folder: String,
    /// The packages to test.
    pub(super) patterns: Vec<String>,
    /// All other words before `-args`, and those from there on.
    pub(super) options: Vec<String>,
    pub(super) ending: Vec<String>,
    /// For `go list` and `go test -c`.
    pub(super) build: Vec<String>,
    /// For `go test -c` alone.
    pub(super) vet: Vec<String>,
    /// For a test program.
    pub(super) program: Vec<String>,
    /// The command of `-exec`, through which a test program is started.
    pub(super) wrapper: Vec<String>,
    /// The regular expressions of `-run` and `-skip`, which can name subtests after a slash.
    pub(super) only: Option<String>,
    pub(super) skip: Option<String>,
    /// With `-p=1`, no two packages are tested at once.
    pub(super) is_serial: bool,
    pub(super) detects_races: bool,
    pub(super) is_verbose: bool,
    pub(super) wants_json: bool,
}

impl Flags {
    pub(super) fn new(all_words: &[String]) -> Self {
        let (words, for_program) = split_at(all_words, "-args");
        let arguments = parse(words, &format!("{BUILD_WITH_VALUE} {TEST_WITH_VALUE} {OTHERS_WITH_VALUE}"));
        let is_for_build = |it: &Argument<'_>| it.is_one_of(BUILD_WITH_VALUE) || it.is_one_of(BUILD_SWITCHES);
        let value = |flag: &str| arguments.iter().rfind(|it| it.flag.trim_start_matches("test.") == flag);
        let text = |flag: &str| value(flag).and_then(Argument::value);
        let is_on = |flag: &str| value(flag).is_some_and(|it| it.value().is_none_or(|value| value != "false"));
        let mut flags = Self {
            folder: text("C").unwrap_or_default(),
            ending: all_words[words.len()..].to_vec(),
            build: words_of(&arguments, |it| is_for_build(it) && it.flag != "vet"),
            vet: words_of(&arguments, |it| it.flag == "vet"),
            // `go test` has this limit, and the program by itself has none.
            program: vec!["-test.timeout=10m".into()],
            wrapper: text("exec").and_then(|command| shlex::split(&command)).unwrap_or_default(),
            only: text("run"),
            skip: text("skip"),
            is_serial: text("p").as_deref() == Some("1"),
            detects_races: is_on("race"),
            is_verbose: is_on("v") || value("bench").is_some(),
            wants_json: is_on("json"),
            ..Self::default()
        };
        let mut may_be_value = false;
        for argument in arguments.iter().filter(|it| it.flag != "C") {
            let written = argument.words.join("=");
            if argument.flag.is_empty() && !may_be_value {
                flags.patterns.push(written);
                continue;
            }
            flags.options.extend_from_slice(argument.words);
            may_be_value = false;
            if argument.is_one_of(TEST_WITH_VALUE) || argument.is_one_of(TEST_SWITCHES) {
                let for_program = format!("-test.{}", written.trim_start_matches('-'));
                flags.program.extend((argument.flag != "run").then_some(for_program));
            } else if !(is_for_build(argument)
                || argument.is_one_of(OTHERS_WITH_VALUE)
                || argument.is_one_of(OTHER_SWITCHES))
            {
                // Like `go test`, take any other flag for one that the tests define. The packages come before it.
                may_be_value = !argument.flag.is_empty() && !written.contains('=') && !flags.patterns.is_empty();
                flags.program.push(written);
            }
        }
        flags.program.extend_from_slice(for_program);
        flags
    }

    /// Adds what `GOFLAGS` says of the tests and their output, where the arguments say nothing.
    pub(super) fn with_defaults(mut self, goflags: &str) -> Self {
        let defaults = Self::new(&shlex::split(goflags).unwrap_or_default());
        // Both begin with the time limit, and of two settings the later one holds.
        self.program.splice(..1, defaults.program);
        Self {
            only: self.only.or(defaults.only),
            skip: self.skip.or(defaults.skip),
            wrapper: if self.wrapper.is_empty() { defaults.wrapper } else { self.wrapper },
            is_serial: self.is_serial || defaults.is_serial,
            detects_races: self.detects_races || defaults.detects_races,
            is_verbose: self.is_verbose || defaults.is_verbose,
            wants_json: self.wants_json || defaults.wants_json,
            ..self
        }
    }
}

/// The alternatives of `-run` or `-skip`, each as the part for a top-level test, and that for its subtests with its slash.
/// As in Go's `testing`, a `|` or `/` inside brackets parts nothing.
pub(super) fn alternatives(pattern: &str) -> Vec<(&str, &str)> {
    let mut all = Vec::new();
    let (mut start, mut slash) = (0, None);
    let (mut classes, mut groups) = (0, 0);
    let mut bytes = pattern.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'[' => classes += 1,
            b']' => classes = 0.max(classes - 1),
            _ if classes > 0 => {}
            b'(' => groups += 1,
            b')' => groups -= 1,
            b'/' if groups == 0 => slash = slash.or(Some(at)),
            b'|' if groups == 0 => {
                all.push(pattern[start..at].split_at(slash.take().unwrap_or(at) - start));
                start = at + 1;
            }
            _ => {}
        }
    }
    all.push(pattern[start..].split_at(slash.unwrap_or(pattern.len()) - start));
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_filter_is_parted_outside_brackets_only() {
        assert_eq!(alternatives("A/x/y|(B|C)|D[|/]\\|"), [("A", "/x/y"), ("(B|C)", ""), ("D[|/]\\|", "")]);
        assert_eq!(alternatives(""), [("", "")]);
    }
}
