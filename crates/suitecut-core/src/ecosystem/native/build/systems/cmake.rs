//! CMake. Our build takes the generator and the cache entries of the user's.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use lazy_regex::{Lazy, lazy_regex, regex_captures};
use path_clean::PathClean;
use regex::Regex;

use super::codemodel;
use super::presets::{Presets, TEST};
use super::system::{BuildSystem, Setup, names_a_framework, turns_tests_on, value_of};
use crate::Result;
use crate::config::RunnerConfig;
use crate::ecosystem::native::build::dir::BuildDir;
use crate::ecosystem::native::build::excerpts::TRACE;
use crate::graph::reachable;
use crate::site::{remove, walk};
use crate::text::text_of;

/// Below a workspace's home, what FetchContent has fetched. It outlives a clean build.
pub(crate) const DOWNLOADS: &str = "downloads";
/// These name folders to search, and nothing is written there.
const SEARCH_PATHS: [&str; 3] = ["CMAKE_PREFIX_PATH", "CMAKE_MODULE_PATH", "CMAKE_FIND_ROOT_PATH"];
/// CMake 4 refuses a project that asks for less than 3.5.
const LENIENT: [&str; 2] = ["-DCMAKE_POLICY_VERSION_MINIMUM=3.5", "--no-warn-unused-cli"];
/// Otherwise each test program runs during the build, like a generator whose every edit calls for a clean build.
const LATE_DISCOVERY: [&str; 2] =
    ["-DCMAKE_GTEST_DISCOVER_TESTS_DISCOVERY_MODE=PRE_TEST", "-DCMAKE_CATCH_DISCOVER_TESTS_DISCOVERY_MODE=PRE_TEST"];

static OPTION: Lazy<Regex> = lazy_regex!(r"(?mi)^\s*\w*option\s*\(\s*(\w+)");

pub(crate) struct CMake;

/// The entries of a CMakeCache.txt, by name.
pub(crate) struct Cache(BTreeMap<String, Entry>);

struct Entry {
    kind: String,
    value: String,
}

impl Cache {
    pub(crate) fn read(folder: &Path) -> Self {
        let entry = |line: &str| {
            let (name_and_kind, value) = line.split_once('=')?;
            let (name, kind) = name_and_kind.rsplit_once(':')?;
            // CMake quotes a value that ends in a space.
            let value = value
                .strip_prefix('\'')
                .and_then(|it| it.strip_suffix('\''))
                .filter(|it| it.ends_with([' ', '\t']))
                .unwrap_or(value);
            Some((name.trim_matches('"').to_owned(), Entry { kind: kind.into(), value: value.into() }))
        };
        let text = text_of(folder.join("CMakeCache.txt"));
        Self(text.lines().filter(|line| !line.starts_with(['#', '/'])).filter_map(entry).collect())
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|entry| entry.value.as_str())
    }
}

/// For a generator with several configurations, the one that ctest's arguments name, or else the first.
pub(crate) fn configuration(dir: &BuildDir) -> Option<String> {
    let of_preset = || {
        let test = test_preset(&dir.runner_args)?;
        Some(Presets::read(&dir.top()).field(TEST, test, "/configuration")?.as_str()?.to_owned())
    };
    if let Some(name) = value_of(&dir.runner_args, &["-C", "--build-config"]).map(String::from).or_else(of_preset) {
        return Some(name);
    }
    let cache = Cache::read(&dir.folder);
    let is_multiple = cache.get("CMAKE_GENERATOR").is_some_and(|name| name.contains("Multi-Config") || name == "Xcode");
    let names = cache.get("CMAKE_DEFAULT_BUILD_TYPE").or(cache.get("CMAKE_CONFIGURATION_TYPES"));
    names.filter(|_| is_multiple)?.split(';').next().map(String::from)
}

pub(crate) fn test_preset(arguments: &[String]) -> Option<&str> {
    value_of(arguments, &["--preset"])
}

/// That of the test preset in `args`, or else the one in `preset`.
fn configure_preset(top: &Path, runner: &RunnerConfig) -> Option<String> {
    let of_tests =
        test_preset(runner.words("args")).and_then(|it| Presets::read(top).configured_by(it).map(String::from));
    of_tests.or(runner.text("preset").map(String::from))
}

