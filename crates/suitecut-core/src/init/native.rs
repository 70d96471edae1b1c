//! C and C++ projects, whose coverage build the user makes: CMake, automake, and GoogleTest under plain make.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use regex::Regex;

use super::{Draft, Problem, lacking, quoted, text_of, version, walk};
use crate::collect::process::Invocation;
use crate::collect::runner::{RunnerConfig, RunnerKind, is_googletest};

/// How deep below the root a build folder is looked for, as in `out/build/debug`.
const BUILD_DEPTH: usize = 4;
const FLAGS: &str = "-O0 -g --coverage";
const NO_COVERAGE: &str = "the build lacks the flag --coverage";
const NOT_CONFIGURED: &str = "the project is not configured yet";

fn relative(root: &Path, path: &Path) -> PathBuf {
    path.strip_prefix(root).ok().filter(|path| path.iter().next().is_some()).unwrap_or(Path::new(".")).into()
}

/// Whether a build folder has, or will have, the compiler's notes.
fn has_coverage(folder: &Path) -> bool {
    let flagged = |text: String| ["--coverage", "-ftest-coverage"].iter().any(|flag| text.contains(flag));
    let sets_flags = |path: &Path| path.ends_with("flags.make") || path.ends_with("build.ninja");
    let tells = |path: PathBuf| {
        let in_trial = path.iter().any(|part| part.as_encoded_bytes().starts_with(b"CompilerId"));
        !in_trial && (path.extension() == Some("gcno".as_ref()) || (sets_flags(&path) && flagged(text_of(path))))
    };
    let makefile = text_of(folder.join("Makefile"));
    let flags =
        makefile.lines().filter(|line| ["CFLAGS", "CXXFLAGS", "CC", "CXX"].iter().any(|it| line.starts_with(it)));
    flagged(flags.collect()) || walk(folder, usize::MAX).any(tells)
}

/// The folder with this file; of several, one with coverage, and then the one nearest to the root.
fn build_folder(root: &Path, is_marker: impl Fn(&Path) -> bool) -> Option<PathBuf> {
    let folders =
        walk(root, BUILD_DEPTH).filter(|path| is_marker(path)).filter_map(|path| Some(path.parent()?.to_owned()));
    folders.min_by_key(|folder| (!has_coverage(folder), folder.iter().count())).map(|folder| relative(root, &folder))
}

fn cache_value(cache: &str, key: &str) -> Option<String> {
    cache.lines().find_map(|line| Some(line.strip_prefix(key)?.strip_prefix(':')?.split_once('=')?.1.to_owned()))
}

pub(super) fn cmake_folder(root: &Path) -> Option<PathBuf> {
    let source = |cache: &Path| Path::new(&cache_value(&text_of(cache), "CMAKE_HOME_DIRECTORY")?).canonicalize().ok();
    build_folder(root, |path| path.ends_with("CMakeCache.txt") && source(path).as_deref() == Some(root))
}

pub(super) fn automake_folder(root: &Path) -> Option<PathBuf> {
    build_folder(root, |path| path.ends_with("config.status"))
}

pub(super) fn cmake_kind(root: &Path) -> Option<RunnerKind> {
    root.join("CMakeLists.txt").is_file().then(|| {
        let mut lists = walk(root, 3).filter(|path| path.ends_with("CMakeLists.txt"));
        if lists.any(|list| text_of(list).to_lowercase().contains("gtest")) {
            RunnerKind::Googletest
        } else {
            RunnerKind::Ctest
        }
    })
}

pub(super) fn googletest_programs(folder: &Path) -> Vec<PathBuf> {
    let is_program = |path: &PathBuf| {
        let runs = path.metadata().is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0);
        runs && !path.file_name().unwrap_or_default().to_string_lossy().contains(".so")
    };
    walk(folder, BUILD_DEPTH).filter(is_program).filter(|path| is_googletest(path)).collect()
}

