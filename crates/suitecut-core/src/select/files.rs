//! What a file is, by its name: source in a language that is parsed, a build file, or a product of building and testing.

use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::pattern;
use crate::config::WORK_FOLDER;

/// The languages that are parsed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Language {
    C,
    Cpp,
    Rust,
    Python,
    Go,
}

impl Language {
    pub(super) fn of(path: &str) -> Option<Self> {
        Some(match extension(path) {
            "c" => Self::C,
            "cc" | "cpp" | "cxx" | "c++" | "C" => Self::Cpp,
            _ if is_header(path) => Self::Cpp,
            "rs" => Self::Rust,
            "py" => Self::Python,
            "go" => Self::Go,
            _ => return None,
        })
    }

    /// Also tells a C header from a C++ one, by any of its versions.
    pub(super) fn of_text(path: &str, versions: &[&[u8]]) -> Option<Self> {
        static CPP: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?m)^\s*(?:class\s+\w|namespace\b|template\s*<|using\s+\w|virtual\s|constexpr\s|p(?:ublic|rivate):)|\w::\w|\boperator\W{1,3}\(",
            )
        });
        let is_c = ["h", "inc", "def"].contains(&extension(path)) && !versions.iter().any(|bytes| CPP.is_match(bytes));
        if is_c { Some(Self::C) } else { Self::of(path) }
    }

    /// C and C++ see each other's names.
    pub(super) fn family(self) -> Self {
        if self == Self::Cpp { Self::C } else { self }
    }
}

pub(super) fn is_header(path: &str) -> bool {
    ["h", "hh", "hpp", "hxx", "h++", "H", "inl", "ipp", "tpp", "tcc", "inc", "def"].contains(&extension(path))
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// Whether a file says how the project is built or its tests are run.
pub(super) fn is_build_file(path: &str) -> bool {
    const NAMES: &str = "Makefile makefile GNUmakefile Makefile.in CMakeLists.txt CMakePresets.json configure \
        meson.build meson_options.txt BUILD WORKSPACE SConstruct SConscript Cargo.toml Cargo.lock build.rs \
        rust-toolchain rust-toolchain.toml pyproject.toml setup.py setup.cfg tox.ini pytest.ini pytest.toml \
        requirements.txt uv.lock poetry.lock go.mod go.sum go.work conanfile.py conanfile.txt vcpkg.json";
    NAMES.split(' ').any(|name| name == file_name(path))
        || ["mk", "am", "ac", "m4", "cmake", "ninja", "bazel", "bzl"].contains(&extension(path))
}

/// Whether compilers, coverage tools, test runners or editors write files of this name.
pub(super) fn is_product(path: &str) -> bool {
    const EXTENSIONS: &str = "o lo la gch pch gcno gcda gcov profraw profdata pyc pyo trs swp partial partial-journal";
    let name = file_name(path);
    EXTENSIONS.split(' ').any(|it| it == extension(path))
        || [".git", ".coverage", ".dirstamp", ".DS_Store", "test-suite.log", "config.log"].contains(&name)
        || [".coverage.", ".testmondata", ".ninja_"].iter().any(|start| name.starts_with(start))
        || name.ends_with('~')
}

/// Whether a folder below the root belongs to a tool: version control, a cache, a build tree or an environment.
pub(super) fn is_tool_folder(folder: &Path) -> bool {
    const NAMES: &str = ".git .hg .svn .jj __pycache__ .hypothesis .tox .nox .deps .libs CMakeFiles autom4te.cache";
    const MARKS: [&str; 5] = ["CACHEDIR.TAG", ".rustc_info.json", "CMakeCache.txt", "pyvenv.cfg", "meson-private"];
    folder.file_name().is_some_and(|name| name == WORK_FOLDER || NAMES.split(' ').any(|it| name == it))
        || MARKS.iter().any(|mark| folder.join(mark).exists())
}

/// Whether these bytes are a program, a library or an archive of objects.
pub(super) fn is_compiled(bytes: &[u8]) -> bool {
    [&b"\x7fELF"[..], b"!<arch>\n", b"\xcf\xfa\xed\xfe"].iter().any(|magic| bytes.starts_with(magic))
}

/// Whether compiled code counts its own lines, which shows that it was built from the measured sources.
pub(super) fn is_instrumented(bytes: &[u8]) -> bool {
    [&b".gcda\0"[..], b"__llvm_prf", b"runtime/coverage"].iter().any(|mark| memchr::memmem::find(bytes, mark).is_some())
}
