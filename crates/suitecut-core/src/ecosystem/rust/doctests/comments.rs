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
        // Where the last item begins, and its name. It is looked for once, and not again for each line of its comment.
        let (mut item_start, mut name) = (0, None);
        for comment in descendants(tree.root_node()) {
            let Some(doc) = comment.child_by_field_name("doc") else { continue };
            let is_outer = comment.child_by_field_name("outer").is_some();
            if is_outer && comment.start_byte() >= item_start {
                let item = documented(comment);
                item_start = item.map_or(0, |item| item.start_byte());
                name = item.and_then(|item| name_if_plain(item, source));
            }
            let text = &source[doc.byte_range()];
            match name.filter(|_| is_outer) {
                Some(name) => comments.local.push([name, text]),
                None => comments.others.push(text),
            }
        }
        comments
    }
}

/// `None` if the documentation may go on in another file, as a module's does, or if a macro may read or extend it.
fn name_if_plain<'a>(item: Node, source: &'a [u8]) -> Option<&'a [u8]> {
    let is_inert = |attribute: Node| {
        let text = &source[attribute.byte_range()];
        !text.contains(&b'!') && words(text).next().is_some_and(|name| is_listed(INERT_ATTRIBUTES, name))
    };
    let is_plain = |node: Node| !node.has_error() && attributes(node).into_iter().all(is_inert);
    let name = item.child_by_field_name("name").filter(|_| item.kind() != "mod_item")?;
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
    fn each_line_goes_with_its_own_item() {
        let comments = DocComments::of(b"//! a\n/// b\n/// c\nfn f() {}\n/// d\nmod m {\n//! e\n/// g\nfn h() {}\n}");
        let local = comments.local.iter().map(|it| it.concat()).collect::<Vec<_>>();
        assert_eq!(local, [b"f b\n", b"f c\n", b"h g\n"]);
        assert_eq!(comments.others, [b" a\n", b" d\n", b" e\n"]);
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