pub(super) fn draft_automake(root: &Path, draft: &mut Draft) {
    draft.runner.folder = automake_folder(root).filter(|folder| folder != Path::new("."));
    draft.runner.skip.extend(root.join("gnulib-tests").is_dir().then(|| "gnulib-tests".into()));
}

pub(super) fn draft_cmake(root: &Path, draft: &mut Draft) {
    let is_cmake = root.join("CMakeLists.txt").is_file();
    let folder = cmake_folder(root).unwrap_or_else(|| if is_cmake { "build" } else { "." }.into());
    let built = root.join(&folder);
    if draft.runner.kind == RunnerKind::Googletest && !built.join("CTestTestfile.cmake").exists() {
        draft.runner.programs = googletest_programs(&built).iter().map(|program| relative(root, program)).collect();
    }
    if !draft.runner.programs.is_empty() {
        let make = root.join("Makefile").is_file().then(|| "make".into());
        draft.runner.build = if is_cmake { Some(format!("cmake --build {}", quoted(&folder))) } else { make };
    }
    let is_framework = |path: &PathBuf| path.is_dir() && (path.ends_with("googletest") || path.ends_with("gtest"));
    let bundled = walk(root, 2).filter(is_framework).map(|path| relative(root, &path));
    let fetches = built.join("_deps").is_dir() || text_of(root.join("CMakeLists.txt")).contains("FetchContent");
    let foreign = bundled.chain(fetches.then(|| folder.join("_deps")));
    draft.exclude = foreign.map(|path| globset::escape(&path.to_string_lossy())).collect();
    draft.runner.folder = is_cmake.then_some(folder);
}

pub(super) fn cmake_problems(root: &Path, runner: &RunnerConfig) -> Vec<Problem> {
    let (cmake, built) = (Invocation::new("cmake", root).arg("--version"), runner.folder(root));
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
        let (folder, flags) = (quoted(relative(root, &built)), flags.join(" "));
        let command =
            format!("cmake -S . -B {folder} -DCMAKE_BUILD_TYPE=Debug {flags}{policy} && cmake --build {folder}");
        problems.push(Problem::new(if cache.is_empty() { NOT_CONFIGURED } else { NO_COVERAGE }, command));
    }
    problems
}

pub(super) fn automake_problems(root: &Path, runner: &RunnerConfig) -> Vec<Problem> {
    let (make, built) = (Invocation::new("make", root).arg("--version"), runner.folder(root));
    let mut problems = Vec::from_iter(lacking("GNU make", &make, (4, 0), "sudo apt-get install make"));
    if !root.join("configure").is_file() {
        problems.push(Problem::new("there is no configure script yet", "autoreconf --install"));
    }
    let configured = built.join("Makefile").is_file();
    if !configured || !has_coverage(&built) {
        let options = Invocation::new(built.join("config.status"), &built).arg("--config").output().unwrap_or_default();
        let up = Path::new(".").join(pathdiff::diff_paths(root, &built).unwrap_or_default());
        let words = [&quoted(up.join("configure")), options.trim(), &variables()];
        let words: Vec<&str> = words.into_iter().filter(|word| !word.is_empty()).collect();
        let mut command = format!("{} && make clean && make", words.join(" "));
        if built != root {
            command = format!("(mkdir -p {0} && cd {0} && {command})", quoted(relative(root, &built)));
        }
        problems.push(Problem::new(if configured { NO_COVERAGE } else { NOT_CONFIGURED }, command));
    }
    problems
}

pub(super) fn make_problems(root: &Path) -> Vec<Problem> {
    let problem = || Problem::new(NO_COVERAGE, format!("make --always-make {}", variables()));
    (!has_coverage(root)).then(problem).into_iter().collect()
}

fn variables() -> String {
    format!("CFLAGS='{FLAGS}' CXXFLAGS='{FLAGS}' LDFLAGS=--coverage")
}
