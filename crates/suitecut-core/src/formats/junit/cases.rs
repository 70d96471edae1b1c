//! The cases of one report.

use std::path::Path;

use crate::formats::xml::{self, Element, Node};
use crate::model::Outcome;
use crate::{Error, InFile, Result};

/// One `<testcase>`. Each text is empty where the report gives none.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Case {
    /// The names of the `<testsuite>`s around it, from the outside in.
    pub suites: Vec<String>,
    pub file: String,
    pub class: String,
    pub name: String,
    pub outcome: Outcome,
    /// It failed, and was run again.
    pub retried: bool,
    pub seconds: Option<f64>,
    /// What its failures say.
    pub message: String,
}

/// An open `<testsuite>`.
struct Suite {
    name: String,
    file: String,
    /// It says that something in it failed.
    failed: bool,
    /// How many cases had failed before it began.
    earlier_failures: usize,
}

#[derive(Default)]
struct Parser {
    cases: Vec<Case>,
    failures: usize,
    suites: Vec<Suite>,
    open: Option<Case>,
    /// The attribute `message` and the text of the failure that is being read.
    failure: Option<[String; 2]>,
}

/// The cases of a report, in its order. An `<error>` counts as a failure.
pub fn read(path: &Path) -> Result<Vec<Case>> {
    let mut cases = read_with_suite_failures(path)?;
    cases.retain(|case| !case.is_whole_suite());
    Ok(cases)
}

/// Like [`read`], with a nameless case for each suite that failed outside its cases, as in a hook.
pub(crate) fn read_with_suite_failures(path: &Path) -> Result<Vec<Case>> {
    let mut parser = Parser::default();
    let visit = |node: Node<'_>| match node {
        Node::Open(tag, element) => parser.open(tag, element),
        Node::Close(tag) => {
            parser.close(tag);
            Ok(())
        }
        Node::Text(text) => {
            parser.failure.iter_mut().for_each(|[_, body]| *body += text);
            Ok(())
        }
    };
    xml::walk(path, visit).in_file(path)?;
    Ok(parser.cases)
}

impl Case {
    pub(super) fn is_whole_suite(&self) -> bool {
        self.name.is_empty() && self.class.is_empty() && self.outcome.is_failure()
    }

    pub(crate) fn full_name(&self) -> String {
        match (self.class.as_str(), self.name.as_str()) {
            ("", "") => self.suites.last().map_or("(the report)", String::as_str).to_owned(),
            ("", name) | (name, "") => name.to_owned(),
            (class, name) if class == name => name.to_owned(),
            (class, name) => format!("{class}::{name}"),
        }
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.outcome.is_failure() || self.retried
    }
}

impl Parser {
    fn open(&mut self, tag: &str, element: &Element<'_>) -> Result<()> {
        if ["failure", "error", "flakyFailure", "flakyError"].contains(&tag) {
            self.failure = Some([element.optional("message")?.unwrap_or_default().into_owned(), String::new()]);
        }
        match (tag, &mut self.open) {
            ("testsuite", _) => {
                let is_counted = |name| element.count(name).is_ok_and(|count| count > Some(0));
                self.suites.push(Suite {
                    name: element.optional("name")?.unwrap_or_default().into_owned(),
                    file: self.file_of(element)?,
                    failed: is_counted("failures") || is_counted("errors"),
                    earlier_failures: self.failures,
                });
            }
            ("testcase", _) => self.open = Some(self.case(element)?),
            ("failure" | "error", Some(case)) => case.outcome = Outcome::Failed,
            ("failure" | "error", None) => self.fail_suite(),
            // Surefire's and nextest's, and that of pytest-rerunfailures.
            ("flakyFailure" | "flakyError" | "rerunFailure" | "rerunError" | "rerun", Some(case)) => {
                case.retried = true
            }
            ("skipped", Some(case)) if case.outcome == Outcome::Passed => case.outcome = Outcome::Skipped,
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, tag: &str) {
        if let Some(([headline, body], case)) = self.failure.take().zip(self.open.as_mut()) {
            case.message += if body.trim().is_empty() { &headline } else { &body }.trim_end();
            case.message.push('\n');
        }
        if tag == "testcase"
            && let Some(case) = self.open.take()
        {
            self.failures += usize::from(case.has_failed());
            self.cases.push(case);
        } else if tag == "testsuite" {
            if self.suites.last().is_some_and(|suite| suite.failed && suite.earlier_failures == self.failures) {
                self.fail_suite();
            }
            self.suites.pop();
        }
    }

    fn fail_suite(&mut self) {
        let file = self.suites.last().map(|suite| suite.file.clone()).unwrap_or_default();
        self.cases.push(Case { suites: self.suite_names(), file, outcome: Outcome::Failed, ..Case::default() });
        self.failures += 1;
    }

    fn suite_names(&self) -> Vec<String> {
        self.suites.iter().map(|suite| suite.name.clone()).filter(|name| !name.is_empty()).collect()
    }

    /// An element's own file, or else that of its suite.
    fn file_of(&self, element: &Element<'_>) -> Result<String> {
        let own = element.optional("file")?.or(element.optional("filepath")?).map(|file| file.replace('\\', "/"));
        Ok(own.or_else(|| Some(self.suites.last()?.file.clone())).unwrap_or_default())
    }

    fn case(&self, element: &Element<'_>) -> Result<Case> {
        // GoogleTest and CTest give the outcome as an attribute.
        let outcome = match element.optional("status")?.map(|status| status.to_lowercase()).as_deref() {
            Some("notrun" | "disabled" | "skipped") => Outcome::Skipped,
            Some("fail" | "failed" | "failure" | "error") => Outcome::Failed,
            _ => Outcome::Passed,
        };
        let time = element.optional("time")?.filter(|time| !time.trim().is_empty());
        Ok(Case {
            suites: self.suite_names(),
            file: self.file_of(element)?,
            class: element.optional("classname")?.unwrap_or_default().into_owned(),
            name: element.text("name")?.into_owned(),
            outcome,
            retried: false,
            message: String::new(),
            seconds: time.as_deref().map(seconds).transpose()?,
        })
    }
}

/// Java's writers follow the locale. Beside a dot, commas group digits; alone, a comma is the decimal mark.
fn seconds(time: &str) -> Result<f64> {
    let plain = match (time.rfind('.'), time.rfind(',')) {
        (dot, comma) if dot > comma => time.replace(',', ""),
        _ => time.replace('.', "").replace(',', "."),
    };
    let seconds = plain.trim().parse().ok().filter(|seconds: &f64| seconds.is_finite());
    seconds.map(|seconds| seconds.max(0.0)).ok_or_else(|| {
        Error::new(format!("`{time:.80}` is not a time")).cure("Give `time` in seconds, or leave it out.")
    })
}
