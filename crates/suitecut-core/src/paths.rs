//! The one spelling under which each source file is stored, and whether it is measured at all.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use globset::{Glob, GlobSet, GlobSetBuilder};
use path_clean::PathClean;
use serde::{Deserialize, Serialize};

use crate::locking::lock;
use crate::model::Catalogue;
use crate::{Error, Result};

/// Under the project root, the folder of everything that suitecut writes unasked.
pub(crate) const WORK_FOLDER: &str = ".suitecut";
/// Where the characters begin that stand for single bytes.
const RAW_BYTES: u32 = 0x10_ff00 - 0x100;

/// Parts of a path that mark a compiler's or the system's own code.
const SYSTEM_MARKS: [&str; 10] = [
    "/usr/include/",
    "/usr/local/include/",
    "/include/c++/",
    "/lib/gcc/",
    "/lib/clang/",
    "/usr/lib/llvm",
    "/rustc/",
    "/lib/rustlib/",
    "/.cargo/registry/",
    "/.cargo/git/",
];

/// The `[sources]` table of the config.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SourcesConfig {
    /// If any are given, only files that match one of these globs are measured.
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    /// Files that hold the tests' own code. They are measured, but do not tell two tests apart.
    pub tests: Vec<String>,
    /// Whether system headers are measured too.
    pub system: bool,
    /// Folders on the machine that recorded the coverage, and where each lies here.
    pub map: BTreeMap<String, String>,
}

/// Compiles globs in which a folder's name also stands for all that lies below it.
pub(crate) fn glob_set(patterns: &[String]) -> Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
        for glob in [pattern.to_owned(), format!("{pattern}/**")] {
            set.add(Glob::new(&glob).map_err(|error| Error::wrap(error).cure("Write a glob such as `src/**/*.c`."))?);
        }
    }
    set.build().map_err(Error::wrap)
}

/// A path as text, from which [`from_stored`] gives it back whole. Each byte that is not UTF-8 becomes a character for
/// private use.
pub(crate) fn to_stored(path: &Path) -> String {
    let mut text = String::new();
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().filter_map(|&byte| char::from_u32(RAW_BYTES + u32::from(byte))));
    }
    text
}

