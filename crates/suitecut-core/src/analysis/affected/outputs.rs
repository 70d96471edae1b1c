//! Whether a test printed something else in the new version, leaving aside what varies anyway.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use lazy_regex::{Lazy, lazy_regex};
use regex::{Regex, RegexBuilder};
use walkdir::WalkDir;

use super::age::Age;
use crate::model::Output;
use crate::store::secrets::{self, Secrets};
use crate::store::{Store, TestId};
use crate::{Error, InFile, Result};

/// Times, paths and addresses are one word each. So is each mark that separates values in JSON and the like.
static WORD: Lazy<Regex> = lazy_regex!(r#"[^\s,;="'()\[\]{}]+|\S"#);

/// The outputs of one version.
pub(super) enum Outputs<'a> {
    Stored(&'a Store),
    /// The files of each test, in name order.
    Files(HashMap<TestId, Vec<PathBuf>>),
}

impl<'a> Outputs<'a> {
    pub(super) fn new(store: &'a Store, age: Age, folder: Option<&Path>) -> Result<Self> {
        match folder {
            Some(folder) => Self::in_folder(store, folder).in_file(folder),
            None if store.tests().iter().any(|test| test.output.is_some()) => Ok(Self::Stored(store)),
            None => Err(Error::new(format!("the {} version holds no outputs of its tests", age.name())).cure(
                "Record it with `suitecut collect`, give --old-output and --new-output, \
                 or judge by exit status alone with --ignore-output.",
            )),
        }
    }

    /// A test owns the file of its name, with or without an extension, and the files in the folder of its name.
    fn in_folder(store: &Store, folder: &Path) -> Result<Self> {
        let mut files: HashMap<TestId, Vec<PathBuf>> = HashMap::new();
        for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
            let path = entry.map_err(std::io::Error::from)?.into_path();
            let name = path.strip_prefix(folder).unwrap_or(&path);
            let owner = |name: &Path| store.find(name.to_str()?);
            let test = owner(name).or_else(|| owner(&name.with_extension(""))).or_else(|| owner(name.parent()?));
            if let Some(test) = test.filter(|_| path.is_file()) {
                files.entry(test).or_default().push(path);
            }
        }
        if files.is_empty() {
            let name = &store.test(0).name;
            let cure = format!("Save what the test `{name}` printed as {name}.out, and so on.");
            return Err(Error::new("no file in this folder is named after a test").cure(cure));
        }
        Ok(Self::Files(files))
    }

    /// The distinct outputs of a test's runs.
    pub(super) fn of(&self, test: TestId) -> Result<Vec<Output>> {
        match self {
            Self::Stored(store) => store.outputs(test),
            Self::Files(files) => {
                let joined = |paths: &Vec<PathBuf>| {
                    let parts = paths.iter().map(|path| fs::read(path).in_file(path)).collect::<Result<Vec<_>>>()?;
                    Ok(Output::new(&parts.join(&0)))
                };
                files.get(&test).map(joined).into_iter().collect()
            }
        }
    }
}

/// The user's patterns for what means nothing in an output.
pub(crate) struct Masks(Vec<Regex>);

impl Masks {
    pub(crate) fn new(patterns: &[String]) -> Result<Self> {
        let compile = |pattern: &String| {
            RegexBuilder::new(pattern).multi_line(true).crlf(true).build().map_err(|error| {
                Error::new(format!("the mask `{pattern}` is not a regular expression: {error}"))
                    .caused_by(error)
                    .cure("Correct it in --mask, or under [output] in suitecut.toml.")
            })
        };
        patterns.iter().map(compile).collect::<Result<_>>().map(Self)
    }

    pub(crate) fn apply(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, mask| mask.replace_all(&text, "").into_owned())
    }

    /// Whether the runs of the old version, one or more, printed something else than those of the new.
    pub(super) fn differ(&self, runs: &[Vec<Output>; 2]) -> bool {
        if runs[0].iter().any(|old| runs[1].iter().any(|new| old.digest == new.digest)) {
            return false;
        }
        if runs.iter().flatten().any(secrets::is_withheld) {
            return true;
        }
        let masked = |run: &Output| self.apply(&Secrets::of_environment().reveal(&run.text));
        let [old, new] = runs.each_ref().map(|runs| runs.iter().map(masked).collect::<HashSet<_>>());
        if runs.iter().all(|runs| runs.len() == 1) && runs.iter().flatten().any(|run| !run.exact) {
            // The difference may lie in bytes that were not kept, where no mask can reach.
            return true;
        }
        old.is_disjoint(&new) && (old.len() + new.len() == 2 || steady_words_differ(&words(&old), &words(&new)))
    }
}

