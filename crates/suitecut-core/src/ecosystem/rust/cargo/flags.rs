//! The arguments of `cargo test` and `cargo nextest run`, sorted by who needs them.

use std::ffi::OsString;

use lazy_regex::regex_captures;

use crate::runner::arguments::{Argument, parse, split_at, words_of};

const CARGO_WITH_VALUE: &str = "p package exclude bin example test bench F features j jobs profile target target-dir \
    manifest-path lockfile-path color config message-format Z";
const HARNESS_WITH_VALUE: &str = "skip test-threads format color logfile shuffle-seed Z";
/// With one of these, cargo runs no doctests.
const TARGETS: &str = "lib bin bins test tests example examples bench benches all-targets";
/// The steps of a measurement each have their own.
const OF_EACH_STEP: &str = "doc message-format no-run target-dir";

const NEXTEST_WITH_VALUE: &str = "P run-ignored config-file user-config-file tool-config-file E filterset filter-expr \
    partition platform-filter cargo-profile cargo-message-format build-jobs retries flaky-result test-threads max-fail \
    debugger tracer stress-count stress-duration status-level final-status-level failure-output success-output no-tests \
    show-progress max-progress-running message-format-version R rerun archive-file archive-format extract-to \
    cargo-metadata workspace-remap binaries-metadata target-dir-remap build-dir-remap";
/// With [`TARGETS`], those that decide what nextest builds.
const NEXTEST_BUILD: &str = "p package workspace exclude all F features all-features no-default-features build-jobs r \
    release cargo-profile target manifest-path frozen locked offline ignore-rust-version config Z";
/// For listing and for running.
const NEXTEST_SETTINGS: &str = "P profile run-ignored config-file user-config-file tool-config-file \
    ignore-default-filter override-version-check";
pub(super) const FILTERSETS: &str = "E filterset filter-expr";
/// They decide how one test ends.
const NEXTEST_VERDICT: &str = "retries flaky-result no-capture nocapture";

#[derive(Default)]
pub(super) struct Flags {
    /// All before `--`, and all after it.
    own: Vec<String>,
    pub(super) harness: Vec<String>,
    /// For the `cargo test` of a measurement.
    pub(super) cargo: Vec<String>,
    pub(super) manifest: Vec<String>,
    pub(super) picks_targets: bool,
    pub(super) only_doctests: bool,
    /// For `cargo nextest list` when it builds, when it lists, and for `cargo nextest run` on one test.
    pub(super) nextest_build: Vec<String>,
    pub(super) nextest_list: Vec<String>,
    pub(super) nextest_run: Vec<String>,
}

impl Flags {
    pub(super) fn new(words: &[String], uses_nextest: bool) -> Self {
        let (words, harness) = split_at(words, "--");
        let own: Vec<String> = words.iter().flat_map(|word| apart_from_value(word)).map(String::from).collect();
        let arguments = parse_own(&own);
        let mut flags = Self {
            harness: harness.to_vec(),
            cargo: words_of(&arguments, |it| !it.is_one_of(OF_EACH_STEP)),
            manifest: words_of(&arguments, |it| it.flag == "manifest-path"),
            picks_targets: arguments.iter().any(|it| it.is_one_of(TARGETS)),
            only_doctests: arguments.iter().any(|it| it.flag == "doc"),
            ..Self::default()
        };
        if uses_nextest {
            let filters = |it: &Argument<'_>| {
                it.is_one_of(FILTERSETS) || it.is_one_of("partition platform-filter") || it.flag.is_empty()
            };
            flags.nextest_build = words_of(&arguments, |it| it.is_one_of(NEXTEST_BUILD) || it.is_one_of(TARGETS));
            flags.nextest_list = words_of(&arguments, |it| it.is_one_of(NEXTEST_SETTINGS) || filters(it));
            flags.nextest_list.extend(flags.ending());
            flags.nextest_run =
                words_of(&arguments, |it| it.is_one_of(NEXTEST_SETTINGS) || it.is_one_of(NEXTEST_VERDICT));
            flags.nextest_run.extend(harness.iter().find_map(|word| match &**word {
                "--ignored" => Some("--run-ignored=only".into()),
                "--include-ignored" => Some("--run-ignored=all".into()),
                _ => None,
            }));
            let in_cargos_words =
                |word: &String| word.replacen("--cargo-profile", "--profile", 1).replacen("--build-jobs", "--jobs", 1);
            flags.cargo = flags.nextest_build.iter().map(in_cargos_words).collect();
        }
        Self { own, ..flags }
    }

    /// Those before `--`.
    pub(super) fn arguments(&self) -> Vec<Argument<'_>> {
        parse_own(&self.own)
    }

    pub(super) fn harness_arguments(&self) -> Vec<Argument<'_>> {
        parse(&self.harness, HARNESS_WITH_VALUE)
    }

    /// The words from `--` on.
    pub(super) fn ending(&self) -> Vec<String> {
        self.harness.first().map(|_| "--".into()).into_iter().chain(self.harness.iter().cloned()).collect()
    }

    /// The words that tell nextest where a build lies, or which earlier one to take.
    pub(super) fn reused_build(&self) -> Vec<String> {
        let flags = "target-dir archive-file archive-format cargo-metadata binaries-metadata workspace-remap \
            target-dir-remap build-dir-remap";
        words_of(&self.arguments(), |it| it.is_one_of(flags))
    }

    /// Whether the tests are told to run one at a time. `variable` is the runner's own for that.
    pub(super) fn is_serial(&self, flags: &str, variable: Option<OsString>) -> bool {
        let of_harness =
            self.harness_arguments().iter().rfind(|it| it.flag == "test-threads").and_then(Argument::value);
        of_harness.or(self.value(flags)).map(OsString::from).or(variable).is_some_and(|threads| threads == "1")
    }

    /// Whether one of these flags, which are parted by spaces, stands before `--`.
    pub(super) fn has(&self, flags: &str) -> bool {
        self.arguments().iter().any(|it| it.is_one_of(flags))
    }

    pub(super) fn value(&self, flags: &str) -> Option<String> {
        self.arguments().iter().rfind(|it| it.is_one_of(flags))?.value()
    }
}

fn parse_own(words: &[String]) -> Vec<Argument<'_>> {
    parse(words, &format!("{CARGO_WITH_VALUE} {NEXTEST_WITH_VALUE}"))
}

/// `-Pci` means `-P ci`.
fn apart_from_value(word: &str) -> Vec<&str> {
    regex_captures!(r"(?s)^(-[pFjZPE])=?(.+)$", word).map_or(vec![word], |(_, flag, value)| vec![flag, value])
}

/// Of the words that cargo passes to Rust's own harness, those for listing the tests and those for running one.
pub(super) fn for_harness(words: &[String]) -> (Vec<String>, Vec<String>) {
    let arguments = parse(words, HARNESS_WITH_VALUE);
    let shapes_output = |it: &Argument<'_>| it.is_one_of("format q quiet logfile");
    let filters = |it: &Argument<'_>| it.flag.is_empty() || it.is_one_of("skip exact");
    (words_of(&arguments, |it| !shapes_output(it)), words_of(&arguments, |it| !shapes_output(it) && !filters(it)))
}