pub(crate) fn from_stored(text: &str) -> PathBuf {
    let mut bytes = Vec::new();
    for character in text.chars() {
        match u8::try_from(u32::from(character).wrapping_sub(RAW_BYTES)) {
            Ok(byte) if !byte.is_ascii() => bytes.push(byte),
            _ => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    OsString::from_vec(bytes).into()
}

/// A copy of the project, in which the measured programs were built and the tests run. Paths are absolute.
pub(crate) trait BuildCopy: Send + Sync {
    /// The project's own file, if this is its copy. Any other path stays as it is.
    fn original(&self, path: &Path) -> PathBuf;

    /// Whether the build made this file, and a test can depend on it.
    fn is_product(&self, path: &Path) -> bool;

    /// The folder in which the compiler wrote these notes, since clang does not record it.
    fn working_folder(&self, notes: &Path) -> Option<PathBuf>;
}

/// Turns the paths that tools write into stored paths. It can be shared between threads.
pub struct Paths {
    root: PathBuf,
    /// Of the repository. What lies beside the project is stored as in `../common/a.c`.
    top: PathBuf,
    /// Longest prefix first.
    map: Vec<(PathBuf, PathBuf)>,
    include: GlobSet,
    exclude: GlobSet,
    tests: GlobSet,
    system: bool,
    copy: Option<Box<dyn BuildCopy>>,
    elsewhere: Mutex<Elsewhere>,
}

/// The compiler's working folders, and the files that they led to outside the root.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Elsewhere {
    folders: BTreeSet<PathBuf>,
    files: BTreeSet<PathBuf>,
}

impl Paths {
    /// `root` is absolute.
    pub fn new(root: &Path, config: &SourcesConfig) -> Result<Self> {
        let mut map: Vec<_> = config.map.iter().map(|(from, to)| (portable(from), root.join(to).clean())).collect();
        map.sort_by_key(|(from, _)| std::cmp::Reverse(from.components().count()));
        let include = glob_set(&config.include)?;
        let exclude = glob_set(&config.exclude)?;
        let tests = glob_set(&config.tests)?;
        Ok(Self {
            root: root.clean(),
            top: root.clean(),
            map,
            include,
            exclude,
            tests,
            system: config.system,
            copy: None,
            elsewhere: Mutex::default(),
        })
    }

    pub(crate) fn in_repository(self, top: PathBuf) -> Self {
        Self { top, ..self }
    }

    pub(crate) fn top(&self) -> &Path {
        &self.top
    }

    /// A path of the repository, relative to the project's root.
    pub(crate) fn relative(&self, path: &Path) -> Option<PathBuf> {
        relative_in(&self.top, &self.root, path)
    }

    pub(crate) fn built_in(self, copy: Option<Box<dyn BuildCopy>>) -> Self {
        Self { copy, ..self }
    }

    pub(crate) fn copy(&self) -> Option<&dyn BuildCopy> {
        self.copy.as_deref()
    }

    /// For an absolute path that a test used, the path below the root under which to remember that. `None` if it is
    /// no part of the project or of its build.
    pub(crate) fn in_project(&self, path: &Path) -> Option<PathBuf> {
        let path = self.copy().map_or_else(|| path.into(), |copy| copy.original(path));
        let inside = self.relative(&path)?;
        let is_ours = inside.starts_with(WORK_FOLDER) && !self.copy().is_some_and(|copy| copy.is_product(&path));
        (!is_ours).then_some(inside)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The stored path of a file, or `None` if it is left out. `working_folder` is the compiler's, where the format
    /// records it. This may look at the disk, so remember the answer for paths that repeat.
    pub(crate) fn resolve(&self, written: &str, working_folder: Option<&str>) -> Option<String> {
        let folder = working_folder
            .map(portable)
            .filter(|_| !is_absolute(written) && !working_folder.is_some_and(str::is_empty));
        let path = self
            .mapped(folder.as_ref().map_or_else(|| portable(written), |folder| folder.join(portable(written)).clean()));
        let inside = self.within_root(&path);
        let stored = inside.as_deref().unwrap_or(&path).to_string_lossy().into_owned();
        let named =
            |globs: &GlobSet| globs.is_match(&stored) || (inside.is_none() && globs.is_match(portable(written)));
        let wanted = if self.include.is_empty() {
            self.system || inside.is_some() || !SYSTEM_MARKS.iter().any(|mark| stored.contains(mark))
        } else {
            named(&self.include)
        };
        if !wanted || named(&self.exclude) {
            return None;
        }
        if let Some(folder) = folder.filter(|_| inside.is_none()) {
            let mut elsewhere = lock(&self.elsewhere);
            elsewhere.folders.insert(self.mapped(folder));
            elsewhere.files.insert(path);
        }
        Some(stored)
    }

    /// Once all input is read, gives the files their final paths and marks those that the config names as tests.
    pub fn settle(&self, catalogue: &Catalogue) {
        self.shorten(catalogue);
        for path in catalogue.paths().iter().filter(|path| self.tests.is_match(path)) {
            catalogue.mark_test_code(catalogue.file(path), 0..=u32::MAX);
        }
    }

    /// What [`Paths::settle`] will go by, for a later process to [`Paths::remember`].
    pub(crate) fn elsewhere(&self) -> Elsewhere {
        lock(&self.elsewhere).clone()
    }

    pub(crate) fn remember(&self, earlier: Elsewhere) {
        let Elsewhere { folders, files } = &mut *lock(&self.elsewhere);
        folders.extend(earlier.folders);
        files.extend(earlier.files);
    }

    /// Makes the files that working folders led to outside the root relative to the folder that those share, so that
    /// two copies of a project give the same paths.
    fn shorten(&self, catalogue: &Catalogue) {
        let Elsewhere { folders, files } = &*lock(&self.elsewhere);
        let ancestors = folders.first().into_iter().flat_map(|first| first.ancestors());
        let Some(shared) = ancestors.into_iter().find(|shared| folders.iter().all(|folder| folder.starts_with(shared)))
        else {
            return;
        };
        for file in files {
            if let Some(relative) = pathdiff::diff_paths(file, shared) {
                catalogue.rename(&file.to_string_lossy(), &relative.to_string_lossy());
            }
        }
    }

    /// Whether the config says where this path lies.
    pub(crate) fn is_mapped(&self, written: &str) -> bool {
        self.map.iter().any(|(from, _)| below(&portable(written), from).is_some())
    }

    /// Where a path that a tool wrote would lie here.
    pub(crate) fn on_this_machine(&self, written: &str) -> PathBuf {
        self.root.join(self.mapped(portable(written))).clean()
    }

    fn mapped(&self, path: PathBuf) -> PathBuf {
        let path = self.copy().map(|copy| copy.original(&path)).unwrap_or(path);
        self.map.iter().find_map(|(from, to)| Some(to.join(below(&path, from)?))).unwrap_or(path)
    }

    fn within_root(&self, path: &Path) -> Option<PathBuf> {
        let relative = |path: &Path| self.relative(path);
        // Compilers record $PWD, which may reach the root through a symbolic link.
        relative(path).or_else(|| relative(&path.is_absolute().then(|| path.canonicalize().ok())??))
    }
}

/// A path below `top`, relative to `root`.
pub(crate) fn relative_in(top: &Path, root: &Path, path: &Path) -> Option<PathBuf> {
    path.strip_prefix(root)
        .map(Path::to_owned)
        .ok()
        .or_else(|| pathdiff::diff_paths(path, root).filter(|_| path.starts_with(top)))
}

/// Also knows Windows paths, which coverage from another machine may hold.
pub(crate) fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || has_drive(path)
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [b'a'..=b'z' | b'A'..=b'Z', b':'] | [b'a'..=b'z' | b'A'..=b'Z', b':', b'/' | b'\\', ..])
}