/// For `--test-dir` in `args`: the top of that build, and the path from there to that folder.
pub(crate) fn test_folder(root: &Path, runner: &RunnerConfig) -> Option<(PathBuf, PathBuf)> {
    let folder = root.join(value_of(runner.words("args"), &["--test-dir"])?).clean();
    let is_top = |it: &&Path| it.join("CMakeCache.txt").is_file() || (*it != root && *it == runner.folder(root));
    let top = folder.ancestors().find(is_top).unwrap_or(&folder);
    Some((top.into(), folder.strip_prefix(top).ok()?.into()))
}

/// Runs CMake again on a build that is configured.
fn configure_again(dir: &BuildDir) -> Result<()> {
    dir.step(&dir.invocation("cmake", "").arg("."))
}

/// The targets that `all` leads to in the Makefiles. Empty for any other generator.
fn built_by_default(build: &Path) -> HashSet<String> {
    let text = text_of(build.join("CMakeFiles/Makefile2"));
    let needs = text.lines().filter_map(|line| line.split_once(": ")).into_group_map();
    let goals = reachable(["all"], |goal| needs.get(goal).into_iter().flatten().copied());
    let target = |goal| Some(regex_captures!(r"CMakeFiles/([^/]+)\.dir/all$", goal)?.1.to_owned());
    goals.into_iter().filter_map(target).collect()
}

fn build_targets(dir: &BuildDir, targets: &[String]) -> Result<()> {
    let mut cmake = dir.invocation("cmake", "").args(["--build", ".", "--parallel", &dir.jobs()]);
    if let Some(name) = configuration(dir) {
        cmake = cmake.args(["--config", &name]);
    }
    if !targets.is_empty() {
        cmake = cmake.arg("--target").args(targets);
    }
    if dir.keep_going {
        let is_ninja = dir.folder.join("build.ninja").exists();
        cmake = cmake.args(["--", if is_ninja { "-k0" } else { "-k" }]);
    }
    dir.step(&cmake)
}

