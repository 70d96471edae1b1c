//! The options of a compile or a link that can change a program without showing in its unoptimised objects.
//!
//! Every option counts, but for those that are known to act only on the source text or on messages.

use crate::syntax::contains_any;

/// Options whose value may be the next word.
const PREPROCESSING: [&str; 8] = ["-D", "-U", "-I", "-isystem", "-iquote", "-idirafter", "-include", "-imacros"];
const REPORTING: [&str; 7] = ["-W", "-w", "-g", "-pedantic", "-pipe", "-fdiagnostics-", "-fcolor-diagnostics"];
/// These only look like the ones above.
const PASSED_ON: [&str; 6] = ["-Wl,", "-Wa,", "-Wp,", "-wrapper", "-gcc-toolchain", "-D_FORTIFY_SOURCE"];
const INPUT_ENDINGS: [&str; 10] = [".o", ".obj", ".lo", ".a", ".c", ".cc", ".cpp", ".cxx", ".s", ".S"];

/// The words of a command that count. The objects and archives that it names are compared by their content.
pub(super) fn significant(command: &[String]) -> Vec<&str> {
    let mut kept = Vec::new();
    let mut words = command.iter().map(String::as_str);
    while let Some(word) = words.next() {
        let starts_with_any = |starts: &[&str]| starts.iter().any(|start| word.starts_with(start));
        if PREPROCESSING.contains(&word) {
            kept.extend(words.next().filter(|value| value.starts_with("_FORTIFY_SOURCE")));
        } else if word.starts_with("-X") {
            kept.push(word);
            kept.extend(words.next());
        } else if starts_with_any(&PASSED_ON) {
            kept.push(word);
        } else if word.starts_with('-') {
            kept.extend((!starts_with_any(&PREPROCESSING) && !starts_with_any(&REPORTING)).then_some(word));
        } else if !INPUT_ENDINGS.iter().any(|ending| word.ends_with(ending)) {
            kept.push(word);
        }
    }
    kept
}

/// Whether a source asks if it is optimised. Only these macros tell our build from the user's.
pub(super) fn asks_if_optimised(text: &[u8]) -> bool {
    contains_any(text, &["__OPTIMIZE", "__NO_INLINE__", "__FAST_MATH__", "_FORTIFY_"])
}

pub(super) fn optimises(command: &[String]) -> bool {
    command.iter().rfind(|word| word.starts_with("-O")).is_some_and(|level| level != "-O0")
}

/// Whether the linker may take members of an archive that no object asks for by name.
pub(super) fn takes_unasked_members(command: &[String]) -> bool {
    const OPTIONS: [&str; 7] = ["whole-archive", "wrap", "undefined", "require-defined", "defsym", "entry", "script"];
    let mut parts = command.iter().flat_map(|word| word.split(','));
    parts.any(|part| {
        let long = part.trim_start_matches('-').split('=').next().unwrap_or_default();
        part.starts_with('-') && (OPTIONS.contains(&long) || part.starts_with("-u") || part.starts_with("-T"))
    })
}
