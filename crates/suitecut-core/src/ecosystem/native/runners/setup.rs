//! How `init` recognises a C or C++ project, and what it says of a coverage build that the user makes.

use std::path::{Path, PathBuf};

use crate::config::{BuildConfig, CONFIG_FILE, RunnerConfig, SuiteConfig};
use crate::ecosystem::interface::Placement;
use crate::ecosystem::native::build::systems::{self, BuildSystem};
use crate::ecosystem::native::build::{BuildDir, Workspace};
use crate::runner::{Draft, Evidence, Problem};
use crate::site::walk;
use crate::text::text_of;
use crate::{Error, Result};

const COVERAGE_FLAGS: [&str; 3] = ["--coverage", "-ftest-coverage", "-fprofile-instr-generate"];
/// The names under which projects bundle a test framework.
const BUNDLED_FRAMEWORKS: [&str; 9] = [
    "googletest",
    "gtest",
    "Catch2",
    "catch2",
    "catch.hpp",
    "catch_amalgamated.cpp",
    "catch_amalgamated.hpp",
    "doctest.h",
    "doctest.hpp",
];

pub(crate) fn relative(root: &Path, path: &Path) -> PathBuf {
    path.strip_prefix(root).ok().filter(|path| path.iter().next().is_some()).unwrap_or(Path::new(".")).into()
}

pub(crate) fn evidence(system: &dyn BuildSystem, root: &Path) -> Option<Evidence> {
    system.is_used_in(root).then(|| match system.find_build(root, root, None) {
        _ if !system.may_have_tests(root) => Evidence::BuildFileWithoutTests,
        Some(_) => Evidence::ConfiguredBuild,
        None => Evidence::BuildFile,
    })
}

pub(crate) fn has_c_sources(root: &Path) -> bool {
    let is_source =
        |path: PathBuf| path.extension().is_some_and(|it| ["c", "cc", "cpp", "cxx"].iter().any(|known| it == *known));
    walk(root, 4).any(is_source)
}

/// The settings for a project that suitecut builds itself.
pub(crate) fn draft(system: &dyn BuildSystem, root: &Path, draft: &mut Draft) {
    draft.build_system = Some(system.name());
    let users_build = system.find_build(root, root, None).filter(|folder| folder != root);
    if let Some(folder) = &users_build {
        draft.runner.set_text("folder", relative(root, folder).to_string_lossy());
    }
    draft.runner.set_words("split", ["*"]);
    draft.find_test_folders(root);

    let is_bundled = |path: &PathBuf| {
        let is_built = users_build.as_ref().is_some_and(|folder| path.starts_with(folder));
        // The framework's own repository is measured like any other.
        let is_product =
            path.is_dir() && path.parent() == Some(root) && root.ends_with(path.file_name().unwrap_or_default());
        !is_built && !is_product && BUNDLED_FRAMEWORKS.iter().any(|name| path.ends_with(name))
    };
    for path in walk(root, 3).skip(1).filter(is_bundled) {
        let glob = globset::escape(&relative(root, &path).to_string_lossy());
        if !draft.exclude.iter().any(|folder| Path::new(&glob).starts_with(folder)) {
            draft.exclude.push(glob);
        }
    }
}

/// For a config without `[build]`, whose coverage build the user makes.
pub(crate) fn problems(system: &dyn BuildSystem, root: &Path, config: &RunnerConfig) -> Vec<Problem> {
    let folder = config.folder(root);
    if has_coverage(&folder) {
        return Vec::new();
    }
    let is_built = system.is_build_folder(root, &folder);
    let problem = if is_built { "the build lacks the flag --coverage" } else { "the project is not built yet" };
    vec![Problem::new(format!("{problem}; let suitecut make a build of its own"), own_build_command(system))]
}

