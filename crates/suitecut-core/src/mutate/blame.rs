//! Traces a compiler's errors to the mutants that cause them.

use std::collections::{BTreeMap, BTreeSet};

use lazy_regex::{Lazy, lazy_regex};
use regex::Regex;

use super::schema::Schema;
use crate::switch::MutantId;

static PLACE: Lazy<Regex> = lazy_regex!(r#"([^\s:"'(]+\.[A-Za-z+]+):([0-9]{1,9})\b"#);
static COLOUR: Lazy<Regex> = lazy_regex!("\x1b\\[[0-9;]*[mK]");

#[derive(Debug, Default)]
pub(super) struct Blame {
    /// The mutants on whose lines the errors lie.
    pub(super) mutants: BTreeSet<MutantId>,
    /// The mutated files that have an error.
    pub(super) files: BTreeSet<String>,
}

pub(super) fn blame(output: &str, schemas: &BTreeMap<String, Schema>) -> Blame {
    let output = COLOUR.replace_all(output, "");
    let mut errors = Vec::new();
    let mut contexts = Vec::new();
    let mut previous = "";
    for line in output.lines() {
        // rustc gives the place on the line after the message, and Go reports nothing but errors.
        let is_error = line.contains("error:")
            || (line.trim_start().starts_with("--> ") && previous.starts_with("error"))
            || line.contains(".go:");
        if is_error {
            errors.push(line);
        } else if ["expansion of macro", "required from", "requested here"].iter().any(|words| line.contains(words)) {
            contexts.push(line);
        }
        previous = line;
    }
    let mut blame = blame_lines(&errors, schemas);
    if blame.mutants.is_empty() {
        blame.mutants = blame_lines(&contexts, schemas).mutants;
    }
    blame
}

fn blame_lines(lines: &[&str], schemas: &BTreeMap<String, Schema>) -> Blame {
    let mut blame = Blame::default();
    let mut sites: Vec<&[MutantId]> = Vec::new();
    for place in lines.iter().filter_map(|line| PLACE.captures(line)) {
        let line: u32 = place[2].parse().expect("nine digits fit");
        for (path, schema) in files_named(&place[1], schemas) {
            blame.files.insert(path.clone());
            match schema.arms.iter().find(|(lines, _)| lines.contains(&line)) {
                Some(&(_, id)) => _ = blame.mutants.insert(id),
                None => sites.extend(schema.sites.iter().find(|(lines, _)| lines.contains(&line)).map(|it| &it.1[..])),
            }
        }
    }
    // An error in a site's original may only follow from one in an arm, so it counts once those are gone.
    if blame.mutants.is_empty() {
        blame.mutants.extend(sites.into_iter().flatten());
    }
    blame
}

/// A compiler names a file from wherever it runs, so the files whose paths end most like that name are meant.
fn files_named<'s>(name: &str, schemas: &'s BTreeMap<String, Schema>) -> Vec<(&'s String, &'s Schema)> {
    let shared = |path: &str| path.rsplit(['/', ' ']).zip(name.rsplit('/')).take_while(|(a, b)| a == b).count();
    let most = schemas.keys().map(|path| shared(path)).max().unwrap_or(0);
    schemas.iter().filter(|(path, _)| most > 0 && shared(path) == most).collect()
}
