//! Takes secrets out of a text, and leaves markers by which two such texts can still be compared.
//!
//! A marker is `<$NAME:HASH>`, with 32 bits of the secret's digest. That of a variable which differs in every job has no
//! hash, so that it is the same in all of them. A search costs one look-up for each byte of the text.

use crate::surroundings;
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use hashbrown::HashMap;
use itertools::Itertools;
use lazy_regex::{Lazy, lazy_regex};
use regex::{Captures, Regex};

use crate::hashing::{digest, hex};
use crate::model::{OUTPUT_CAP, Output};

static MARKER: Lazy<Regex> = lazy_regex!(r"<\$(\w+)(?::([0-9a-f]{8}))?>");
/// Anything shorter occurs in any text by chance, and so do words of one more letter, such as `false`.
const SHORTEST: usize = 4;
/// A shorter secret is found only as a whole word, and only a part of this length is a secret of its own.
const DISTINCT: usize = 8;
/// The name in the markers for the text of a file.
const FILE_TEXT: &str = "ignored";
/// The whole text of an output that is known only by its digest begins so.
const WITHHELD: &str = "<$withheld:";

#[derive(Default)]
pub(crate) struct Secrets {
    /// The name of each.
    names: HashMap<String, Cow<'static, str>>,
    /// The lengths of those that begin with these bytes.
    lengths: HashMap<[u8; SHORTEST], BTreeSet<usize>>,
}

/// Whether a variable only says where and in which job a program runs. One that is missing here counts as a change
/// wherever its value shows, which selects more tests and never fewer.
fn names_the_job(name: &str) -> bool {
    // GitLab's names for a job include its credentials.
    surroundings::names_the_job(name) && !["TOKEN", "JWT"].iter().any(|word| name.contains(word))
}

fn environment() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os().map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into()))
}

impl Secrets {
    /// The values of this process's variables, which the build and the tests inherit.
    pub(crate) fn of_environment() -> &'static Self {
        static ALL: LazyLock<Secrets> = LazyLock::new(|| Secrets::of_variables(environment()));
        &ALL
    }

    /// Those of this process and of `more` that are neither folders nor ids of the job.
    pub(crate) fn telling(more: impl Iterator<Item = (String, String)>) -> Self {
        Self::of_variables(
            environment().chain(more).filter(|(name, value)| !value.starts_with('/') && !names_the_job(name)),
        )
    }

    /// Only the values that differ from job to job, such as the home folder and the run id.
    pub(super) fn of_job() -> &'static Self {
        static JOB: LazyLock<Secrets> =
            LazyLock::new(|| Secrets::of_variables(environment().filter(|(name, _)| names_the_job(name))));
        &JOB
    }

    pub(crate) fn of_variables(variables: impl Iterator<Item = (String, String)>) -> Self {
        let mut secrets = Self::default();
        for (name, value) in variables.sorted_by_key(|(name, _)| (!names_the_job(name), name.clone())) {
            let name = Cow::from(name.replace(|it: char| !it.is_alphanumeric(), "_"));
            secrets.add(value.trim(), name.clone());
            // A key is printed line by line or escaped, and a password is taken out of its URL.
            let escaped = value.trim().escape_default().to_string();
            let parts = value.split(|it: char| it.is_whitespace() || ":@;,=&?\"'".contains(it));
            let parts = parts.filter(|part| !part.starts_with(['/', '-']) && !names_the_job(&name));
            for part in value.lines().map(str::trim).chain([&*escaped]).chain(parts).filter(|it| it.len() >= DISTINCT) {
                secrets.add(part, name.clone());
            }
        }
        secrets
    }

    /// Adds each line of a file, as a traceback quotes it, and each text in quotes or after a key, as a test prints it.
    pub(crate) fn add_file(&mut self, text: &str) {
        for line in text.lines().map(str::trim) {
            let quoted = ['"', '\'', '`'].into_iter().flat_map(|quote| line.split(quote).skip(1).step_by(2));
            let values = ['=', ':'].into_iter().filter_map(|mark| Some(line.split_once(mark)?.1.trim()));
            for part in quoted.chain(values).chain((line.len() >= DISTINCT).then_some(line)) {
                self.add(part, FILE_TEXT.into());
            }
        }
    }

    fn add(&mut self, secret: &str, name: Cow<'static, str>) {
        let is_plain = secret.len() <= SHORTEST + 1 && secret.bytes().all(|it| it.is_ascii_alphabetic());
        if let Some(&start) = secret.as_bytes().first_chunk().filter(|_| !is_plain) {
            self.lengths.entry(start).or_default().insert(secret.len());
            self.names.entry(secret.into()).or_insert(name);
        }
    }

    /// The longest secret that begins at a byte of the text.
    fn at<'t>(&self, text: &'t str, start: usize) -> Option<&'t str> {
        let bytes = text.as_bytes();
        let joins =
            |at: usize| at > 0 && bytes.get(at - 1..=at).is_some_and(|it| it.iter().all(u8::is_ascii_alphanumeric));
        let lengths = self.lengths.get(bytes[start..].first_chunk::<SHORTEST>()?)?;
        let mut found = lengths.iter().rev().filter_map(|length| text.get(start..start + length));
        found.find(|it| {
            self.names.contains_key(*it) && (it.len() >= DISTINCT || !(joins(start) || joins(start + it.len())))
        })
    }

    /// Whether a text holds a secret other than the folders and ids of this job.
    pub(super) fn occur_in(&self, text: &str) -> bool {
        let is_telling = |secret: &str| !secret.starts_with('/') && !names_the_job(&self.names[secret]);
        (0..text.len()).any(|start| self.at(text, start).is_some_and(is_telling))
    }

    /// The text with a marker in the place of each secret. Markers that it already has stay as they are.
    pub(crate) fn conceal(&self, text: &str) -> String {
        let mut concealed = String::with_capacity(text.len());
        let mut markers = MARKER.find_iter(text).peekable();
        let (mut copied, mut next) = (0, 0);
        while next < text.len() {
            if let Some(marker) = markers.next_if(|marker| marker.start() <= next) {
                next = next.max(marker.end());
            } else if let Some(secret) = self.at(text, next) {
                concealed += &text[copied..next];
                concealed += &marker(&self.names[secret], secret);
                next += secret.len();
                copied = next;
            } else {
                next += 1;
            }
        }
        concealed + &text[copied..]
    }

    /// The digest stays that of what was printed, so equal outputs are equal whatever was taken out of them.
    pub(crate) fn conceal_output(&self, output: &mut Output) {
        // The cut may have gone through a secret, whose start would not be recognised.
        let is_cut = !output.exact && output.text.len() >= OUTPUT_CAP;
        let whole = if is_cut { output.text.trim_end_matches(|it: char| !it.is_whitespace()) } else { &output.text };
        output.text = self.conceal(whole);
    }

    /// For a comparison: each secret that is known here is put back, so that the user's masks find what they were
    /// written for. Any other is reduced to its hash, since several variables can have one value.
    pub(crate) fn reveal(&self, text: &str) -> String {
        let markers = std::cell::LazyCell::new(|| -> HashMap<String, &str> {
            let key = |secret: &str, name: &str| if names_the_job(name) { name.into() } else { hash(secret) };
            self.names.iter().sorted().rev().map(|(secret, name)| (key(secret, name), &**secret)).collect()
        });
        let known = |found: &Captures| {
            let key = found.get(2).map_or(&found[1], |hash| hash.as_str());
            markers.get(key).map_or_else(|| format!("<{key}>"), |&secret| secret.into())
        };
        MARKER.replace_all(text, known).into()
    }
}