fn own_build_command(system: &dyn BuildSystem) -> String {
    format!(r#"printf '\n[build]\nsystem = "{}"\n' >> {CONFIG_FILE}"#, system.name())
}

/// Brings a build that the user made up to date. `marker` is a file that every such build has.
pub(crate) fn build_by_hand(system: &dyn BuildSystem, dir: &BuildDir, marker: &str) -> Result<()> {
    if !dir.folder.join(marker).is_file() {
        return Err(Error::new(format!("there is no build here, since {marker} is missing"))
            .in_file(&dir.folder)
            .cure(format!("Let suitecut make its own: {}", own_build_command(system))));
    }
    system.build(dir)
}

/// Whether a build folder has, or will have, coverage.
fn has_coverage(folder: &Path) -> bool {
    let flagged = |text: String| COVERAGE_FLAGS.iter().any(|flag| text.contains(flag));
    let sets_flags = |path: &Path| path.ends_with("flags.make") || path.extension() == Some("ninja".as_ref());
    let tells = |path: PathBuf| {
        let in_trial = path.iter().any(|part| part.as_encoded_bytes().starts_with(b"CompilerId"));
        !in_trial && (path.extension() == Some("gcno".as_ref()) || (sets_flags(&path) && flagged(text_of(path))))
    };
    let makefile = text_of(folder.join("Makefile"));
    let flags =
        makefile.lines().filter(|line| ["CFLAGS", "CXXFLAGS", "CC", "CXX"].iter().any(|it| line.starts_with(it)));
    flagged(flags.collect()) || walk(folder, usize::MAX).any(tells)
}

/// Whether the folder has the main file of a build, and not a part or a product of another.
pub(crate) fn starts_a_build(folder: &Path) -> bool {
    let declares_project =
        |name: &&str| text_of(folder.join(name)).to_lowercase().replace(' ', "").contains("project(");
    let has = |name: &&str| folder.join(name).is_file();
    ["CMakeLists.txt", "meson.build"].iter().any(declares_project)
        || ["configure.ac", "configure"].iter().any(has)
        || (has(&"Makefile") && !["CMakeCache.txt", "config.status", "Makefile.in"].iter().any(has))
}

/// The tools that a build of our own lacks.
pub(crate) fn missing_tools(root: &Path, build: &BuildConfig) -> Result<Vec<Problem>> {
    let tools = systems::named(&build.system)?.tools(&root.join(&build.source));
    let missing = tools.into_iter().filter(|(tool, _)| which::which(tool).is_err());
    let problem =
        |(tool, package)| Problem::new(format!("{tool} is not installed"), format!("sudo apt-get install {package}"));
    Ok(missing.map(problem).collect())
}

/// A build that the user configured by hand cannot move, so ours takes its place, with its options.
pub(crate) fn place_mutants(suite: &mut SuiteConfig, has_build_command: bool) -> Result<Placement> {
    let (root, runner) = (&suite.site.root, suite.runner()?);
    let in_a_copy = || match root.join("CMakeCache.txt").exists() {
        // Its Makefiles name the user's folders, wherever they are copied to.
        true => Err(Error::new("this project is built in its source folder, so a copy of it cannot be built")
            .cure("Remove CMakeCache.txt, and build in a folder of its own.")),
        false => Ok(Placement::WorkFolder),
    };
    let system = match (system_by_hand(root, runner), runner.kind()) {
        _ if has_build_command => return in_a_copy(),
        _ if suite.build.is_some() => return Ok(Placement::OwnBuild),
        (Some(build), _) => build,
        (None, "commands") if runner.text("build").is_none() => {
            return Err(Error::new("nothing says how to build the programs that the tests run").cure(
                "Pass --build COMMAND, or set `build` under [runner] in suitecut.toml. It runs in a copy of the project.",
            ));
        }
        _ => return in_a_copy(),
    };
    suite.build = Some(system);
    Ok(Placement::OwnBuild)
}

/// For a config without `[build]`: the table that would describe the build which the user has configured.
fn system_by_hand(root: &Path, runner: &RunnerConfig) -> Option<BuildConfig> {
    let system = match runner.kind() {
        "ctest" | "googletest" if root.join("CMakeLists.txt").exists() => "cmake",
        "automake" => "autotools",
        "meson" => "meson",
        _ => return None,
    };
    Some(BuildConfig { system: system.into(), ..BuildConfig::default() })
}

/// Without `[build]`, a command for the build must set up a clone by itself.
pub(crate) fn configure_like(original: &SuiteConfig, clone: &SuiteConfig) -> Result<()> {
    let runner = original.runner()?;
    let by_hand = || system_by_hand(&original.site.root, runner).filter(|_| runner.text("build").is_none());
    let build = original.build.clone().or_else(by_hand);
    let workspace = |suite: &SuiteConfig| Workspace::of(&SuiteConfig { build: build.clone(), ..suite.clone() });
    workspace(original)?.zip(workspace(clone)?).map_or(Ok(()), |(original, clone)| clone.configure_like(&original))
}
