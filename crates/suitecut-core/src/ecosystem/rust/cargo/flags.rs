//! The arguments of `cargo test` and `cargo nextest run`, sorted by who needs them.

use crate::runner::arguments::{Argument, parse, split_at, words_of};

const CARGO_WITH_VALUE: &str = "p package exclude bin example test bench F features j jobs profile target target-dir \
    manifest-path color config message-format Z";
const HARNESS_WITH_VALUE: &str = "skip test-threads format color logfile shuffle-seed Z";
/// With one of these, cargo runs no doctests.
const TARGETS: &str = "lib bin bins test tests example examples bench benches all-targets";
/// suitecut decides these itself.
const OURS: &str = "doc message-format no-run target-dir";

const NEXTEST_WITH_VALUE: &str = "P run-ignored config-file tool-config-file E filterset filter-expr partition \
    cargo-profile build-jobs retries test-threads max-fail status-level final-status-level failure-output \
    success-output no-tests";
/// For listing and for running.
const NEXTEST_SETTINGS: &str = "P profile run-ignored config-file tool-config-file ignore-default-filter";
const NEXTEST_FILTERS: &str = "E filterset filter-expr partition";
const NEXTEST_RUNNING: &str = "retries j jobs test-threads max-fail fail-fast no-fail-fast no-capture nocapture \
    status-level final-status-level failure-output success-output hide-progress-bar no-tests";

#[derive(Default)]
pub(super) struct Flags {
    /// For `cargo test`, but for those after `--`.
    pub(super) cargo: Vec<String>,
    /// Those after `--`.
    pub(super) harness: Vec<String>,
    pub(super) manifest: Vec<String>,
    /// The user's own target folder.
    pub(super) target_folder: Option<String>,
    pub(super) picks_targets: bool,
    pub(super) only_doctests: bool,
    /// For `cargo nextest list` when it builds, when it lists, and for `cargo nextest run`.
    pub(super) nextest_build: Vec<String>,
    pub(super) nextest_list: Vec<String>,
    pub(super) nextest_run: Vec<String>,
}

impl Flags {
    pub(super) fn new(words: &[String], uses_nextest: bool) -> Self {
        let (words, harness) = split_at(words, "--");
        let arguments = parse(words, &format!("{CARGO_WITH_VALUE} {NEXTEST_WITH_VALUE}"));
        let target_folder = arguments.iter().rfind(|it| it.flag == "target-dir").map(|it| it.words.join("="));
        let mut flags = Self {
            cargo: words_of(&arguments, |it| !it.is_one_of(OURS)),
            harness: harness.to_vec(),
            manifest: words_of(&arguments, |it| it.flag == "manifest-path"),
            target_folder: target_folder.and_then(|written| Some(written.split_once('=')?.1.into())),
            picks_targets: arguments.iter().any(|it| it.is_one_of(TARGETS)),
            only_doctests: arguments.iter().any(|it| it.flag == "doc"),
            ..Self::default()
        };
        if uses_nextest {
            let is_for_list = |it: &Argument<'_>| {
                it.is_one_of(NEXTEST_SETTINGS) || it.is_one_of(NEXTEST_FILTERS) || it.flag.is_empty()
            };
            let is_for_build =
                |it: &Argument<'_>| !(is_for_list(it) || it.is_one_of(NEXTEST_RUNNING) || it.is_one_of(OURS));
            flags.nextest_build = words_of(&arguments, is_for_build);
            flags.nextest_list = words_of(&arguments, is_for_list);
            flags.nextest_list.extend((!harness.is_empty()).then(|| "--".into()));
            flags.nextest_list.extend_from_slice(harness);
            flags.nextest_run = words_of(&arguments, |it| it.is_one_of(NEXTEST_SETTINGS) || it.flag == "retries");
            let in_cargos_words =
                |word: &String| word.replacen("--cargo-profile", "--profile", 1).replacen("--build-jobs", "--jobs", 1);
            flags.cargo = flags.nextest_build.iter().map(in_cargos_words).collect();
        }
        flags
    }
}

/// Of the words that cargo passes to Rust's own harness, those for listing the tests and those for running one.
pub(super) fn for_harness(words: &[String]) -> (Vec<String>, Vec<String>) {
    let arguments = parse(words, HARNESS_WITH_VALUE);
    let shapes_output = |it: &Argument<'_>| it.is_one_of("format q quiet logfile");
    let filters = |it: &Argument<'_>| it.flag.is_empty() || it.is_one_of("skip exact");
    (words_of(&arguments, |it| !shapes_output(it)), words_of(&arguments, |it| !shapes_output(it) && !filters(it)))
}
