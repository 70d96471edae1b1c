//! What a file is, by its name or its first bytes: a build file, or a product of building and testing.

use std::path::Path;

use crate::paths::WORK_FOLDER;

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(crate) fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

pub(crate) fn build_file_names() -> impl Iterator<Item = &'static str> {
    const NAMES: &str = "Makefile makefile GNUmakefile Makefile.in CMakeLists.txt CMakePresets.json configure \
        meson.build meson_options.txt BUILD WORKSPACE SConstruct SConscript Cargo.toml Cargo.lock build.rs \
        rust-toolchain rust-toolchain.toml pyproject.toml setup.py setup.cfg tox.ini pytest.ini pytest.toml \
        requirements.txt uv.lock poetry.lock go.mod go.sum go.work conanfile.py conanfile.txt vcpkg.json";
    NAMES.split(' ')
}

/// Whether a file says how the project is built or its tests are run.
pub(crate) fn is_build_file(path: &str) -> bool {
    build_file_names().any(|name| name == file_name(path))
        || ["mk", "am", "ac", "m4", "cmake", "ninja", "bazel", "bzl"].contains(&extension(path))
}

/// Whether compilers, coverage tools, test runners or editors write files of this name.
pub(crate) fn is_product(path: &str) -> bool {
    let name = file_name(path);
    let extension = extension(name);
    ["o", "lo", "la", "gch", "pch", "gcno", "gcda", "gcov", "profraw", "profdata", "pyc", "pyo"].contains(&extension)
        || ["trs", "swp", "partial", "partial-journal"].contains(&extension)
        || [".git", ".coverage", ".dirstamp", ".DS_Store", "test-suite.log", "config.log"].contains(&name)
        || [".coverage.", ".testmondata", ".ninja_"].iter().any(|start| name.starts_with(start))
        || name.ends_with('~')
}

/// Whether a folder below the root belongs to a tool: version control, a cache, a build tree or an environment.
pub(crate) fn is_tool_folder(folder: &Path) -> bool {
    const NAMES: &str = ".git .hg .svn .jj __pycache__ .hypothesis .tox .nox .deps .libs CMakeFiles autom4te.cache";
    const MARKS: [&str; 5] = ["CACHEDIR.TAG", ".rustc_info.json", "CMakeCache.txt", "pyvenv.cfg", "meson-private"];
    folder.file_name().is_some_and(|name| name == WORK_FOLDER || NAMES.split(' ').any(|it| name == it))
        || MARKS.iter().any(|mark| folder.join(mark).exists())
}

/// Whether a package manager fills this folder.
pub(crate) fn holds_packages(folder: &Path) -> bool {
    ["node_modules", "site-packages"].iter().any(|name| folder.ends_with(name))
}

/// Whether these bytes are a program, a library or an archive of objects.
pub(crate) fn is_compiled(bytes: &[u8]) -> bool {
    [&b"\x7fELF"[..], b"!<arch>\n", b"!<thin>\n", b"\xcf\xfa\xed\xfe"].iter().any(|magic| bytes.starts_with(magic))
}

/// Whether compiled code counts its own lines, which shows that it was built from the measured sources.
pub(crate) fn is_instrumented(bytes: &[u8]) -> bool {
    [&b".gcda\0"[..], b"__llvm_prf", b"runtime/coverage"].iter().any(|mark| memchr::memmem::find(bytes, mark).is_some())
}
