//! How a CMake project is recognised and set up, for the runners `ctest` and `googletest`.

use std::path::{Path, PathBuf};

use regex::Regex;

use super::runner::CTest;
use crate::Result;
use crate::config::RunnerConfig;
use crate::process::Invocation;
use crate::runner::googletest::{self, GoogleTest};
use crate::runner::interface::Runner;
use crate::runner::kind::{Draft, Evidence, Key, Problem, RunnerKind};
use crate::runner::native::{FLAGS, NO_COVERAGE, NOT_CONFIGURED, build_folder, has_coverage, make_problems, relative};
use crate::runner::signs::{quoted, text_of, walk};
use crate::runner::tools::{lacking, version};

pub(in crate::runner) const CTEST: RunnerKind = RunnerKind {
    name: "ctest",
    keys: &[Key::BUILD_FOLDER, Key::ARGS],
    detect: |root| evidence(root).filter(|_| !mentions_googletest(root)),
    search: None,
    draft: draft_cmake,
    problems: cmake_problems,
    open: |root, config| Ok(Box::new(CTest::new(root, config, false))),
};

pub(in crate::runner) const GOOGLETEST: RunnerKind = RunnerKind {
    name: "googletest",
    keys: &[Key::BUILD_FOLDER, Key::list("programs", "Each case of these programs is a test."), Key::ARGS],
    detect: |root| evidence(root).filter(|_| mentions_googletest(root)),
    search: Some(|root| !googletest::programs_in(root).is_empty()),
    draft: draft_googletest,
    problems: googletest_problems,
    open: open_googletest,
};

fn uses_cmake(root: &Path) -> bool {
    root.join("CMakeLists.txt").is_file()
}

fn evidence(root: &Path) -> Option<Evidence> {
    uses_cmake(root).then(|| if cmake_folder(root).is_some() { Evidence::ConfiguredBuild } else { Evidence::BuildFile })
}

fn mentions_googletest(root: &Path) -> bool {
    let mut lists = walk(root, 3).filter(|path| path.ends_with("CMakeLists.txt"));
    lists.any(|list| text_of(list).to_lowercase().contains("gtest"))
}

fn cache_value(cache: &str, key: &str) -> Option<String> {
    cache.lines().find_map(|line| Some(line.strip_prefix(key)?.strip_prefix(':')?.split_once('=')?.1.to_owned()))
}

fn cmake_folder(root: &Path) -> Option<PathBuf> {
    let source = |cache: &Path| Path::new(&cache_value(&text_of(cache), "CMAKE_HOME_DIRECTORY")?).canonicalize().ok();
    build_folder(root, |path| path.ends_with("CMakeCache.txt") && source(path).as_deref() == Some(root))
}

fn draft_cmake(root: &Path, draft: &mut Draft) {
    let folder = cmake_folder(root).unwrap_or_else(|| if uses_cmake(root) { "build" } else { "." }.into());
    let is_framework = |path: &PathBuf| path.is_dir() && (path.ends_with("googletest") || path.ends_with("gtest"));
    let bundled = walk(root, 2).filter(is_framework).map(|path| relative(root, &path));
    let fetched = folder.join("_deps");
    let fetches = root.join(&fetched).is_dir() || text_of(root.join("CMakeLists.txt")).contains("FetchContent");
    let foreign = bundled.chain(fetches.then_some(fetched));
    draft.exclude = foreign.map(|path| globset::escape(&path.to_string_lossy())).collect();
    if uses_cmake(root) {
        draft.runner.set_text("folder", folder.to_string_lossy());
    }
    draft.find_test_folders(root);
}

/// A build without CTest has its programs named one by one.
fn draft_googletest(root: &Path, draft: &mut Draft) {
    draft_cmake(root, draft);
    let built = draft.runner.folder(root);
    if built.join("CTestTestfile.cmake").exists() {
        return;
    }
    let programs = googletest::programs_in(&built);
    if programs.is_empty() {
        return;
    }
    draft.runner.set_words("programs", programs.iter().map(|path| relative(root, path).display().to_string()));
    if uses_cmake(root) {
        draft.runner.set_text("build", format!("cmake --build {}", quoted(relative(root, &built))));
    } else if root.join("Makefile").is_file() {
        draft.runner.set_text("build", "make");
    }
}

fn cmake_problems(root: &Path, runner: &RunnerConfig) -> Vec<Problem> {
    let cmake = Invocation::new("cmake", root).arg("--version");
    let built = runner.folder(root);
    let mut problems = Vec::from_iter(lacking("CMake", &cmake, (3, 14), "python3 -m pip install --upgrade cmake"));
    let cache = text_of(built.join("CMakeCache.txt"));
    if cache.is_empty() || !has_coverage(&built) {
        let flags = ["C", "CXX"].map(|language| {
            let own = cache_value(&cache, &format!("CMAKE_{language}_FLAGS")).unwrap_or_default();
            format!("-DCMAKE_{language}_FLAGS={}", quoted(format!("{own} {FLAGS}").trim_start()))
        });
        let is_old =
            Regex::new(r"(?i)cmake_minimum_required\s*\(\s*VERSION\s+(2\.|3\.[0-4]\b)").expect("a valid pattern");
        let refused = version(&cmake) >= Some((4, 0)) && is_old.is_match(&text_of(root.join("CMakeLists.txt")));
        let policy = if refused { " -DCMAKE_POLICY_VERSION_MINIMUM=3.5" } else { "" };
        let folder = quoted(relative(root, &built));
        let flags = flags.join(" ");
        let command =
            format!("cmake -S . -B {folder} -DCMAKE_BUILD_TYPE=Debug {flags}{policy} && cmake --build {folder}");
        problems.push(Problem::new(if cache.is_empty() { NOT_CONFIGURED } else { NO_COVERAGE }, command));
    }
    problems
}

fn googletest_problems(root: &Path, config: &RunnerConfig) -> Vec<Problem> {
    if config.words("programs").is_empty() || uses_cmake(root) {
        cmake_problems(root, config)
    } else {
        make_problems(root)
    }
}

fn open_googletest(root: &Path, config: &RunnerConfig) -> Result<Box<dyn Runner>> {
    if config.words("programs").is_empty() {
        return Ok(Box::new(CTest::new(root, config, true)));
    }
    Ok(Box::new(GoogleTest::new(root, config)))
}
