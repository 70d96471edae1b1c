//! The arguments of `go test`, sorted by who needs them.

use crate::runner::arguments::{Argument, parse, split_at, words_of};

const BUILD_WITH_VALUE: &str = "asmflags buildmode compiler gccgoflags gcflags installsuffix ldflags mod modfile \
    overlay p pgo pkgdir tags toolexec vet";
const BUILD_SWITCHES: &str = "a asan buildvcs linkshared modcacherw msan race trimpath work x";
const TEST_WITH_VALUE: &str = "bench benchtime count cpu parallel run shuffle skip timeout";
const TEST_SWITCHES: &str = "benchmem failfast fullpath short";
/// suitecut decides these itself.
const OURS_WITH_VALUE: &str = "covermode coverpkg coverprofile";
const OURS_SWITCHES: &str = "cover json v";

#[derive(Default)]
pub(super) struct Flags {
    /// The packages to test.
    pub(super) patterns: Vec<String>,
    /// For `go list` and `go test -c`.
    pub(super) build: Vec<String>,
    /// For `go test -c` alone.
    pub(super) vet: Vec<String>,
    /// For a test program.
    pub(super) program: Vec<String>,
    /// The regular expression of `-run`, which can name subtests after a slash.
    pub(super) only: Option<String>,
}

impl Flags {
    pub(super) fn new(words: &[String]) -> Self {
        let (words, for_program) = split_at(words, "-args");
        let arguments = parse(words, &format!("{BUILD_WITH_VALUE} {TEST_WITH_VALUE} {OURS_WITH_VALUE}"));
        let is_for_build = |it: &Argument<'_>| it.is_one_of(BUILD_WITH_VALUE) || it.is_one_of(BUILD_SWITCHES);
        let mut flags = Self {
            patterns: words_of(&arguments, |it| it.flag.is_empty()),
            build: words_of(&arguments, |it| is_for_build(it) && it.flag != "vet"),
            vet: words_of(&arguments, |it| it.flag == "vet"),
            // `go test` has this limit, and the program by itself has none.
            program: vec!["-test.timeout=10m".into()],
            only: None,
        };
        for argument in &arguments {
            let written = argument.words.join("=");
            if argument.flag == "run" {
                flags.only = written.split_once('=').map(|(_, pattern)| pattern.into());
            } else if argument.is_one_of(TEST_WITH_VALUE) || argument.is_one_of(TEST_SWITCHES) {
                flags.program.push(format!("-test.{}", written.trim_start_matches('-')));
            } else {
                let is_ours = argument.is_one_of(OURS_WITH_VALUE) || argument.is_one_of(OURS_SWITCHES);
                // Like `go test`, take any other flag for one that the tests define.
                flags
                    .program
                    .extend((!is_ours && !is_for_build(argument) && !argument.flag.is_empty()).then_some(written));
            }
        }
        flags.program.extend_from_slice(for_program);
        flags
    }

    /// The part of `-run` for top-level tests, and that for their subtests with its slash.
    pub(super) fn filters(&self) -> (&str, &str) {
        let only = self.only.as_deref().unwrap_or_default();
        let (top, below) = only.split_at(only.find('/').unwrap_or(only.len()));
        (if top.is_empty() { "." } else { top }, below)
    }
}
