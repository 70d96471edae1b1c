//! A measured project that is written out as text.
//!
//! A line that has code ends in `@` and the tests that ran it. `*` among them says that it also ran outside any test.
//! A test `a` is pytest's if a file has `def test_a`. In such a file, `+` stands for all of its tests.

use std::collections::{BTreeMap, BTreeSet};

use super::{languages, selection_rules};
use crate::config::SelectConfig;
use crate::hashing::{Digest, digest};
use crate::model::{FileId, Kind, Observation, Outcome, Recorder};
use crate::select::{Build, Change, Reason, Selection, Sources, Trust, impact_of};
use crate::source::diff::{Version, changed_files};
use crate::store::facts::Inputs;
use crate::store::{Store, StoreWriter};

/// Stands for every test.
pub(super) const ALL: &str = "*";

/// A file, a text in it, what replaces that text, and the tests that must then be selected.
pub(super) type Case<'a> = (&'a str, &'a str, &'a str, &'a str);

#[derive(Clone)]
struct Texts(BTreeMap<String, String>);

impl Version for Texts {
    fn digests(&self) -> BTreeMap<&str, (FileId, Digest)> {
        self.0
            .iter()
            .zip(0..)
            .map(|((path, text), id)| (path.as_str(), (FileId(id), digest(text.as_bytes()))))
            .collect()
    }

    fn source(&self, file: FileId) -> crate::Result<Option<Vec<u8>>> {
        Ok(self.0.values().nth(file.index()).map(|text| text.clone().into_bytes()))
    }
}

pub(super) struct Measured {
    store: Store,
    texts: Texts,
    language: &'static str,
}

impl Measured {
    pub(super) fn new(files: &[(&str, &str)]) -> Self {
        let writer = StoreWriter::temporary().unwrap();
        let mut recorder = Recorder::new(writer.catalogue());
        let mut texts = BTreeMap::new();
        let mut runs = BTreeMap::<&str, Vec<(FileId, u32)>>::new();
        for &(path, marked) in files {
            let file = writer.catalogue().file(path);
            let mut text = String::new();
            for (line, number) in marked.lines().zip(1..) {
                let Some((code, tests)) = line.rsplit_once("  @").filter(|(code, _)| !code.trim().is_empty()) else {
                    text += &format!("{line}\n");
                    continue;
                };
                text += &format!("{}\n", code.trim_end());
                let point = recorder.intern(Kind::Line, Some(file), number, "");
                for test in tests.split_whitespace() {
                    match test {
                        "*" => writer.catalogue().mark_shared(Kind::Line, point),
                        "+" => tests_in(marked).for_each(|test| runs.entry(test).or_default().push((file, number))),
                        _ => runs.entry(test).or_default().push((file, number)),
                    }
                }
            }
            writer.add_source(path, text.as_bytes()).unwrap();
            texts.insert(path.to_owned(), text);
        }
        for (test, lines) in runs {
            lines.into_iter().for_each(|(file, line)| recorder.line(file, line, 1));
            recorder.measure(Kind::Opened);
            recorder.measure(Kind::Asked);
            let profile = recorder.finish();
            let home = files.iter().find(|(_, text)| tests_in(text).any(|it| it == test));
            let name = home.map_or(test.to_owned(), |(path, _)| format!("{path}::test_{test}"));
            writer.add(Observation { outcome: Outcome::Passed, profile, ..Observation::named(name) }).unwrap();
        }
        drop(recorder);
        Self {
            store: writer.finish().unwrap(),
            texts: Texts(texts),
            language: languages().of(files[0].0).unwrap().name,
        }
    }

    /// A file that is not there yet counts as empty, and one that is left empty as deleted.
    fn select(&self, path: &str, from: &str, to: &str) -> (Selection, Vec<String>) {
        let mut edited = self.texts.clone();
        let text = edited.0.entry(path.to_owned()).or_default();
        assert!(text.contains(from), "{from:?} is not in {path}");
        *text = text.replacen(from, to, 1);
        edited.0.retain(|it, text| it != path || !text.trim().is_empty());

        let mut change = Change::default();
        change.working_tree.files = changed_files(&self.store, &edited).unwrap();
        let trust = Trust {
            complete: Box::new(|_| true),

            build: Build::Reads(Inputs { installed: ["a 2".into()].into(), ..Inputs::of_language(self.language) }),
        };
        let sources = Sources::new(&self.store, languages()).unwrap();
        let impact = impact_of(&change, &sources, &SelectConfig::default(), &trust, &selection_rules()).unwrap();
        let listed = if impact.relist { vec![ALL.to_owned()] } else { Vec::from_iter(impact.relist_files.clone()) };
        (Selection::new(&self.store, impact, None, Vec::new()).unwrap(), listed)
    }

    /// The files whose tests must be listed again after an edit.
    pub(super) fn listed(&self, path: &str, from: &str, to: &str) -> Vec<String> {
        self.select(path, from, to).1
    }

    /// The reasons for the first selected test.
    pub(super) fn reasons(&self, path: &str, from: &str, to: &str) -> Vec<String> {
        let (selection, _) = self.select(path, from, to);
        selection.reasons(&selection.tests[0]).into_iter().map(Reason::to_string).collect()
    }

    /// Tries each edit on its own.
    #[track_caller]
    pub(super) fn check(&self, cases: &[Case]) {
        let mut wrong = Vec::new();
        for &(path, from, to, expected) in cases {
            let (selection, _) = self.select(path, from, to);
            let selected: BTreeSet<&str> = selection.tests.iter().map(|test| short(&test.name)).collect();
            let expected: BTreeSet<&str> = match expected {
                ALL => self.store.tests().iter().map(|test| short(&test.name)).collect(),
                names => names.split_whitespace().collect(),
            };
            if selected != expected {
                let reasons: BTreeSet<String> =
                    selection.tests.iter().flat_map(|it| selection.reasons(it)).map(Reason::to_string).collect();
                wrong.push(format!("{from:?} to {to:?} selects {selected:?}, not {expected:?}: {reasons:?}"));
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }
}

fn tests_in(text: &str) -> impl Iterator<Item = &str> {
    text.split("def test_").skip(1).filter_map(|rest| rest.split('(').next())
}

fn short(name: &str) -> &str {
    name.rsplit("::test_").next().unwrap_or(name)
}