fn hash(secret: &str) -> String {
    hex(digest(secret.as_bytes()))[..8].into()
}

fn marker(name: &str, secret: &str) -> String {
    if names_the_job(name) { format!("<${name}>") } else { format!("<${name}:{}>", hash(secret)) }
}

/// Leaves only the digest of an output whose secrets are not known.
pub(crate) fn withhold(output: &mut Output) {
    if !output.text.is_empty() {
        output.text = format!("{WITHHELD}{}>", &hex(output.digest)[..8]);
        output.exact = false;
    }
}

pub(crate) fn is_withheld(output: &Output) -> bool {
    output.text.starts_with(WITHHELD)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secrets(variables: &[(&str, &str)]) -> Secrets {
        Secrets::of_variables(variables.iter().map(|&(name, value)| (name.into(), value.into())))
    }

    #[test]
    fn plain_values_stay_and_short_ones_go_only_as_words() {
        let secrets = secrets(&[("CI", "true"), ("LEVEL", "1"), ("DEBUG", "false"), ("PIN", "7351")]);
        assert_eq!(secrets.conceal("true 1 false 173519 é"), "true 1 false 173519 é");
        assert!(secrets.conceal("pin=7351.").starts_with("pin=<$PIN:"));
    }

    #[test]
    fn parts_and_escaped_forms_go_too_and_come_back() {
        let secrets = secrets(&[("URL", "db://me:pass-4096@host/x"), ("KEY", "first\nsecond line"), ("N", "URL:")]);
        let text = r"é pass-4096, 'first\nsecond line', xsecond linex";
        let concealed = secrets.conceal(text);
        assert!(["4096", "first", "second"].iter().all(|part| !concealed.contains(part)), "{concealed}");
        assert_eq!(secrets.conceal(&concealed), concealed);
        assert_eq!(secrets.reveal(&concealed), text);
    }

    #[test]
    fn only_the_values_of_the_job_become_equal() {
        let in_job = |name, value| Secrets::default().reveal(&secrets(&[(name, value)]).conceal(value));
        assert_eq!(in_job("GITHUB_RUN_ID", "1234567"), in_job("GITHUB_RUN_ID", "7654321"));
        assert_ne!(in_job("JAVA_HOME", "/opt/jdk-11"), in_job("JAVA_HOME", "/opt/jdk-17"));
        assert_eq!(in_job("ONE", "same-value"), in_job("OTHER", "same-value"));
    }

    #[test]
    fn a_secret_that_the_cap_cuts_through_is_left_out() {
        let mut output = Output::new(format!("{}made-up-token", " ".repeat(OUTPUT_CAP - 9)).as_bytes());
        secrets(&[("TOKEN", "made-up-token")]).conceal_output(&mut output);
        assert_eq!(output.text.trim(), "");
    }
}
