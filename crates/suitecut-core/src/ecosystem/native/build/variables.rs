//! The environment variables that steer a build.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use itertools::Itertools;
use memchr::memmem;
use serde::{Deserialize, Serialize};

use crate::surroundings::{Job, Variable};
use crate::text;

/// The compilers, make's built-in rules and Meson read these out of the hook's sight, and no build file need name them.
const STEERING: &str = "CC CXX CPP AS AR LD RANLIB CC_LD CXX_LD CFLAGS CXXFLAGS CPPFLAGS ASFLAGS ASMFLAGS ARFLAGS \
    LDFLAGS LDLIBS LOADLIBES LIBS TARGET_ARCH LEX LFLAGS YACC YFLAGS MAKEFILES CONFIG_SITE CPATH C_INCLUDE_PATH \
    CPLUS_INCLUDE_PATH LIBRARY_PATH LD_RUN_PATH COMPILER_PATH GCC_EXEC_PREFIX CCC_OVERRIDE_OPTIONS SDKROOT PKG_CONFIG \
    PKG_CONFIG_PATH PKG_CONFIG_LIBDIR PKG_CONFIG_SYSROOT_DIR CMAKE_PREFIX_PATH CMAKE_TOOLCHAIN_FILE CMAKE_BUILD_TYPE";
const LARGEST_SCRIPT: u64 = 8 << 20;

pub(crate) fn steering_variables() -> impl Iterator<Item = &'static str> {
    STEERING.split(' ')
}

/// Those of the variables that are set which a build may have read.
#[derive(Default, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Variables(BTreeMap<String, serde_json::Value>);

impl Variables {
    /// `by_name` were seen to be read, or are `None` if the build was not watched. A shell and make take in the whole
    /// environment, so a name also counts if one of the `files` that the build read has it as a word.
    pub(super) fn now(by_name: Option<&BTreeSet<String>>, files: impl Iterator<Item = PathBuf>, job: &Job) -> Self {
        let set = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()).filter(|it| !it.is_empty());
        let (mut read, mut others): (Vec<String>, Vec<String>) = set.partition(|name| {
            steering_variables().contains(name.as_str()) || by_name.is_none_or(|names| names.contains(name))
        });
        for path in files {
            let text = text::head(&path, LARGEST_SCRIPT).unwrap_or_default();
            read.extend(others.extract_if(.., |name| has_word(&text, name)));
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
