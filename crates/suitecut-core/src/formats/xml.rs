//! What the XML formats share. No DTD is loaded and no declared entity is expanded.

use std::borrow::Cow;
use std::path::Path;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::{fields, input};
use crate::{Error, Result};

pub(super) enum Node<'a> {
    Open(&'a str, &'a Element<'a>),
    Text(&'a str),
    Close(&'a str),
}

pub(super) struct Element<'a>(BytesStart<'a>);

impl Element<'_> {
    pub(super) fn optional(&self, name: &str) -> Result<Option<Cow<'_, str>>> {
        let attribute = self.0.try_get_attribute(name).map_err(invalid)?;
        attribute.map(|attribute| attribute.normalized_value(XmlVersion::default()).map_err(invalid)).transpose()
    }

    pub(super) fn text(&self, name: &str) -> Result<Cow<'_, str>> {
        self.optional(name)?.ok_or_else(|| invalid(format!("<{}> lacks `{name}`", self.0.name().0)))
    }

    pub(super) fn count(&self, name: &str) -> Result<Option<i64>> {
        self.optional(name)?.map(|text| self.number(name, fields::count(text.as_bytes()))).transpose()
    }

    pub(super) fn line_number(&self, name: &str) -> Result<u32> {
        self.number(name, fields::line_number(self.text(name)?.as_bytes()))
    }

    fn number<T>(&self, name: &str, parsed: Option<T>) -> Result<T> {
        parsed.ok_or_else(|| invalid(format!("`{name}` of <{}> is not a number", self.0.name().0)))
    }
}

fn invalid(cause: impl std::fmt::Display) -> Error {
    input::cut_short(&format!("{:.200}", cause.to_string()))
}

/// The name of the root element, if `head` begins an XML document.
pub(super) fn root(head: &[u8]) -> Option<&[u8]> {
    if !head.trim_ascii_start().starts_with(b"<") {
        return None;
    }
    let mut reader = Reader::from_reader(head);
    loop {
        let start = reader.buffer_position() as usize;
        match reader.read_event().ok()? {
            Event::Start(tag) | Event::Empty(tag) => return head.get(start + 1..start + 1 + tag.name().0.len()),
            Event::Eof => return None,
            _ => {}
        }
    }
}

/// Passes the nodes of a document in order, and puts the line number into an error.
pub(super) fn walk(path: &Path, mut visit: impl FnMut(Node<'_>) -> Result<()>) -> Result<()> {
    let text = input::text(path)?;
    let mut reader = Reader::from_str(&text);
    reader.config_mut().expand_empty_elements = true;
    let mut depth = 0;
    let mut rooted = false;
    let mut walk = || loop {
        match reader.read_event().map_err(invalid)? {
            Event::Start(_) if depth == input::DEEPEST_NESTING => return Err(input::too_deep()),
            Event::Start(tag) => {
                (depth, rooted) = (depth + 1, true);
                visit(Node::Open(tag.name().0, &Element(tag.borrow())))?;
            }
            Event::End(tag) => {
                depth = depth.saturating_sub(1);
                visit(Node::Close(tag.name().0))?;
            }
            Event::Text(text) => visit(Node::Text(&text))?,
            Event::CData(text) => visit(Node::Text(&text))?,
            Event::GeneralRef(name) => {
                visit(Node::Text(&quick_xml::escape::unescape(&format!("&{};", &*name)).unwrap_or_default()))?;
            }
            Event::Eof if depth > 0 || !rooted => return Err(input::cut_short("the XML ends too early")),
            Event::Eof => return Ok(()),
            _ => {}
        }
    };
    walk().map_err(|error| {
        let before = text.bytes().take(reader.buffer_position() as usize);
        error.at_line(before.filter(|&byte| byte == b'\n').count() as u64 + 1)
    })
}
