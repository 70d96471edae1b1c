//! Writes the results of a run as JUnit XML, which CI services display.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::results::{Results, Unrun};
use crate::model::{OUTPUT_CAP, Outcome};
use crate::runner::TestResult;
use crate::{Error, InFile, Result};

/// Refuses a file that holds anything but an earlier report: it could be the list, the config, a store or a source.
pub fn check_target(path: &Path) -> Result<()> {
    let mut start = Vec::new();
    if path.is_file() {
        File::open(path).and_then(|file| file.take(4096).read_to_end(&mut start)).in_file(path)?;
    }
    if start.trim_ascii().is_empty() || memchr::memmem::find(&start, b"<testsuite").is_some() {
        return Ok(());
    }
    Err(Error::new("this file is no JUnit report, and it was not overwritten")
        .in_file(path)
        .cure("Choose another name for --junit, or delete the file."))
}

pub fn write(path: &Path, results: &Results) -> Result<()> {
    let mut file = BufWriter::new(File::create(path).in_file(path)?);
    write_to(&mut file, results).and_then(|()| file.flush()).in_file(path)
}

struct Case<'a> {
    name: &'a str,
    seconds: f64,
    /// The element and the message for anything but a pass.
    remark: Option<(&'static str, &'static str)>,
    output: &'a [u8],
}

fn write_to(out: impl Write, results: &Results) -> io::Result<()> {
    let ran = results.ran.iter().map(|TestResult { name, outcome, seconds, output }| {
        let element = match outcome {
            Outcome::Passed => None,
            Outcome::Skipped => Some("skipped"),
            Outcome::Failed => Some("failure"),
            _ => Some("error"),
        };
        Case { name, seconds: *seconds, remark: element.map(|element| (element, outcome.name())), output }
    });
    let left = results.unrun.iter().map(|(name, reason)| {
        let remark = match reason {
            Unrun::OverBudget => ("skipped", "the time budget was spent"),
            Unrun::Lost => ("error", "the runner did not run it"),
        };
        Case { name, seconds: 0.0, remark: Some(remark), output: &[] }
    });
    let mut cases: Vec<Case<'_>> = ran.chain(left).collect();
    // Jenkins and others take a report without any case for a broken job.
    if cases.is_empty() {
        let remark = Some(("skipped", "there was nothing to run"));
        cases.push(Case { name: "(no test was selected)", seconds: 0.0, remark, output: &[] });
    }
    let count = |element| cases.iter().filter(|case| case.remark.is_some_and(|(its, _)| its == element)).count();
    let totals = [
        ("tests", cases.len()),
        ("failures", count("failure")),
        ("errors", count("error")),
        ("skipped", count("skipped")),
    ];
    let totals = totals.map(|(name, total)| (name, total.to_string()));
    let time = format!("{:.6}", cases.iter().fold(0.0, |sum, case| sum + case.seconds));

    let mut xml = Writer::new_with_indent(out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attributes([("name", "suitecut"), ("time", &time)]);
        let suite = suite.with_attributes(totals.iter().map(|(name, total)| (*name, total.as_str())));
        suite.write_inner_content(|xml| cases.iter().try_for_each(|case| case.write(xml))).map(drop)
    })?;
    xml.get_mut().write_all(b"\n")
}

impl Case<'_> {
    fn write(&self, xml: &mut Writer<impl Write>) -> io::Result<()> {
        let name = legal(self.name);
        let time = format!("{:.6}", self.seconds);
        let case =
            xml.create_element("testcase").with_attributes([("classname", ""), ("name", &name), ("time", &time)]);
        let Some((element, message)) = self.remark else { return case.write_empty().map(drop) };
        let end = legal(&String::from_utf8_lossy(&self.output[self.output.len().saturating_sub(OUTPUT_CAP)..]));
        let remark = |xml: &mut Writer<_>| {
            xml.create_element(element)
                .with_attribute(("message", message))
                .write_text_content(BytesText::new(&end))
                .map(drop)
        };
        case.write_inner_content(remark).map(drop)
    }
}

/// XML cannot carry most control characters, even escaped.
fn legal(text: &str) -> String {
    text.replace(|character| matches!(character, '\0'..='\x08' | '\x0b'..='\x1f' | '\u{fffe}' | '\u{ffff}'), "")
}
