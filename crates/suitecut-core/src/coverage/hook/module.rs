//! What the file of a program or shared library says about how it was built.

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use object::{Object, ObjectSection, ObjectSymbol, ReadCache, SymbolKind};

/// An ELF file.
pub(super) struct Module {
    /// It writes .gcda files when it ends.
    pub(super) writes_gcda: bool,
    /// It has coverage counters of any kind.
    pub(super) is_measured: bool,
    /// It was built with `-finstrument-functions`, and leaves the handler to us.
    pub(super) reports_calls: bool,
    /// As a program, it opens files and starts others without the shared C library: it is static, or written in Go.
    pub(super) evades_hook: bool,
    /// By address. Empty unless it reports calls.
    functions: HashMap<u64, Function>,
}

#[derive(Clone)]
pub(super) struct Function {
    pub(super) name: String,
    /// The source file of a static function, which tells it from others of its name.
    pub(super) unit: String,
}

/// The inode, size and time of change. Tests may build programs of their own under one name.
type Version = (u64, u64, i64, i64);
type Known = (Version, Option<Arc<Module>>);

/// Reads each module once.
#[derive(Default)]
pub(super) struct Modules(Mutex<HashMap<PathBuf, Known>>);

impl Modules {
    /// `None` for a script, and for a file that is gone.
    pub(super) fn get(&self, path: &Path) -> Option<Arc<Module>> {
        let file = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        let version = (file.ino(), file.size(), file.ctime(), file.ctime_nsec());
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if known.get(path).is_none_or(|(read, _)| *read != version) {
            known.insert(path.to_owned(), (version, Module::read(path).map(Arc::new)));
        }
        known[path].1.clone()
    }
}

impl Module {
    fn read(path: &Path) -> Option<Self> {
        let cache = ReadCache::new(File::open(path).ok()?);
        let elf = object::File::parse(&cache).ok()?;
        let has_section = |name| elf.section_by_name(name).is_some();
        let constants = elf.section_by_name(".rodata").and_then(|section| section.data().ok()).unwrap_or_default();
        // Both GCC's and LLVM's run-time libraries hold this name, and it survives stripping.
        let writes_gcda = memchr::memmem::find(constants, b"GCOV_PREFIX_STRIP\0").is_some()
            && memchr::memmem::find(constants, b".gcda\0").is_some();
        let reports_calls = elf
            .dynamic_symbols()
            .any(|symbol| symbol.is_undefined() && symbol.name() == Ok("__cyg_profile_func_enter"));
        Some(Self {
            writes_gcda,
            is_measured: writes_gcda || has_section("__llvm_prf_cnts"),
            reports_calls,
            evades_hook: !has_section(".interp") || has_section(".go.buildinfo"),
            functions: if reports_calls {
                functions(elf.symbols().chain(elf.dynamic_symbols()))
            } else {
                HashMap::new()
            },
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
