//! Reading the coverage that other tools wrote.
//!
//! [`import`] finds the files (`input_files`), decides which test each stands for (`layout`), and has each format's reader
//! put its hits into a `Sink`. A new format is one file with a [`Format`], and one line in the list in `known`.

mod bazel;
mod builds;
mod call_log;
mod clover;
mod cobertura;
mod context;
pub mod coverage_py;
mod fields;
mod file_head;
mod format;
mod gcda;
mod gcov;
mod gcov_json;
mod gcovr_json;
pub mod gdb;
mod go;
mod import;
mod input;
mod input_files;
mod istanbul;
mod jacoco;
mod json;
pub mod junit;
mod known;
mod layout;
mod lcov;
mod llvm_json;
mod llvm_raw;
mod matrix;
mod modules;
mod naming;
mod purecov;
mod readers;
mod simplecov;
mod sink;
mod table;
mod test_folders;
mod test_index;
mod uftrace;
mod walk;
mod workers;
mod xml;

pub use self::format::Format;
pub use self::go::FORMAT as GO;
pub use self::import::{ImportOptions, import};
pub use self::lcov::FORMAT as LCOV;
pub use self::llvm_json::FORMAT as LLVM_JSON;
pub(crate) use self::llvm_raw::linked_functions;
pub use self::readers::Readers;
