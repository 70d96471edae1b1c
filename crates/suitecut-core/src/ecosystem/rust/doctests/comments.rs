//! The doc comments of a source, sorted by how far an edit to them can act.

use tree_sitter::Node;

use crate::ecosystem::rust::syntax::{attributes, documented};
use crate::syntax::{descendants, is_listed, parse, words};

/// The language's own attributes that leave an item's documentation alone. Any other may be a macro that makes code of it.
const INERT_ATTRIBUTES: &str =
    "allow cfg cold deny deprecated derive doc expect inline must_use non_exhaustive repr track_caller warn";

#[derive(Default)]
pub(super) struct DocComments<'a> {
    /// Each with the name of its item. rustdoc names their doctests after this file, and no others depend on them.
    pub(super) local: Vec<[&'a [u8]; 2]>,
    pub(super) others: Vec<&'a [u8]>,
}

impl<'a> DocComments<'a> {
    pub(super) fn of(source: &'a [u8]) -> Self {
        let tree = parse(source, tree_sitter_rust::LANGUAGE);
        let mut comments = Self::default();
        for node in descendants(tree.root_node()).filter(|node| node.kind() == "doc_comment") {
            let text = &source[node.byte_range()];
            match node.parent().and_then(|comment| name_of_plain_item(comment, source)) {
                Some(name) => comments.local.push([name, text]),
                None => comments.others.push(text),
            }
        }
        comments
    }
}

/// `None` if the documentation may go on in another file, as a module's does, or if a macro may read or extend it.
fn name_of_plain_item<'a>(comment: Node, source: &'a [u8]) -> Option<&'a [u8]> {
    let item = comment.child_by_field_name("outer").and(documented(comment)).filter(|it| it.kind() != "mod_item")?;
    let is_inert = |attribute: Node| {
        let text = &source[attribute.byte_range()];
        !text.contains(&b'!') && words(text).next().is_some_and(|name| is_listed(INERT_ATTRIBUTES, name))
    };
    let is_plain = |node: Node| !node.has_error() && attributes(node).into_iter().all(is_inert);
    let name = item.child_by_field_name("name")?;
    std::iter::successors(Some(item), Node::parent).all(is_plain).then(|| &source[name.byte_range()])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_local(source: &str) -> bool {
        let comments = DocComments::of(source.as_bytes());
        assert_eq!(comments.local.len() + comments.others.len(), 1, "{source}");
        comments.others.is_empty()
    }

    #[test]
    fn a_comment_is_local_only_on_an_item_that_no_macro_sees() {
        for local in
            ["/// a\n#[inline]\nfn f() {}", "#[cfg(unix)]\nimpl S {\n/** a */\nfn f() {}\n}", "enum E {\n/// a\nV }"]
        {
            assert!(is_local(local), "{local}");
        }
        for other in [
            "//! a\nfn f() {}",
            "/// a\nmod m;",
            "#[tool]\n/// a\nfn f() {}",
            "#[tool]\nimpl S {\n/// a\nfn f() {}\n}",
            "#[doc = include_str!(\"f.md\")]\n/// a\nfn f() {}",
            "make! {\n/// a\nfn f() {}\n}",
            "macro_rules! make { () => {\n/// a\nfn f() {}\n} }",
        ] {
            assert!(!is_local(other), "{other}");
        }
    }
}
