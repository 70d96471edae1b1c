//! Builds a Cargo workspace with LLVM's source-based coverage, and tells its tests' own code from the rest.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tree_sitter::Node;

use super::cargo::wrapped;
use crate::coverage::llvm::{PROFILE_FILE, PROFILES, read_profiles, watched_programs};
use crate::coverage::{CoverageSource, Recording};
use crate::hook::{Compiler, Journal};
use crate::model::{Doubt, Flaw, Outcome};
use crate::site::{Invocation, write_if_changed};
use crate::syntax::{descendants, lines, parse};
use crate::{InFile, Result};

/// Unlike RUSTFLAGS, a wrapper leaves the project's own flags in force and its dependencies as they are.
const WRAPPER: &str = r#"#!/bin/sh
# Instruments the crates of one repository. Code that runs in the compiler is left out, since no test would show it.
case "$CARGO_CRATE_NAME $* " in
build_script_* | *" --extern proc_macro "*) ;;
*) case "$CARGO_MANIFEST_DIR/" in */registry/src/* | */git/checkouts/*) ;; "$SUITECUT_ROOT"/*) set -- "$@" -C instrument-coverage ;; esac ;;
esac
exec ${SUITECUT_WRAPPER:+"$SUITECUT_WRAPPER"} "$@"
"#;

/// Makes a cargo command build with coverage, in a target folder of its own.
pub(super) fn instrument(cargo: Invocation, root: &Path, target: &Path) -> Result<Invocation> {
    let wrapper = target.join("rustc-wrapper");
    write_if_changed(&wrapper, WRAPPER)?;
    std::fs::set_permissions(&wrapper, PermissionsExt::from_mode(0o755)).in_file(&wrapper)?;
    Ok(wrapped(cargo, &wrapper)
        .env("CARGO_TARGET_DIR", target)
        .env(PROFILE_FILE, "/dev/null")
        .env("SUITECUT_ROOT", root))
}

/// The raw profiles of a Cargo workspace's programs.
pub(super) struct LlvmProfiles<'a> {
    /// The programs and libraries that the test may run.
    pub(super) programs: Vec<&'a Path>,
}

impl CoverageSource for LlvmProfiles<'_> {
    fn attach(&self, program: Invocation, _: &Path) -> Result<Invocation> {
        Ok(program)
    }

    fn read(&mut self, folder: &Path, _: Outcome, recording: &mut Recording<'_>) -> Result<Vec<Doubt>> {
        let mut programs: BTreeSet<PathBuf> = self.programs.iter().map(|&program| program.into()).collect();
        programs.extend(watched_programs(recording).into_keys());
        let mut doubts = read_profiles(&folder.join(PROFILES), Compiler::Rust, &programs, recording)?;
        // Where counts fail, a test is judged by what its code can reach. That says nothing of another process.
        let is_unknown = |journal: &Journal| !journal.gaps().is_empty() && journal.has_measured_descendants();
        doubts.extend(recording.journal.as_ref().is_some_and(is_unknown).then(|| Flaw::MiscountedChild.on_all()));
        Ok(doubts)
    }
}

/// The items of a Rust file that carry `#[test]` or `#[cfg(test)]`.
pub(super) fn rust_test_items(source: &[u8]) -> Vec<RangeInclusive<u32>> {
    let tree = parse(source, tree_sitter_rust::LANGUAGE);
    let is_test_attribute = |node: &Node<'_>| {
        let text = &source[node.byte_range()];
        node.kind() == "attribute_item" && (text == b"#[test]" || text == b"#[cfg(test)]" || text.ends_with(b"::test]"))
    };
    let item = |attribute: Node<'_>| {
        let mut following = std::iter::successors(attribute.next_named_sibling(), Node::next_named_sibling);
        let item = following.find(|node| node.kind() != "attribute_item" && !node.is_extra())?;
        ["function_item", "mod_item", "impl_item"].contains(&item.kind()).then(|| lines(item))
    };
    descendants(tree.root_node()).filter(is_test_attribute).filter_map(item).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_rust_tests_and_no_other_code() {
        let source = "fn a() {}\n#[cfg(not(test))]\nfn b() {}\n#[test]\n#[ignore]\nfn c() {\n}\n#[cfg(test)]\nmod d {}";
        assert_eq!(rust_test_items(source.as_bytes()), [6..=7, 9..=9]);
    }
}
