//! How a CMake project is recognised and set up, for the runners `ctest` and `googletest`.

use std::path::{Path, PathBuf};

use super::runner::CTest;
use crate::Result;
use crate::build::systems::BuildSystem;
use crate::build::systems::cmake::{CMake, DOWNLOADS};
use crate::build::systems::make::Make;
use crate::build::{HOME, walk};
use crate::config::{RunnerConfig, WORK_FOLDER};
use crate::runner::cases::{self, LIST_CASES, RUN_CASE, SPLIT};
use crate::runner::filter::{ctest_pattern, googletest_pattern};
use crate::runner::interface::Runner;
use crate::runner::kind::{Draft, Key, RunnerKind};
use crate::runner::native::setup::{self, relative};
use crate::runner::native::{self, Programs};
use crate::text::text_of;

const PROGRAMS: Key = Key::list("programs", "Each case of these programs is a test.");

pub(in crate::runner) const CTEST: RunnerKind = RunnerKind {
    name: "ctest",
    keys: &[Key::BUILD_FOLDER, Key::ARGS, SPLIT, LIST_CASES, RUN_CASE],
    detect: |root| setup::evidence(&CMake, root).filter(|_| !mentions(root, "gtest")),
    search: None,
    draft: draft_cmake,
    problems: |root, config| setup::problems(&CMake, root, config),
    open,
    filter: ctest_pattern,
};

pub(in crate::runner) const GOOGLETEST: RunnerKind = RunnerKind {
    name: "googletest",
    keys: &[Key::BUILD_FOLDER, PROGRAMS, Key::ARGS, SPLIT, LIST_CASES, RUN_CASE],
    detect: |root| setup::evidence(&CMake, root).filter(|_| mentions(root, "gtest")),
    search: Some(|root| !googletest_programs(root).is_empty()),
    draft: draft_googletest,
    problems: |root, config| setup::problems(if CMake.is_used_in(root) { &CMake } else { &Make }, root, config),
    open,
    filter: googletest_pattern,
};

fn mentions(root: &Path, word: &str) -> bool {
    let mut lists = walk(root, 3).filter(|path| path.ends_with("CMakeLists.txt"));
    lists.any(|list| text_of(list).to_lowercase().contains(word))
}

fn googletest_programs(root: &Path) -> Vec<PathBuf> {
    cases::programs_in(root).into_iter().filter(|program| cases::is_googletest(program)).collect()
}

fn draft_cmake(root: &Path, draft: &mut Draft) {
    setup::draft(&CMake, root, draft);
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

fn open(root: &Path, config: &RunnerConfig) -> Result<Box<dyn Runner>> {
    if config.words("programs").is_empty() {
        native::open(CTest::new(config)?, root, config)
    } else {
        native::open(Programs(config.clone()), root, config)
    }
}
