//! How a CMake project is recognised and set up, for the runners `ctest` and `googletest`.

use std::path::{Path, PathBuf};

use super::filter::{ctest_pattern, googletest_pattern};
use super::habits;
use super::runner::CTest;
use crate::Result;
use crate::ecosystem::native::build::HOME;
use crate::ecosystem::native::build::systems::BuildSystem;
use crate::ecosystem::native::build::systems::cmake::{CMake, DOWNLOADS};
use crate::ecosystem::native::build::systems::make::Make;
use crate::ecosystem::native::cases::{self, LIST_CASES, RUN_CASE, SPLIT};
use crate::ecosystem::native::runners::own_command::run_harness;
use crate::ecosystem::native::runners::programs::Programs;
use crate::ecosystem::native::runners::session::open_harness;
use crate::ecosystem::native::runners::setup::{self, relative};
use crate::paths::WORK_FOLDER;
use crate::runner::{Account, Draft, Key, Opening, Order, OwnCommand, RunnerKind, Session};
use crate::site::walk;
use crate::syntax::pattern;
use crate::text::text_of;

const PRESET: Key = Key::text("preset", "The preset that configures the build, unless `args` names a test preset.");
const TARGET: Key = Key::text("target", "The target that runs the tests. What it depends on is built for them.");
const PROGRAMS: Key = Key::list("programs", "Each case of these programs is a test.");

pub(crate) const CTEST: RunnerKind = RunnerKind {
    name: "ctest",
    keys: &[Key::BUILD_FOLDER, PRESET, TARGET, Key::ARGS, SPLIT, LIST_CASES, RUN_CASE],
    detect: |root| setup::evidence(&CMake, root).filter(|_| !mentions(root, "gtest")),
    search: None,
    draft: draft_cmake,
    problems: |root, config| setup::problems(&CMake, root, config),
    open,
    own_command: OwnCommand::compiled(run),
    filter: ctest_pattern,
};

pub(crate) const GOOGLETEST: RunnerKind = RunnerKind {
    name: "googletest",
    keys: &[Key::BUILD_FOLDER, PRESET, TARGET, PROGRAMS, Key::ARGS, SPLIT, LIST_CASES, RUN_CASE],
    detect: |root| setup::evidence(&CMake, root).filter(|_| mentions(root, "gtest")),
    search: Some(|root| !googletest_programs(root).is_empty()),
    draft: draft_googletest,
    problems: |root, config| setup::problems(if CMake.is_used_in(root) { &CMake } else { &Make }, root, config),
    open,
    own_command: OwnCommand::compiled(run),
    filter: googletest_pattern,
};

/// `libgtest` and `-lgtest` mention `gtest`, and `regtest` does not.
fn mentions(root: &Path, word: &str) -> bool {
    let mention = pattern(&format!("(?i)(?:^|[^a-z]|lib|-l){word}"));
    let mut lists = walk(root, 3).filter(|path| path.ends_with("CMakeLists.txt"));
    lists.any(|list| mention.is_match(text_of(list).as_bytes()))
}

fn googletest_programs(root: &Path) -> Vec<PathBuf> {
    cases::programs_in(root).into_iter().filter(|program| cases::is_googletest(program)).collect()
}

fn draft_cmake(root: &Path, draft: &mut Draft) {
    setup::draft(&CMake, root, draft);
    habits::adopt(root, CMake.find_build(root, root, None).as_deref(), &mut draft.runner);
    if mentions(root, "fetchcontent") || mentions(root, "cpmaddpackage") {
        draft.exclude.push(format!("{WORK_FOLDER}/{HOME}/{DOWNLOADS}"));
    }
}

/// Without CMake, the programs that the user has built are named one by one.
fn draft_googletest(root: &Path, draft: &mut Draft) {
    if CMake.is_used_in(root) {
        return draft_cmake(root, draft);
    }
    let programs = googletest_programs(root);
    draft.runner.set_words("programs", programs.iter().map(|path| relative(root, path).display().to_string()));
    draft.build_system = Make.is_used_in(root).then(|| Make.name());
    draft.find_test_folders(root);
}

fn open(opening @ Opening { config, .. }: &Opening) -> Result<Box<dyn Session>> {
    if config.words("programs").is_empty() {
        open_harness(CTest::new(opening), opening)
    } else {
        open_harness(Programs((*config).clone()), opening)
    }
}

fn run(opening @ Opening { config, .. }: &Opening, order: &Order) -> Result<Account> {
    if config.words("programs").is_empty() {
        run_harness(CTest::new(opening), opening, order)
    } else {
        run_harness(Programs((*config).clone()), opening, order)
    }
}