/// The words of each run.
type Runs<'a> = [Vec<&'a str>];

fn words(texts: &HashSet<String>) -> Vec<Vec<&str>> {
    texts.iter().map(|text| WORD.find_iter(text).map(|word| word.as_str()).collect()).collect()
}

/// Compares only what stays the same between the runs of one version.
fn steady_words_differ(old: &Runs, new: &Runs) -> bool {
    if has_fixed_places(old) && has_fixed_places(new) {
        let is_steady =
            |index: usize| [old, new].iter().all(|runs| runs.iter().all(|run| run[index] == runs[0][index]));
        old[0].len() != new[0].len()
            || (0..old[0].len()).any(|index| is_steady(index) && old[0][index] != new[0][index])
    } else {
        loses_a_word(old, new) || loses_a_word(new, old)
    }
}

/// Whether the runs differ in single words only, and not in length or in order.
fn has_fixed_places(runs: &Runs) -> bool {
    let mut sorted = runs.to_vec();
    sorted.iter_mut().for_each(|words| words.sort_unstable());
    (1..runs.len()).all(|run| runs[run].len() == runs[0].len() && (runs[run] == runs[0] || sorted[run] != sorted[0]))
}

/// Whether some word is in every run of one version and in no run of the other.
fn loses_a_word(ours: &Runs, theirs: &Runs) -> bool {
    let theirs: HashSet<&str> = theirs.iter().flatten().copied().collect();
    let ours: Vec<HashSet<&str>> = ours.iter().map(|run| run.iter().copied().collect()).collect();
    ours[0].iter().any(|word| !theirs.contains(word) && ours.iter().all(|run| run.contains(word)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn differ(old: &[&str], new: &[&str], masks: &[&str]) -> bool {
        let masks = Masks::new(&masks.iter().map(|&mask| mask.into()).collect::<Vec<_>>()).unwrap();
        masks.differ(&[old, new].map(|runs| runs.iter().map(|run| Output::new(run.as_bytes())).collect()))
    }

    #[test]
    fn steady_outputs_are_compared_to_the_byte_but_for_masks() {
        assert!(differ(&["a b\n"], &["a  b\n"], &[]));
        assert!(!differ(&["took 3 ms\nok\n"], &["took 41 ms\nok\n"], &[r"^took \d+ ms$"]));
        assert!(differ(&["took 3 ms\nok\n"], &["took 41 ms\nbad\n"], &[r"^took \d+ ms$"]));
    }

    #[test]
    fn a_word_that_varies_in_either_version_reveals_nothing_but_its_neighbour_does() {
        let old = ["sum=5 in /tmp/a1", "sum=5 in /tmp/b2"];
        assert!(!differ(&old, &["sum=5 in /tmp/c3"], &[]));
        assert!(differ(&old, &["sum=6 in /tmp/c3", "sum=6 in /tmp/d4"], &[]));
        assert!(differ(&old, &["sum=5 in /tmp/c3 leak", "sum=5 in /tmp/d4 leak"], &[]));
    }

    #[test]
    fn a_varying_order_or_length_reveals_nothing_but_a_new_word_does() {
        assert!(!differ(&["a b c", "a c b"], &["b a c", "b c a"], &[]));
        assert!(!differ(&["wait ok", "wait wait ok"], &["wait wait wait ok"], &[]));
        assert!(differ(&["wait ok", "wait wait ok"], &["wait bad"], &[]));
    }

    #[test]
    fn a_difference_in_bytes_that_were_not_kept_is_revealing() {
        let runs = [b"\xff", b"\xfe"].map(|bytes| vec![Output::new(bytes)]);
        assert!(Masks(Vec::new()).differ(&runs));
    }
}