/// What follows `folder` in `path`. Windows does not mind the case of letters, and its tools do not keep it.
fn below<'a>(path: &'a Path, folder: &Path) -> Option<&'a Path> {
    if !folder.to_str().is_some_and(has_drive) {
        return path.strip_prefix(folder).ok();
    }
    let mut rest = path.iter();
    folder.iter().all(|part| rest.next().is_some_and(|ours| ours.eq_ignore_ascii_case(part))).then_some(rest.as_path())
}

pub(crate) fn portable(path: &str) -> PathBuf {
    Path::new(&path.replace('\\', "/")).clean()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(config: &str) -> Paths {
        Paths::new(Path::new("/project"), &toml::from_str(config).unwrap()).unwrap()
    }

    #[test]
    fn one_file_has_one_path_and_two_files_have_two() {
        let paths = paths("");
        assert_eq!(paths.resolve("../src/a.c", Some("/project/build")).unwrap(), "src/a.c");
        assert_eq!(paths.resolve("/project/./src/a.c", None).unwrap(), "src/a.c");
        assert_eq!(paths.resolve("util.c", Some("/project/lib")).unwrap(), "lib/util.c");
        assert_eq!(paths.resolve("/opt/x.c", Some("/project")).unwrap(), "/opt/x.c");
    }

    #[test]
    fn files_outside_the_root_become_relative_to_the_shared_working_folder() {
        let paths = paths("");
        let catalogue = Catalogue::default();
        for folder in ["/ci/job/a", "/ci/job/b"] {
            catalogue.file(&paths.resolve("util.c", Some(folder)).unwrap());
        }
        paths.settle(&catalogue);
        assert_eq!(catalogue.paths(), ["a/util.c", "b/util.c"]);
    }

    #[test]
    fn maps_the_longest_prefix_and_windows_paths() {
        let paths = paths(r#"map = { "/ci" = ".", "/ci/gen" = "build", 'C:\work' = "." }"#);
        assert_eq!(paths.resolve("/ci/gen/p.c", None).unwrap(), "build/p.c");
        assert_eq!(paths.resolve("/circle/p.c", None).unwrap(), "/circle/p.c");
        assert_eq!(paths.resolve(r"C:\work\src\a.c", None).unwrap(), "src/a.c");
    }

    #[test]
    fn leaves_out_system_headers_and_what_the_globs_say() {
        assert_eq!(paths("").resolve("/usr/include/c++/12/vector", None), None);
        assert!(paths("system = true").resolve("/usr/include/stdio.h", None).is_some());
        let paths = paths("include = ['src/']\nexclude = ['*.gen.c']");
        let kept = ["src/a.c", "src/a.gen.c", "lib/b.c"].map(|path| paths.resolve(path, Some("/project")).is_some());
        assert_eq!(kept, [true, false, false]);
    }
}
