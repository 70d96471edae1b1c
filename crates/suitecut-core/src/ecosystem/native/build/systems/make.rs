//! A hand-written Makefile. It is built in the mirror itself, and its options are variables.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::recipes::{Mode, Recipes};
use super::system::{BuildSystem, Setup};
use crate::Result;
use crate::ecosystem::native::build::dir::BuildDir;
use crate::ecosystem::native::build::leftovers::has_compiled_files;
use crate::site::{Invocation, scratch_folder, walk};
use crate::text::text_of;

const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
/// The targets that run the tests, in the order in which we look for them.
const TEST_TARGETS: [&str; 3] = ["check", "test", "tests"];
const PRINT_COMPILERS: &str = "--eval=suitecut-compilers: ; @: $(info suitecut CC=$(CC))$(info suitecut CXX=$(CXX))";

pub(crate) struct Make;

/// What a dry run shows of the target that runs the tests.
pub(crate) struct Check {
    pub(crate) target: String,
    pub(crate) recipes: Recipes,
    /// The default target runs the tests too.
    is_default: bool,
}

pub(crate) fn make(dir: &BuildDir) -> Invocation {
    dir.invocation("make", "").args(&dir.variables).args(&dir.runner_args)
}

/// All that a dry run prints. It may fail, in a folder whose files are not made yet.
fn dry_run(dir: &BuildDir, arguments: &[&str]) -> Result<String> {
    let finished = make(dir).args(["--dry-run", "--keep-going"]).args(arguments).env("LC_ALL", "C").run()?;
    Ok(String::from_utf8_lossy(&finished.stdout).into_owned())
}

/// Lines such as `Makefile:7: target 'lib' does not exist` name each target whose recipe would run.
fn traced_target(line: &str) -> Option<&str> {
    line.split_once(" target '")?.1.split('\'').next()
}

/// The targets that are named for tests and make no file of that name, though the Makefile does not call them phony.
fn phony_in_effect(traced: &str) -> Vec<&str> {
    let lines: Vec<&str> = traced.lines().collect();
    let mut found = Vec::new();
    for rule in lines.chunk_by(|_, next| traced_target(next).is_none()) {
        let Some(target) = traced_target(rule[0]) else { continue };
        let mut words = rule[1..].iter().flat_map(|line| line.split([' ', '\t', '>', '"', '\'']));
        let is_made = words.any(|word| word.trim_start_matches("-o") == target);
        let is_named_for_tests = mentions_tests(target) && !target.contains(['.', '/']);
        if is_named_for_tests && !is_made {
            found.push(target);
        }
    }
    found
}

fn mentions_tests(target: &str) -> bool {
    target.contains("test") || target.contains("check")
}

fn declared_phony(rules: &str) -> impl Iterator<Item = &str> {
    rules.lines().filter_map(|line| line.strip_prefix(".PHONY:")).flat_map(str::split_whitespace)
}

/// Whether one dry run comes to a target for tests that the other does not, as with `all: test test_cpp`.
fn runs_more_tests(traced: &str, other: &str, rules: &str) -> bool {
    let reaches = |trace: &str, target| trace.lines().filter_map(traced_target).any(|it| it == target);
    let mut for_tests = declared_phony(rules).filter(|name| mentions_tests(name)).chain(phony_in_effect(traced));
    for_tests.any(|target| reaches(traced, target) && !reaches(other, target))
}

