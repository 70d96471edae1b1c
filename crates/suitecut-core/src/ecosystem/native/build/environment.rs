//! The variables, tools and files from outside that a build rests on, so that it is made again when they change.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::layout::Layout;
use super::record::Record;
use super::steps::Steps;
use crate::site::{Invocation, Stamp};
use crate::surroundings::{Job, Variable};
use crate::text;

/// The compilers, make's built-in rules and Meson read these out of the hook's sight, and no build file need name them.
const STEERING: &str = "CC CXX CPP AS AR LD RANLIB CC_LD CXX_LD CFLAGS CXXFLAGS CPPFLAGS ASFLAGS ASMFLAGS ARFLAGS \
    LDFLAGS LDLIBS LOADLIBES LIBS TARGET_ARCH LEX LFLAGS YACC YFLAGS MAKEFILES CONFIG_SITE CPATH C_INCLUDE_PATH \
    CPLUS_INCLUDE_PATH LIBRARY_PATH LD_RUN_PATH COMPILER_PATH GCC_EXEC_PREFIX CCC_OVERRIDE_OPTIONS SDKROOT PKG_CONFIG \
    PKG_CONFIG_PATH PKG_CONFIG_LIBDIR PKG_CONFIG_SYSROOT_DIR CMAKE_PREFIX_PATH CMAKE_TOOLCHAIN_FILE CMAKE_BUILD_TYPE";
const SEARCH_PATHS: [&str; 4] = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"];
const SEARCH_OPTIONS: [&str; 4] = ["-I", "-isystem", "-iquote", "-L"];
/// The compiler searches these before the system's own.
const LOCAL_FOLDERS: [&str; 2] = ["/usr/local/include", "/usr/local/lib"];
const LARGEST_SCRIPT: u64 = 8 << 20;

pub(crate) fn steering_variables() -> impl Iterator<Item = &'static str> {
    STEERING.split(' ')
}

/// A compiler, and the programs that it starts.
pub(crate) fn toolchain(compiler: &str) -> Vec<PathBuf> {
    let ask = |part: &str| Invocation::new(compiler, ".").arg(format!("-print-prog-name={part}")).output().ok();
    let proper = if compiler.contains("++") { "cc1plus" } else { "cc1" };
    let names = [proper, "as", "ld"].into_iter().filter_map(ask).chain([compiler.to_owned()]);
    names.filter_map(|name| which::which(name.trim_end()).ok()).collect()
}

/// Those of the variables that are set which a build may have read.
#[derive(Default, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Variables(BTreeMap<String, serde_json::Value>);

impl Variables {
    /// A shell and make take in the whole environment, so a name counts if a file that the build read has it as a word.
    pub(super) fn now(record: &Record, layout: &Layout, job: &Job) -> Self {
        let set = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()).filter(|it| !it.is_empty());
        let (mut read, mut others): (Vec<String>, Vec<String>) = set.partition(|name| {
            steering_variables().contains(name.as_str())
                || record.reads.as_ref().is_none_or(|reads| reads.variables.contains(name))
        });
        if let Some(reads) = &record.reads {
            let is_script = |path: &&PathBuf| text::head(path, 2).is_ok_and(|head| head == b"#!");
            let scripts = reads.outside.keys().filter(is_script).cloned();
            for path in reads.read.iter().map(|path| layout.on_disk(path)).chain(scripts) {
                let text = text::head(&path, LARGEST_SCRIPT).unwrap_or_default();
                read.extend(others.extract_if(.., |name| has_word(&text, name)));
            }
        }
        let state = |name: String| Some((name.clone(), serde_json::to_value(Variable::now(&name, job)?).ok()?));
        Self(read.into_iter().filter_map(state).collect())
    }

    /// The names that have another value in `now`, which is of this job, or that only one of the two has.
    pub(crate) fn changed(&self, now: &Self, job: &Job) -> Vec<String> {
        let is_same = |name: &str| {
            let was = self.0.get(name).and_then(|state| Variable::deserialize(state).ok());
            was.is_some_and(|was| was.changed(job, &[]).is_empty())
        };
        self.0.keys().merge(now.0.keys()).dedup().filter(|name| !is_same(name)).cloned().collect()
    }
}

