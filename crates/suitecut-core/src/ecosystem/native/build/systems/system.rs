//! What suitecut needs of a build system.

use std::path::{Path, PathBuf};

use path_clean::PathClean;

use crate::Result;
use crate::config::RunnerConfig;
use crate::ecosystem::native::build::dir::BuildDir;
use crate::ecosystem::native::build::layout::Layout;
use crate::ecosystem::native::build::wrapper::Shims;
use crate::site::walk;

/// How deep below the root a build folder is looked for, as in `out/build/debug`.
const BUILD_DEPTH: usize = 3;

pub(crate) trait BuildSystem: Sync {
    /// The value of `system` under `[build]`.
    fn name(&self) -> &'static str;

    /// Whether the project at this root is built with it.
    fn is_used_in(&self, root: &Path) -> bool;

    /// The programs that our build of this project needs, each with Debian's package for it.
    fn tools(&self, root: &Path) -> Vec<(&'static str, &'static str)>;

    /// Whether the build files in this folder show any sign of tests. In doubt they do.
    fn may_have_tests(&self, _top: &Path) -> bool {
        true
    }

    /// Whether the user has set up a build in this folder, from the build files in `top`.
    fn is_build_folder(&self, top: &Path, folder: &Path) -> bool;

    /// Where the config says that the user's build lies, whether or not it is there.
    fn named_build(&self, root: &Path, _top: &Path, runner: &RunnerConfig) -> Option<PathBuf> {
        runner.text("folder").map(|_| runner.folder(root))
    }

    /// Sets up the user's build, if the project itself says how and where.
    fn configure_as_told(&self, _dir: &BuildDir, _runner: &RunnerConfig) -> Result<()> {
        Ok(())
    }

    /// The user's build: the one in `named`, or else the nearest to the root.
    fn find_build(&self, root: &Path, top: &Path, named: Option<&Path>) -> Option<PathBuf> {
        let candidates: Vec<PathBuf> = match named {
            Some(folder) => vec![folder.clean()],
            None => walk(root, BUILD_DEPTH).filter(|path| path.is_dir()).collect(),
        };
        let builds = candidates.into_iter().filter(|folder| self.is_build_folder(top, folder));
        builds.min_by_key(|folder| folder.iter().count())
    }

    /// Where our own build lies.
    fn folder(&self, setup: &Setup<'_>) -> PathBuf {
        setup.layout.out.clone()
    }

    /// The options that make our build like the user's. Those of the config are added after them.
    fn options(&self, setup: &Setup<'_>) -> Result<Vec<String>>;

    /// Those of the options that each later call of make needs.
    fn variables(&self, _options: &[String]) -> Vec<String> {
        Vec::new()
    }

    /// Sets up a build in an empty folder.
    fn configure(&self, dir: &BuildDir, options: &[String]) -> Result<()>;

    /// Makes all that the tests need, and runs none of them.
    fn build(&self, dir: &BuildDir) -> Result<()>;
}

/// What our own build is set up from. The mirror is up to date.
pub(crate) struct Setup<'a> {
    pub(crate) layout: &'a Layout,
    /// The folder of the main build file, in the project and in the mirror.
    pub(crate) users_top: PathBuf,
    pub(crate) top: PathBuf,
    pub(crate) users_build: Option<&'a Path>,
    pub(crate) runner: &'a RunnerConfig,
    /// `None` for a plain build in a clone, which then stands in the place of the mirror.
    pub(crate) shims: Option<&'a Shims>,
}