impl Check {
    /// `None` for a Makefile that has no such target.
    pub(crate) fn find(dir: &BuildDir) -> Result<Option<Self>> {
        // With its dot, our target does not become the default one.
        let rules =
            dry_run(dir, &["--print-data-base", "--no-builtin-rules", "--eval=.suitecut-none:;", ".suitecut-none"])?;
        let targets = rules.split("\n\n").filter(|entry| !entry.contains("# Not a target:")).flat_map(str::lines);
        let names: BTreeSet<&str> = targets.filter_map(|line| Some(line.split_once(':')?.0)).collect();
        let named = dir.test_target.as_deref();
        let Some(target) = named.or(TEST_TARGETS.into_iter().find(|name| names.contains(name))) else {
            return Ok(None);
        };

        let traced = dry_run(dir, &["--trace"])?;
        let by_default: BTreeSet<&str> = traced.lines().filter_map(traced_target).collect();
        let default_goal = rules.lines().find_map(|line| line.strip_prefix(".DEFAULT_GOAL := "));
        let traced_target_alone = dry_run(dir, &["--trace", target])?;
        let (target, traced_tests) = match default_goal.filter(|_| named.is_none() && by_default.contains(target)) {
            Some(goal) if runs_more_tests(&traced, &traced_target_alone, &rules) => (goal, &traced),
            _ => (target, &traced_target_alone),
        };

        let all_rules = dry_run(dir, &["--print-data-base", target])?;
        let mut actions: BTreeSet<&str> = declared_phony(&all_rules).chain(TEST_TARGETS).chain([target]).collect();
        actions.extend(phony_in_effect(traced_tests));
        let is_default =
            by_default.iter().any(|name| actions.contains(name) && (*name == target || mentions_tests(name)));
        if !is_default {
            actions.retain(|name| !by_default.contains(name));
        }
        let shell = rules.lines().find_map(|line| line.strip_prefix("SHELL = ").or(line.strip_prefix("SHELL := ")));
        let recipes = Recipes {
            shell: shell.filter(|shell| !shell.contains('$')).unwrap_or("/bin/sh").into(),
            actions: actions.into_iter().map(String::from).collect(),
        };
        Ok(Some(Self { target: target.into(), recipes, is_default }))
    }
}

impl BuildSystem for Make {
    fn name(&self) -> &'static str {
        "make"
    }

    fn is_used_in(&self, root: &Path) -> bool {
        MAKEFILES.iter().any(|name| root.join(name).is_file())
    }

    fn tools(&self, _: &Path) -> Vec<(&'static str, &'static str)> {
        vec![("make", "make")]
    }

    fn may_have_tests(&self, top: &Path) -> bool {
        let has_sign = |line: &str| {
            let targets = line.split_once(':').map_or("", |(targets, _)| targets);
            line.starts_with("include ") || targets.split(' ').any(|target| TEST_TARGETS.contains(&target))
        };
        MAKEFILES.iter().any(|name| text_of(top.join(name)).lines().any(has_sign))
    }

    fn is_build_folder(&self, top: &Path, folder: &Path) -> bool {
        folder == top && has_compiled_files(top, walk(top, usize::MAX))
    }

    fn find_build(&self, _: &Path, top: &Path, _: Option<&Path>) -> Option<PathBuf> {
        self.is_build_folder(top, top).then(|| top.into())
    }

    fn folder(&self, setup: &Setup<'_>) -> PathBuf {
        setup.top.clone()
    }

    /// A compiler that the Makefile names by its path would not meet the shims on the PATH.
    fn options(&self, setup: &Setup<'_>) -> Result<Vec<String>> {
        let printed = Invocation::new("make", &setup.top).args([PRINT_COMPILERS, "-n", "suitecut-compilers"]);
        let printed = printed.output().unwrap_or_default();
        let mut options = Vec::new();
        for (variable, command) in printed.lines().filter_map(|line| line.strip_prefix("suitecut ")?.split_once('=')) {
            let wrapped = setup.wrapped(command)?;
            options.extend((wrapped != command).then(|| format!("{variable}={wrapped}")));
        }
        Ok(options)
    }

    fn variables(&self, options: &[String]) -> Vec<String> {
        options.to_vec()
    }

    fn configure(&self, _: &BuildDir, _: &[String]) -> Result<()> {
        Ok(())
    }

    fn build(&self, dir: &BuildDir) -> Result<()> {
        let check = Check::find(dir)?;
        let make = make(dir).args(dir.keep_going.then_some("--keep-going"));
        // Hand-written rules often lack the dependencies that a parallel build needs, and then a serial one mends it.
        let build =
            |make: Invocation| dir.step(&make.clone().args(["--jobs", &dir.jobs()])).or_else(|_| dir.step(&make));
        if !dir.config.targets.is_empty() || check.as_ref().is_none_or(|check| !check.is_default) {
            build(make.clone().args(&dir.config.targets))?;
        }
        let Some(check) = check else { return Ok(()) };
        let scratch = scratch_folder()?;
        build(check.recipes.steer(make, Mode::Build, scratch.path())?.arg(&check.target))
    }
}
