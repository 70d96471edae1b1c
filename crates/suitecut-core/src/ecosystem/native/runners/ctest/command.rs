//! The command line of ctest, with the config's arguments, for the user's build or for ours.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use path_clean::PathClean;

use crate::config::RunnerConfig;
use crate::ecosystem::native::build::BuildDir;
use crate::ecosystem::native::build::systems::cmake;
use crate::ecosystem::native::build::systems::presets::{Presets, TEST};
use crate::ecosystem::native::build::systems::value_of;
use crate::site::Invocation;

/// The options of ctest that only choose tests or shape its own output. Any other needs ctest to run each test.
#[rustfmt::skip]
const CHOOSING_OPTIONS: [&str; 25] = [
    "-C", "-E", "-I", "-L", "-Q", "-R", "-V", "-j", "--build-config", "--exclude-regex", "--extra-verbose",
    "--label-exclude", "--label-regex", "--no-label-summary", "--no-tests", "--output-on-failure", "--parallel",
    "--preset", "--progress", "--quiet", "--schedule-random", "--test-dir", "--tests-information", "--tests-regex",
    "--verbose",
];

pub(super) struct CommandLine {
    args: Vec<String>,
    /// The folder below the top of the build in which ctest looks for tests.
    below: PathBuf,
}

impl CommandLine {
    pub(super) fn new(root: &Path, config: &RunnerConfig) -> Self {
        let below = cmake::test_folder(root, config).map(|(_, below)| below).unwrap_or_default();
        Self { args: config.words("args").to_vec(), below }
    }

    pub(super) fn folder(&self, dir: &BuildDir) -> PathBuf {
        dir.folder.join(&self.below).clean()
    }

    /// ctest, for the tests in `folder`. The config's arguments outrank the `defaults`.
    pub(super) fn ctest(&self, dir: &BuildDir, folder: &Path, defaults: &[OsString]) -> Invocation {
        let has_preset = cmake::test_preset(&self.args).is_some();
        let configuration = cmake::configuration(dir).into_iter().flat_map(|name| ["-C".into(), name]);
        let start = if has_preset { dir.top() } else { folder.into() };
        let mut ctest = dir.invocation("ctest", start).args(configuration).args(defaults).args(&self.args);
        let names_a_build = has_preset || value_of(&self.args, &["--test-dir"]).is_some();
        if names_a_build {
            ctest = ctest.arg("--test-dir").arg(folder);
        }
        // A preset and DartConfiguration.tcl would each send ctest back to the build that they name.
        if names_a_build || folder != self.folder(dir) {
            let mut setting = OsString::from("BuildDirectory=");
            setting.push(folder);
            ctest = ctest.arg("--overwrite").arg(setting);
        }
        ctest
    }

    /// Whether ctest would start each test just as its properties say.
    pub(super) fn only_chooses(&self, dir: &BuildDir) -> bool {
        let only_chooses =
            |arg: &String| !arg.starts_with('-') || CHOOSING_OPTIONS.iter().any(|it| arg.starts_with(it));
        !self.folder(dir).join("CTestCustom.cmake").exists()
            && self.args.iter().all(only_chooses)
            && cmake::test_preset(&self.args).is_none_or(|preset| Presets::read(&dir.top()).only_chooses(preset))
    }

    /// Whether ctest prints its report only into a log.
    pub(super) fn is_quiet(&self, dir: &BuildDir) -> bool {
        self.says(dir, &["-Q", "--quiet"], "/output/quiet")
    }

    /// Whether the user picks tests by their places in the list, or by a union of filters.
    pub(super) fn counts_tests(&self, dir: &BuildDir) -> bool {
        self.says(dir, &["-I", "--tests-information", "--rerun-failed"], "/filter/include/index")
            || self.says(dir, &["-U", "--union"], "/filter/include/useUnion")
    }

    /// Whether the arguments have one of these options, or their preset has this field, which means the same.
    fn says(&self, dir: &BuildDir, options: &[&str], field: &str) -> bool {
        let in_preset = |preset| Presets::read(&dir.top()).field(TEST, preset, field).is_some_and(|it| it != false);
        self.args.iter().any(|arg| options.iter().any(|option| arg.starts_with(option)))
            || cmake::test_preset(&self.args).is_some_and(in_preset)
    }
}
