//! What a build that the user makes takes from beyond the project. Nobody watched it, so its files must tell.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use lazy_regex::regex;
use path_clean::PathClean;

use super::dir::BuildDir;
use super::outside::toolchain;
use super::systems::cmake::Cache;
use super::wrapper::prerequisites;
use crate::ecosystem::native::syntax::is_native;
use crate::site::{Invocation, Siblings, git};
use crate::source::disk;
use crate::source::kinds::{extension, file_name, is_build_file};
use crate::surroundings::Unseen;
use crate::text::text_of;

const COMPILERS: [(&str, &str, &str); 2] = [("CMAKE_C_COMPILER", "CC", "cc"), ("CMAKE_CXX_COMPILER", "CXX", "c++")];

pub(crate) fn unseen_by_hand(dir: &BuildDir) -> Unseen {
    let is_entered = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || entry.file_name() == ".deps" || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let entries = walkdir::WalkDir::new(&dir.folder).into_iter().filter_entry(is_entered).flatten();
    let made: Vec<PathBuf> = entries.map(walkdir::DirEntry::into_path).collect();
    let compilers = compilers(dir);
    let mut used = listed_inputs(dir, &made);
    used.extend(archives(&made, &compilers[0]));
    used.retain(|path| !path.starts_with(&dir.source) && !path.starts_with(&dir.folder) && path.is_file());
    let (sources, mut files): (BTreeSet<_>, BTreeSet<_>) =
        used.into_iter().partition(|path| path.starts_with(&dir.repository) && path.extension() != Some("a".as_ref()));
    // An archive in the repository is made anew by each checkout, from sources that are compared.
    files.retain(|path| !path.starts_with(&dir.repository));
    files.extend(compilers.iter().flat_map(|compiler| toolchain(compiler)));
    let sources = sources.into_iter().chain(named_sources(&dir.repository, &dir.source)).collect();
    Unseen { sources, files: files.into_iter().collect(), ..Unseen::default() }
}

/// The one for C, and the one for C++ if the project has any.
fn compilers(dir: &BuildDir) -> Vec<String> {
    let cache = Cache::read(&dir.folder);
    let has_cpp = disk::walk(&dir.source).any(|path| ["cc", "cpp", "cxx"].contains(&extension(&path)));
    let compiler = |&(entry, variable, usual): &(&str, &str, &str)| {
        let command = cache.get(entry).map(String::from).or_else(|| std::env::var(variable).ok()).unwrap_or_default();
        command.split(' ').find(|word| super::is_compiler(word)).unwrap_or(usual).to_owned()
    };
    COMPILERS[..=usize::from(has_cpp)].iter().map(compiler).collect()
}

/// The sources and headers that the compiler has listed for make or Ninja.
fn listed_inputs(dir: &BuildDir, made: &[PathBuf]) -> BTreeSet<PathBuf> {
    let mut inputs = BTreeSet::new();
    let is_list = |path: &&PathBuf| path.extension().is_some_and(|it| it == "d" || it == "Po" || it == "Plo");
    for list in made.iter().filter(is_list) {
        // The compiler ran in one of the folders around its list.
        let find = |file: String| list.ancestors().skip(1).map(|it| it.join(&file).clean()).find(|it| it.is_file());
        inputs.extend(prerequisites(&text_of(list)).into_iter().filter_map(find));
    }
    if dir.folder.join(".ninja_deps").is_file() {
        let listed = dir.invocation("ninja", "").args(["-t", "deps"]).output().unwrap_or_default();
        inputs.extend(listed.lines().filter_map(|it| it.strip_prefix("    ")).map(|it| dir.folder.join(it).clean()));
    }
    inputs
}

/// The static libraries that the commands of the build name. A shared one is seen when a test loads it.
fn archives(made: &[PathBuf], compiler: &str) -> Vec<PathBuf> {
    let has_commands = |path: &&PathBuf| path.ends_with("link.txt") || is_build_file(&path.to_string_lossy());
    let texts: Vec<String> = made.iter().filter(has_commands).map(text_of).chain(flags_of_environment()).collect();
    let words: BTreeSet<&str> = texts.iter().flat_map(|text| text.split([' ', '\t', '\n', '=', '"'])).collect();
    let folders: Vec<&str> = words.iter().filter_map(|word| word.strip_prefix("-L")).collect();
    let mut archives: Vec<PathBuf> = words.iter().filter(|word| word.ends_with(".a")).map(PathBuf::from).collect();
    for name in words.iter().filter_map(|word| word.strip_prefix("-l")).map(|name| format!("lib{name}.a")) {
        let found = Invocation::new(compiler, ".").arg(format!("-print-file-name={name}")).output();
        archives.extend(found.map(|path| Path::new(path.trim_end()).clean()));
        let searched = std::env::var_os("LIBRARY_PATH").unwrap_or_default();
        let searched = std::env::split_paths(&searched).chain(folders.iter().map(PathBuf::from));
        archives.extend(searched.chain(["/usr/local/lib".into()]).map(|folder| folder.join(&name)));
    }
    archives.retain(|path| path.is_absolute());
    archives
}

fn flags_of_environment() -> impl Iterator<Item = String> {
    ["LDFLAGS", "LDLIBS", "LIBS"].into_iter().filter_map(|name| std::env::var(name).ok())
}

/// The sources and build files in the sibling folders that the project names, and each file of the repository that one
/// of these may include. Many Makefiles keep no list of headers, and coverage does not show one that holds only macros.
fn named_sources(top: &Path, root: &Path) -> Vec<PathBuf> {
    let Some(project) = root.strip_prefix(top).ok().filter(|_| top != root) else { return Vec::new() };
    let is_source = |path: &str| is_native(path) || is_build_file(path);
    let mut beside = git::tracked(top);
    beside.retain(|path| !Path::new(path).starts_with(project));
    let by_name = beside.iter().into_group_map_by(|path| file_name(path));
    let mut siblings = Siblings::of(top, root);
    let mut pending: Vec<PathBuf> = disk::walk(root).filter(|it| is_source(it)).map(|it| project.join(it)).collect();
    let mut found = HashSet::new();
    while let Some(file) = pending.pop() {
        let mut reached = Vec::new();
        if siblings.add_named_by(top, &file) {
            reached.extend(beside.iter().filter(|path| is_source(path) && siblings.holds(Path::new(path))));
        }
        for include in regex!(r#"#\s*include\s*[<"](?:\.\.?/)*([^>"\n]+)"#).captures_iter(&text_of(top.join(&file))) {
            let namesakes = by_name.get(file_name(&include[1])).into_iter().flatten();
            reached.extend(namesakes.filter(|path| Path::new(path).ends_with(&include[1])));
        }
        pending.extend(reached.into_iter().filter(|&path| found.insert(path)).map(PathBuf::from));
    }
    found.into_iter().sorted().map(|path| top.join(path)).collect()
}
