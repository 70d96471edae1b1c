//! What the file of a program or shared library says about how it was built.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use memchr::memmem;
use object::{Object, ObjectSection, ObjectSymbol, ReadCache, SymbolKind};

use super::system_calls::makes_path_calls;
use crate::locking::lock;
use crate::site::Stamp;

/// An ELF file.
pub(crate) struct Module {
    /// It writes .gcda files when it ends.
    pub(crate) writes_gcda: bool,
    /// It writes a raw profile of LLVM's source-based coverage when it ends.
    pub(crate) writes_profile: bool,
    pub(crate) compiler: Compiler,
    /// Most of its counts are worked out as if every call returned. Only GCC allows for those that do not.
    pub(super) assumes_returns: bool,
    /// It has an unwinder of its own, so the hook does not see its exceptions.
    pub(super) unwinds_unseen: bool,
    /// It was built with `-finstrument-functions`, and leaves the handler to us.
    pub(super) reports_calls: bool,
    /// As a program, it opens files and starts others without the shared C library: it is static, or written in Go.
    pub(super) evades_hook: bool,
    /// It is measured, and some of its own code asks the system about files directly.
    pub(super) makes_path_calls: bool,
    /// By address. Empty unless it reports calls.
    functions: HashMap<u64, Function>,
}

/// Of several compilers that made a module, the one that stands first here.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Compiler {
    Go,
    Rust,
    /// With its major version.
    Clang(u32),
    Other,
}

#[derive(Clone)]
pub(super) struct Function {
    pub(super) name: String,
    /// The source file of a static function, which tells it from others of its name.
    pub(super) unit: String,
}

/// Tests may build programs of their own under one name.
type Known = (Stamp, Option<Arc<Module>>);

/// Reads each module once.
#[derive(Default)]
pub(super) struct Modules(Mutex<HashMap<PathBuf, Known>>);

impl Modules {
    /// `None` for a script, and for a file that is gone.
    pub(super) fn get(&self, path: &Path) -> Option<Arc<Module>> {
        let version = Stamp::new(&fs::metadata(path).ok().filter(fs::Metadata::is_file)?);
        let mut known = lock(&self.0);
        if known.get(path).is_none_or(|(read, _)| *read != version) {
            known.insert(path.to_owned(), (version, Module::read(path).map(Arc::new)));
        }
        known[path].1.clone()
    }
}

impl Module {
    /// Whether it has counters of C, C++ or Rust.
    pub(crate) fn is_measured(&self) -> bool {
        self.writes_gcda || self.writes_profile
    }

    fn read(path: &Path) -> Option<Self> {
        // suitecut stands in for compilers and shells. It holds the texts that we look for, and has no counters.
        if std::env::current_exe().is_ok_and(|ours| ours == path) {
            return None;
        }
        let file = File::open(path).ok()?;
        let cache = ReadCache::new(&file);
        let elf = object::File::parse(&cache).ok()?;
        let has_section = |name| elf.section_by_name(name).is_some();
        let section = |name| elf.section_by_name(name).and_then(|section| section.data().ok()).unwrap_or_default();
        let imports = |name| elf.dynamic_symbols().any(|symbol| symbol.is_undefined() && symbol.name() == Ok(name));
        let compiler = if has_section(".go.buildinfo") { Compiler::Go } else { compiler(section(".comment")) };

        // Both GCC's and LLVM's run-time libraries hold these texts, which survive stripping.
        let constants = elf.section_by_name(".rodata").and_then(|section| read_range(&file, section.file_range()?));
        let holds = |text: &[u8]| constants.as_ref().is_some_and(|bytes| memmem::find(bytes, text).is_some());
        let writes_gcda = holds(b"GCOV_PREFIX_STRIP\0") && holds(b".gcda\0") && holds(b"profiling");
        let writes_profile = has_section("__llvm_prf_cnts");
        let assumes_returns = writes_profile || (writes_gcda && holds(b"cannot merge previous GCDA file"));
        let is_measured = writes_gcda || writes_profile;
        let reports_calls = imports("__cyg_profile_func_enter");
        let symbols = elf.symbols().chain(elf.dynamic_symbols());
        Some(Self {
            writes_gcda,
            writes_profile,
            compiler,
            assumes_returns,
            unwinds_unseen: assumes_returns
                && has_section(".gcc_except_table")
                && memmem::find(section(".dynstr"), b"_Unwind_").is_none()
                && memmem::find(section(".dynstr"), b"__gxx_personality").is_none(),
            reports_calls,
            evades_hook: !has_section(".interp") || compiler == Compiler::Go,
            makes_path_calls: is_measured && makes_path_calls(section(".text"), section(".strtab")),
            functions: if reports_calls { functions(symbols) } else { HashMap::new() },
        })
    }

    /// The function at an address of the file. Where the symbols were stripped, the address serves as its name.
    pub(super) fn function(&self, path: &Path, address: u64) -> Function {
        self.functions.get(&address).cloned().unwrap_or_else(|| Function {
            name: format!("{}+{address:#x}", path.file_name().unwrap_or_default().display()),
            unit: path.to_string_lossy().into_owned(),
        })
    }
}

/// The cache would first fill its buffer with zeros, and a compiler that a test starts has many megabytes of constants.
fn read_range(mut file: &File, (start, length): (u64, u64)) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(start)).ok()?;
    file.take(length).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// Each compiler leaves its name and version in the section `.comment`.
fn compiler(comments: &[u8]) -> Compiler {
    let comments = String::from_utf8_lossy(comments);
    if comments.contains("rustc version") {
        return Compiler::Rust;
    }
    let version = comments.split_once("clang version ").and_then(|(_, rest)| rest.split('.').next()?.parse().ok());
    version.map_or(Compiler::Other, Compiler::Clang)
}

/// Of several names for one address, as C++ constructors have, the first in byte order stands.
fn functions<'data>(symbols: impl Iterator<Item = impl ObjectSymbol<'data>>) -> HashMap<u64, Function> {
    let mut functions = HashMap::<u64, Function>::new();
    let mut unit = "";
    for symbol in symbols {
        let Ok(name) = symbol.name() else { continue };
        match symbol.kind() {
            SymbolKind::File => unit = name,
            SymbolKind::Text if functions.get(&symbol.address()).is_none_or(|known| name < known.name.as_str()) => {
                let unit = if symbol.is_local() { unit.into() } else { String::new() };
                functions.insert(symbol.address(), Function { name: name.into(), unit });
            }
            _ => {}
        }
    }
    functions
}
