//! The flags that we add to the user's, and those of theirs that would get in the way.

/// The user's own ways to measure or to optimise across files.
const DROPPED: [&str; 14] = [
    "--coverage",
    "-coverage",
    "-ftest-coverage",
    "-fprofile-",
    "-fcoverage-",
    "-fcs-profile-",
    "-fauto-profile",
    "-fbranch-probabilities",
    "-flto",
    "-ffat-lto-objects",
    "-fwhole-program-vtables",
    "-fuse-linker-plugin",
    "-fdebug-prefix-map=",
    "-gsplit-dwarf",
];

/// What goes after the user's flags in each compile and link.
pub(crate) fn added_flags(plain: bool, calls: bool, more: &[String]) -> Vec<String> {
    // _FORTIFY_SOURCE warns without optimisation, and many builds make an error of a warning.
    let mut flags = vec!["-O0", "-U_FORTIFY_SOURCE"];
    if !plain {
        // Each function and piece of data gets a section to fingerprint, and -L keeps the labels of literals.
        flags.extend(["--coverage", "-ffunction-sections", "-fdata-sections", "-Wa,-L"]);
    }
    flags.extend(calls.then_some("-finstrument-functions"));
    flags.into_iter().map(String::from).chain(more.iter().cloned()).collect()
}

/// One of the user's flags as we pass it on, if we do.
pub(super) fn passed_on(flag: &str) -> Option<String> {
    if DROPPED.iter().any(|dropped| flag.starts_with(dropped)) || flag.starts_with("-Wp,-D_FORTIFY_SOURCE") {
        return None;
    }
    // The notes must name the real files, while `__FILE__` stays as the user wants it.
    Some(flag.strip_prefix("-ffile-prefix-map=").map_or_else(|| flag.into(), |map| format!("-fmacro-prefix-map={map}")))
}
