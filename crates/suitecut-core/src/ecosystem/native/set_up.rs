//! How the measured C and C++ was built, so that a store does not speak for a build with other settings.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::Regex;

use super::select::NativeStep;
use super::syntax::{is_header, is_native};
use crate::Result;
use crate::config::SuiteConfig;
use crate::ecosystem::interface::Inquiry;
use crate::hashing::{digest, hex};
use crate::select::Sources;
use crate::source::diff::FileChange;
use crate::source::kinds::file_name;
use crate::store::facts::Baseline;
use crate::store::snapshot::Snapshot;
use crate::store::{StoreWriter, definition};
use crate::syntax::pattern;

/// Adds the build's set-up to the facts of a snapshot.
pub(crate) fn record_set_up(suite: &SuiteConfig, writer: &StoreWriter) -> Result<()> {
    let root = &suite.site.root;
    let baseline: Baseline = writer.fact()?.unwrap_or_default();
    let mut facts: Snapshot = writer.fact()?.unwrap_or_default();
    facts.optimized.extend(baseline.objects.keys().find(|gcno| is_optimized(&root.join(gcno))).cloned());
    facts.outdated.clone_from(&baseline.outdated);
    facts.settings = build_options(suite)?.iter().map(|option| definition::seal_option(option)).collect();
    facts.roots.insert(root_digest(root));
    writer.set_fact(&facts)
}

fn root_digest(root: &Path) -> String {
    hex(digest(root.as_os_str().as_encoded_bytes()))
}

/// Whether GCC optimised the object of these notes; clang counts lines before it does. Debug information names the
/// flag, and from -O1 on an object has a section of merged strings.
fn is_optimized(gcno: &Path) -> bool {
    static FLAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"GNU C[^\x00]* -O(?:[1-9gsz]|fast)?[ \x00]"));
    if let Ok(object) = fs::read(gcno.with_extension("o")) {
        return memmem::find(&object, b"clang version").is_none() && memmem::find(&object, b".rodata.str1.").is_some();
    }
    // Compiled and linked in one step, PROGRAM leaves PROGRAM.gcno or PROGRAM-SOURCE.gcno and no object.
    let stem = gcno.file_stem().unwrap_or_default().to_string_lossy();
    let ends = stem.match_indices('-').map(|(dash, _)| dash).chain([stem.len()]);
    ends.filter_map(|end| fs::read(gcno.with_file_name(&stem[..end])).ok()).any(|program| FLAG.is_match(&program))
}

/// The options of CMake or `configure` in the runner's build folder, each as `NAME=VALUE`.
fn build_options(suite: &SuiteConfig) -> Result<BTreeSet<String>> {
    static SETTING: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^(?:(\w+):(?:BOOL|STRING|UNINITIALIZED)|(ac_cs_config))=(.*)$"));
    let root = &suite.site.root;
    let folder = suite.runner()?.folder(root);
    let read = |name| fs::read(folder.join(name)).unwrap_or_default();
    let text = [read("CMakeCache.txt"), read("config.status")].join(&b'\n');
    let setting = |found: regex::bytes::Captures| {
        let [name, value] = found.extract::<2>().1.map(String::from_utf8_lossy);
        format!("{name}={}", value.replace(&*root.to_string_lossy(), "."))
    };
    Ok(SETTING.captures_iter(&text).map(setting).collect())
}

/// What shows that the present build is set up otherwise than the measured one, if anything does.
pub(super) fn difference(inquiry: &Inquiry, changes: &[FileChange]) -> Result<Option<NativeStep>> {
    let Inquiry { suite, snapshot: facts, sources, .. } = inquiry;
    let now = build_options(suite)?;
    let is_new = |option: &&String| {
        let sealed = definition::seal_option(option);
        let name = sealed.split_inclusive('=').next().unwrap_or_default();
        !facts.settings.iter().any(|known| known.starts_with(name) && definition::is_same(known, &sealed))
    };
    // A checkout that is not configured yet shows nothing.
    if let Some(setting) = now.iter().find(is_new).filter(|_| !facts.settings.is_empty()) {
        return Ok(Some(NativeStep::OtherOption(setting.clone())));
    }
    let object = rebuilt_unchanged(&suite.site.root, facts, sources, changes)?;
    Ok(object.map(NativeStep::CompiledOtherwise))
}

/// An object whose notes differ from the measured ones though no edit explains that.
fn rebuilt_unchanged(
    root: &Path,
    facts: &Snapshot,
    sources: &Sources,
    changes: &[FileChange],
) -> Result<Option<String>> {
    // Notes name the folder that they were compiled in.
    let Some(baseline) = sources.store.fact::<Baseline>()?.filter(|_| facts.roots.contains(&root_digest(root))) else {
        return Ok(None);
    };
    let changed: Vec<&str> = changes.iter().map(FileChange::path).collect();
    // Notes do not list a file that holds only macros or data.
    if changed.iter().any(|path| is_header(path)) {
        return Ok(None);
    }
    let modified = |path: &str| fs::metadata(root.join(path)).and_then(|file| file.modified()).ok();
    let last_edit =
        sources.store.files().iter().map(|file| &*file.path).filter(|path| is_native(path)).filter_map(modified).max();
    let is_unexplained = |gcno: &&str| {
        let notes = fs::read(root.join(gcno)).unwrap_or_default();
        // An object that is older than an edit may stem from a version that has been taken back since.
        modified(gcno) > last_edit
            && !changed.iter().any(|path| memmem::find(&notes, file_name(path).as_bytes()).is_some())
    };
    Ok(baseline.rebuilt_objects(root).find(is_unexplained).map(str::to_owned))
}
