//! All that is particular to a language lies in its ecosystem's folder here, behind [`Ecosystem`].
//!
//! The folders are private, so the rest of the program can only ask all ecosystems, or the one of a suite's runner.

mod copies;
#[cfg(test)]
mod edit_table;
mod interface;
mod kinds;
mod test_suite;

mod go;
mod javascript;
mod native;
mod python;
mod rust;

pub(crate) use copies::{moved_runner, treat_untracked};
pub(crate) use interface::{Aim, Inquiry, Placement};
pub(crate) use kinds::{ecosystem_of, filter, keys_of, stored_tests};
pub use kinds::{filter_in_store, kind_of, kinds, problems_of};
pub(crate) use test_suite::{TestSuite, run_build_command};

use std::ffi::OsString;
use std::sync::LazyLock;

use self::interface::Ecosystem;
use crate::Result;
use crate::select::SelectionRules;
use crate::source::kinds::extension;
use crate::switch::Switches;
use crate::syntax::Languages;

/// Of two runners with equal evidence, `init` takes that of the earlier ecosystem.
pub(crate) const ECOSYSTEMS: &[&dyn Ecosystem] = &[
    &native::NativeEcosystem,
    &rust::RustEcosystem,
    &go::GoEcosystem,
    &javascript::JavaScriptEcosystem,
    &python::PythonEcosystem,
];

pub fn languages() -> &'static Languages {
    static ALL: LazyLock<Languages> =
        LazyLock::new(|| Languages(ECOSYSTEMS.iter().flat_map(|it| it.languages()).copied().collect()));
    &ALL
}

pub(crate) fn selection_rules() -> Vec<&'static dyn SelectionRules> {
    ECOSYSTEMS.iter().map(|&ecosystem| ecosystem as _).collect()
}

/// `None` for a file that cannot be mutated.
pub(crate) fn switches_for(path: &str) -> Option<&'static dyn Switches> {
    ECOSYSTEMS.iter().flat_map(|it| it.switches()).copied().find(|it| it.facts().extensions.contains(&extension(path)))
}

/// A build may start this program again, in the place of one of its own tools. Given the arguments after the program's
/// name, this does that job and gives the exit code. `None` for any other arguments.
pub fn stand_in(arguments: &[OsString]) -> Option<Result<u8>> {
    let (role, arguments) = arguments.split_first()?;
    ECOSYSTEMS.iter().find_map(|ecosystem| ecosystem.stand_in(role.to_str()?, arguments))
}