impl BuildSystem for CMake {
    fn name(&self) -> &'static str {
        "cmake"
    }

    fn is_used_in(&self, root: &Path) -> bool {
        root.join("CMakeLists.txt").is_file()
    }

    fn tools(&self, _: &Path) -> Vec<(&'static str, &'static str)> {
        vec![("cmake", "cmake")]
    }

    fn may_have_tests(&self, top: &Path) -> bool {
        let has_sign = |path: &Path| {
            let text = text_of(path).to_lowercase();
            names_a_framework(&text) || ["add_test", "enable_testing", "ctest"].iter().any(|word| text.contains(word))
        };
        let main = top.join("CMakeLists.txt");
        let has_subfolders = text_of(&main).to_lowercase().contains("add_subdirectory");
        let is_used = |path: &PathBuf| {
            path.extension() == Some("cmake".as_ref()) || (has_subfolders && path.ends_with("CMakeLists.txt"))
        };
        let is_generated = |path: &PathBuf| {
            path.ancestors().skip(1).take_while(|&folder| folder != top).any(|it| it.join("CMakeCache.txt").exists())
        };
        has_sign(&main) || walk(top, 4).filter(|path| is_used(path) && !is_generated(path)).any(|path| has_sign(&path))
    }

    fn is_build_folder(&self, top: &Path, folder: &Path) -> bool {
        let source = Cache::read(folder).get("CMAKE_HOME_DIRECTORY").and_then(|it| Path::new(it).canonicalize().ok());
        source.as_deref() == Some(top) && folder.join("cmake_install.cmake").exists()
    }

    fn named_build(&self, root: &Path, top: &Path, runner: &RunnerConfig) -> Option<PathBuf> {
        let of_preset = || Presets::read(top).folder(&configure_preset(top, runner)?);
        let named = runner.text("folder").map(|_| runner.folder(root));
        match test_folder(root, runner) {
            Some((build, _)) => Some(build),
            None if test_preset(runner.words("args")).is_some() => of_preset().or(named),
            None => named.or_else(of_preset),
        }
    }

    fn configure_as_told(&self, dir: &BuildDir, runner: &RunnerConfig) -> Result<()> {
        let Some(preset) = configure_preset(&dir.top(), runner) else { return Ok(()) };
        let cmake = dir.invocation("cmake", dir.top()).args(["--preset", &preset]).args(&dir.config.options);
        dir.step(&cmake.arg("-B").arg(&dir.folder))
    }

    fn options(&self, setup: &Setup<'_>) -> Result<Vec<String>> {
        let preset = configure_preset(&setup.top, setup.runner);
        let mut options = Vec::from_iter(preset.iter().flat_map(|name| ["--preset".into(), name.clone()]));
        if let Some(cache) = setup.users_build.map(Cache::read) {
            options.extend(cache.get("CMAKE_GENERATOR").map(|generator| format!("-G{generator}")));
            for (name, Entry { kind, value }) in &cache.0 {
                if ["INTERNAL", "STATIC"].contains(&kind.as_str())
                    || (name.ends_with("_LAUNCHER") && setup.shims.is_some())
                {
                    continue;
                }
                let is_package = ["Config.cmake", "-config.cmake"].iter().any(|ending| {
                    let package = name.trim_end_matches("_DIR");
                    [package, &package.to_lowercase()]
                        .iter()
                        .any(|it| Path::new(value).join(format!("{it}{ending}")).exists())
                });
                let is_in_build = setup.users_build.is_some_and(|build| value.contains(&*build.to_string_lossy()));
                let value = match (name.as_str(), setup.shims) {
                    ("CMAKE_C_COMPILER" | "CMAKE_CXX_COMPILER" | "CMAKE_ASM_COMPILER", Some(shims)) => {
                        shims.shim_for(value)?
                    }
                    (name, _) if is_in_build && (is_package || SEARCH_PATHS.contains(&name)) => value.clone(),
                    _ => setup.moved(value),
                };
                options.push(format!("-D{name}:{kind}={value}"));
            }
        }
        if setup.users_build.is_none() && preset.is_none() {
            let lists = text_of(setup.top.join("CMakeLists.txt"));
            let switches = OPTION.captures_iter(&lists).map(|found| found[1].to_owned());
            options.extend(switches.filter(|name| turns_tests_on(name)).map(|name| format!("-D{name}=ON")));
        }
        let Some(shims) = setup.shims else { return Ok(options) };
        // A toolchain file, or the project itself, can name a compiler by its path.
        let launcher = shims.launcher()?;
        for step in ["C_COMPILER", "CXX_COMPILER", "C_LINKER", "CXX_LINKER"] {
            options.push(format!("-DCMAKE_{step}_LAUNCHER={}", launcher.display()));
        }
        options.push(format!("-DFETCHCONTENT_BASE_DIR={}", setup.layout.home.join(DOWNLOADS).display()));
        Ok(options)
    }

    fn configure(&self, dir: &BuildDir, options: &[String]) -> Result<()> {
        let mut cmake = dir.invocation("cmake", dir.top()).args(LENIENT);
        if dir.is_ours() {
            for folder in std::fs::read_dir(dir.folder.with_file_name(DOWNLOADS)).into_iter().flatten().flatten() {
                if folder.file_name().as_encoded_bytes().ends_with(b"-build") {
                    remove(&folder.path())?;
                }
            }
            cmake = cmake.args(LATE_DISCOVERY);
            if dir.invocation("cmake", "").arg("--help").output()?.contains("--trace-format") {
                let trace = format!("--trace-redirect={}", dir.folder.with_file_name(TRACE).display());
                cmake = cmake.args(["--trace-expand", "--trace-format=json-v1", &trace]);
            }
        }
        if dir.test_target.is_some() {
            codemodel::ask(&dir.folder)?;
        }
        // In the sources, so that a relative path among the options means what it does to the user.
        dir.step(&cmake.args(options).arg("-S").arg(dir.top()).arg("-B").arg(&dir.folder))
    }

    /// The target that runs the tests is never built itself.
    fn build(&self, dir: &BuildDir) -> Result<()> {
        if dir.test_target.is_some() && codemodel::ask(&dir.folder)? {
            configure_again(dir)?;
        }
        build_targets(dir, &dir.config.targets)?;
        let mut needed = dir.test_target.as_ref().map_or(Ok(Vec::new()), |it| codemodel::dependencies(dir, it))?;
        if dir.config.targets.is_empty() && !needed.is_empty() {
            // make takes a good part of a second for each target, though it has nothing to do.
            let built = built_by_default(&dir.folder);
            needed.retain(|target| !built.contains(target));
        }
        if needed.is_empty() { Ok(()) } else { build_targets(dir, &needed) }
    }
}