impl Setup<'_> {
    /// The command of a compiler, as this build is to call it.
    pub(super) fn wrapped(&self, command: &str) -> Result<String> {
        self.shims.map_or_else(|| Ok(self.moved(command)), |shims| shims.wrap(command))
    }

    /// An option of the user's build, with each path into their project or build turned to ours. Otherwise our build
    /// would read other sources than the mirror's, and could write among the user's files.
    pub(super) fn moved(&self, option: &str) -> String {
        let root = self.layout.repository.to_string_lossy();
        let build =
            self.users_build.filter(|build| !build.starts_with(&self.layout.repository)).map(Path::to_string_lossy);
        let mut moved = String::new();
        let mut rest = option;
        while let Some((start, top)) =
            build.iter().chain([&root]).filter_map(|top| Some((rest.find(&**top)?, top))).min()
        {
            let after = start + top.len();
            let end =
                rest[after..].find([' ', ';', ':', ',', '=', '"', '\'']).map_or(rest.len(), |length| after + length);
            moved += &rest[..start];
            moved += &self.moved_path(Path::new(&rest[start..end])).to_string_lossy();
            rest = &rest[end..];
        }
        moved + rest
    }

    fn moved_path(&self, path: &Path) -> PathBuf {
        let Layout { repository, mirror, out, .. } = self.layout;
        if let Some(inside) =
            self.users_build.filter(|build| *build != self.users_top).and_then(|it| path.strip_prefix(it).ok())
        {
            // Package managers put toolchain files and the like there, which only the user's folder has.
            return if path.is_file() { path.into() } else { out.join(inside).clean() };
        }
        match path.strip_prefix(repository) {
            Ok(inside) if mirror.join(inside).exists() || self.layout.is_stood_in_for(inside) || !path.exists() => {
                mirror.join(inside).clean()
            }
            _ => path.into(),
        }
    }
}

/// The last value of an option that has these names, given as `--name value`, `--name=value` or `-Nvalue`.
pub(crate) fn value_of<'a>(arguments: &'a [String], names: &[&str]) -> Option<&'a str> {
    let value = |place: usize, name: &str| match arguments[place].strip_prefix(name)? {
        "" => arguments.get(place + 1).map(String::as_str),
        rest if name.starts_with("--") => rest.strip_prefix('='),
        rest => Some(rest),
    };
    (0..arguments.len()).rev().find_map(|place| names.iter().find_map(|name| value(place, name)))
}

/// Whether a build file names a framework whose programs we find even if the build does not list them.
pub(super) fn names_a_framework(text: &str) -> bool {
    let text = text.to_lowercase();
    ["gtest", "googletest", "catch", "doctest", "unit_test_framework"].iter().any(|name| text.contains(name))
}

/// Whether an option is named like the main switch of a project's tests, as `FMT_TEST` and `BUILD_UNIT_TESTS` are.
/// Switches for further kinds of tests, such as `FOO_FUZZ_TESTS`, often need tools that are not there.
pub(super) fn turns_tests_on(option: &str) -> bool {
    const SWITCH_WORDS: [&str; 5] = ["build", "enable", "with", "unit", "self"];
    const OPPOSITES: [&str; 4] = ["no", "disable", "without", "skip"];
    let option = option.to_lowercase();
    let mut words: Vec<&str> = option.split(['_', '-']).collect();
    let is_about_tests = words.pop().is_some_and(|last| ["test", "tests", "testing", "unittests"].contains(&last));
    let is_opposite = words.iter().any(|word| OPPOSITES.contains(word));
    // The project's name may come first. Without a switch's word after it, a second word is taken for a kind of test.
    let switch = words.iter().position(|word| SWITCH_WORDS.contains(word)).unwrap_or(1);
    let is_plain = words.iter().skip(switch).all(|word| SWITCH_WORDS.contains(word));
    is_about_tests && is_plain && !is_opposite
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_main_switch_of_the_tests_is_turned_on() {
        assert!(["tests", "FMT_TEST", "BUILD_TESTING", "FOO_BUILD_UNIT_TESTS"].into_iter().all(turns_tests_on));
        assert!(
            !["FOO_WITHOUT_TESTS", "NO_TESTS", "FOO_FUZZ_TESTS", "BUILD_CUDA_TESTS", "LATEST"]
                .into_iter()
                .any(turns_tests_on)
        );
    }
}
