//! Meson. Our build takes the options, the machine files and the compilers of the user's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use path_clean::PathClean;
use serde_json::Value;

use super::system::{BuildSystem, Setup, names_a_framework, turns_tests_on, value_of};
use crate::Result;
use crate::config::RunnerConfig;
use crate::ecosystem::native::build::dir::BuildDir;
use crate::site::walk;
use crate::text::text_of;

/// Meson takes these from the environment when it sets up a build, so its command line does not show them.
const FROM_ENVIRONMENT: [&str; 4] = ["c_args", "cpp_args", "c_link_args", "cpp_link_args"];
/// By Meson's name for a language, the variable that names its compiler, and the usual one.
const COMPILERS: [(&str, &str, &str); 2] = [("c", "CC", "cc"), ("cpp", "CXX", "c++")];

pub(crate) struct Meson;

/// One of the files in which Meson describes a build.
pub(crate) fn introspection(folder: &Path, name: &str) -> Value {
    serde_json::from_str(&text_of(folder.join("meson-info").join(name))).unwrap_or_default()
}

fn texts(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

/// The options that turn a project's tests on.
fn test_switches(source: &Path) -> Vec<String> {
    let text = ["meson.options", "meson_options.txt"].map(|name| text_of(source.join(name))).concat();
    let switch = |declaration: &str| {
        let name = declaration.split('\'').nth(1).filter(|name| turns_tests_on(name))?;
        let (_, value) = [("'boolean'", "true"), ("'feature'", "enabled")]
            .into_iter()
            .find(|(kind, _)| declaration.contains(kind))?;
        Some(format!("-D{name}={value}"))
    };
    format!("\n{text}").split("\noption(").skip(1).filter_map(switch).collect()
}

impl BuildSystem for Meson {
    fn name(&self) -> &'static str {
        "meson"
    }

    fn is_used_in(&self, root: &Path) -> bool {
        root.join("meson.build").is_file()
    }

    fn tools(&self, _: &Path) -> Vec<(&'static str, &'static str)> {
        vec![("meson", "meson"), ("ninja", "ninja-build")]
    }

    fn may_have_tests(&self, top: &Path) -> bool {
        let mut texts = walk(top, 4).filter(|path| path.ends_with("meson.build")).map(text_of);
        texts.any(|text| names_a_framework(&text) || text.replace(' ', "").contains("test("))
    }

    fn is_build_folder(&self, top: &Path, folder: &Path) -> bool {
        let source = &introspection(folder, "meson-info.json")["directories"]["source"];
        source.as_str().and_then(|source| Path::new(source).canonicalize().ok()).as_deref() == Some(top)
    }

    fn named_build(&self, root: &Path, _: &Path, runner: &RunnerConfig) -> Option<PathBuf> {
        value_of(runner.words("args"), &["-C"]).or(runner.text("folder")).map(|folder| root.join(folder).clean())
    }

    /// A word such as `CC=clang` stands for a variable.
    fn options(&self, setup: &Setup<'_>) -> Result<Vec<String>> {
        let mut options = Vec::new();
        let compilers =
            setup.users_build.map(|folder| introspection(folder, "intro-compilers.json")).unwrap_or_default();
        // Left to itself, Meson would put a compiler cache before the shim.
        for (language, variable, usual) in COMPILERS {
            let users = Some(texts(&compilers["host"][language]["exelist"]).join(" ")).filter(|it| !it.is_empty());
            let named = users.or_else(|| std::env::var(variable).ok());
            if let Some(command) = named.or(setup.shims.map(|_| usual.into())) {
                options.push(format!("{variable}={}", setup.wrapped(&command)?));
            }
        }
        let Some(folder) = setup.users_build else {
            return Ok([options, test_switches(&setup.top)].concat());
        };

        let mut settings = BTreeMap::new();
        for line in text_of(folder.join("meson-private/cmd_line.txt")).lines() {
            let Some((name, value)) = line.split_once(" = ") else { continue };
            if name == "cross_file" || name == "native_file" {
                let files = value.split('\'').skip(1).step_by(2);
                options.extend(files.map(|file| format!("--{}={}", name.replace('_', "-"), setup.moved(file))));
            } else if name != "b_coverage" || setup.shims.is_none() {
                settings.insert(name.to_owned(), value.to_owned());
            }
        }
        for option in introspection(folder, "intro-buildoptions.json").as_array().into_iter().flatten() {
            let name = option["name"].as_str().unwrap_or_default();
            if FROM_ENVIRONMENT.contains(&name) && !texts(&option["value"]).is_empty() {
                settings.insert(name.to_owned(), option["value"].to_string());
            }
        }
        options.extend(settings.iter().map(|(name, value)| format!("-D{name}={}", setup.moved(value))));
        Ok(options)
    }

    fn configure(&self, dir: &BuildDir, options: &[String]) -> Result<()> {
        let mut meson = dir.invocation("meson", dir.top()).arg("setup");
        for option in options {
            meson = match option.split_once('=').filter(|_| !option.starts_with('-')) {
                Some((variable, value)) => meson.env(variable, value),
                None => meson.arg(option),
            };
        }
        dir.step(&meson.arg(&dir.folder))
    }

    fn build(&self, dir: &BuildDir) -> Result<()> {
        let ninja = dir.invocation("ninja", "").args(["-j", &dir.jobs()]).args(dir.keep_going.then_some("-k0"));
        match &dir.config.targets[..] {
            [] => dir.step(&ninja.args(["all", "meson-test-prereq"])),
            targets => dir.step(&ninja.args(targets)),
        }
    }
}