fn has_word(text: &[u8], word: &str) -> bool {
    let is_letter = |byte: Option<&u8>| byte.is_some_and(|it| it.is_ascii_alphanumeric() || *it == b'_');
    memmem::find_iter(text, word).any(|at| !is_letter(text[..at].last()) && !is_letter(text.get(at + word.len())))
}

/// The files outside the workspace, as the latest build found them.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Outside {
    files: BTreeMap<PathBuf, Option<Stamp>>,
    /// Where `PATH` led for each name.
    programs: BTreeMap<String, Option<PathBuf>>,
    toolchain: BTreeMap<PathBuf, Option<Stamp>>,
}

impl Outside {
    pub(super) fn of(steps: &Steps, record: &Record, layout: &Layout, job: &Job) -> Self {
        let stamped = |path: PathBuf| (path.clone(), Stamp::of(&path));
        let toolchain: BTreeMap<_, _> = steps.compilers().into_iter().flat_map(toolchain).map(stamped).collect();
        let mut files = steps.outside();
        // A new file there can hide the one that was taken.
        let is_watched = |folder: &PathBuf| !folder.starts_with(&layout.root) && !job.is_around(folder);
        files.extend(search_folders(steps).into_iter().filter(is_watched).map(stamped));
        let names = toolchain.keys().filter_map(|path| job.program_name(path)).map(String::from);
        let names = names.chain(record.reads.iter().flat_map(|reads| reads.programs.iter().cloned()));
        Self { files, programs: names.map(|name| (name.clone(), job.find_program(&name))).collect(), toolchain }
    }

    pub(super) fn has_changed(&self, record: &Record, job: &Job) -> bool {
        let mut files = self.files.iter().chain(record.reads.iter().flat_map(|reads| &reads.outside));
        self.has_other_toolchain(job)
            || files.any(|(path, stamp)| Stamp::of(path) != *stamp)
            || record.reads.iter().flat_map(|reads| &reads.found).any(|(path, was)| path.exists() != *was)
            || self.programs.iter().any(|(name, path)| job.find_program(name) != *path)
    }

    pub(super) fn has_other_toolchain(&self, job: &Job) -> bool {
        let is_hidden = |path: &Path| {
            let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
            self.programs.get(name).is_some_and(|was| job.find_program(name) != *was)
        };
        self.toolchain.iter().any(|(path, stamp)| Stamp::of(path) != *stamp || is_hidden(path))
    }

    pub(super) fn toolchain(&self) -> Vec<PathBuf> {
        self.toolchain.keys().cloned().collect()
    }
}

/// The folders that the options of a compile or a link have searched for headers and libraries.
pub(super) fn searched_by(words: &[String]) -> impl Iterator<Item = &str> {
    words.iter().enumerate().filter_map(|(index, word)| {
        match SEARCH_OPTIONS.iter().find_map(|option| word.strip_prefix(option))? {
            "" => words.get(index + 1).map(String::as_str),
            attached => Some(attached),
        }
    })
}

fn search_folders(steps: &Steps) -> BTreeSet<PathBuf> {
    let commands = steps.compiles.iter().map(|it| &it.command).chain(steps.links.iter().map(|it| &it.command));
    let mut folders: BTreeSet<PathBuf> =
        commands.flat_map(|words| searched_by(words)).chain(LOCAL_FOLDERS).map(PathBuf::from).collect();
    SEARCH_PATHS.iter().filter_map(std::env::var_os).for_each(|list| folders.extend(std::env::split_paths(&list)));
    folders.retain(|folder| folder.is_absolute());
    folders
}
