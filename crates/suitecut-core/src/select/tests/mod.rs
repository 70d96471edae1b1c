//! For each language, a table of edits and the tests that each must select. No process runs.

mod c;
mod go;
mod javascript;
mod python;
mod rust;
mod table;
