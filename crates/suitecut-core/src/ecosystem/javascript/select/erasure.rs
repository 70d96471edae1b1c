//! Takes the types out of TypeScript, as its compiler does before anything runs.

use std::collections::HashSet;

use tree_sitter::Node;

use crate::ecosystem::javascript::syntax::parser_for;
use crate::syntax::{Text, descendants, is_listed, parse, visit};

const TYPES: &str = "abstract_method_signature ambient_declaration asserts_annotation function_signature \
    implements_clause index_signature interface_declaration method_signature type_alias_declaration type_annotation \
    type_arguments type_parameters type_predicate_annotation";

/// The text with spaces in the place of its types, and so with the same lines.
///
/// A file with decorators stays as it is, since the compiler may hand its types to them.
pub(super) fn without_types(source: &[u8]) -> Vec<u8> {
    let tree = parse(source, parser_for(source));
    let root = tree.root_node();
    let mut text = source.to_vec();
    if root.has_error() || descendants(root).any(|node| node.kind() == "decorator") {
        return text;
    }
    let mut blank =
        |start: usize, end: usize| text[start..end].iter_mut().filter(|it| **it != b'\n').for_each(|it| *it = b' ');
    let (mut imports, mut used) = (Vec::new(), HashSet::new());
    visit(root, |node| {
        let first_end = node.child(0).map_or(node.end_byte(), |first| first.end_byte());
        match node.parent().filter(|parent| parent.child(0) != Some(node)).map_or("", |parent| parent.kind()) {
            "as_expression" | "satisfies_expression" | "non_null_expression" => {
                blank(node.start_byte(), node.end_byte())
            }
            _ if is_type(node) => blank(node.start_byte(), end_with_separator(node)),
            _ if node.kind() == "import_statement" => imports.push(node),
            "optional_parameter" if node.kind() == "?" => blank(node.start_byte(), first_end),
            _ => {
                used.extend((node.child_count() == 0).then(|| Text(source).of(node)));
                return true;
            }
        }
        false
    });
    // The compiler also drops the import of a name that only types use. JSX may use one without spelling it.
    let has_jsx = descendants(root).any(|node| node.kind().starts_with("jsx_"));
    let is_used = |node: Node| {
        let name = descendants(node).filter(|it| it.kind() == "identifier").last().map(|it| Text(source).of(it));
        name.is_some_and(|name| used.contains(name) || (has_jsx && [&b"React"[..], b"h"].contains(&name)))
    };
    for import in imports {
        let names = Vec::from_iter(descendants(import).filter(|it| it.kind() == "identifier"));
        if !names.is_empty() && !names.into_iter().any(is_used) {
            blank(import.start_byte(), import.end_byte());
        }
        for unused in descendants(import).filter(|&it| it.kind() == "import_specifier" && !is_used(it)) {
            blank(unused.start_byte(), end_with_separator(unused));
        }
    }
    text
}

fn is_type(node: Node) -> bool {
    let says_type = || node.children(&mut node.walk()).any(|it| it.kind() == "type" && !it.is_named());
    match node.kind() {
        "export_statement" => says_type() || node.child_by_field_name("declaration").is_some_and(is_type),
        "import_statement" | "export_specifier" => says_type(),
        kind => is_listed(TYPES, kind),
    }
}

fn end_with_separator(node: Node) -> usize {
    let is_listed = node.kind().ends_with("_specifier") || node.kind().ends_with("_signature");
    node.next_sibling().filter(|next| is_listed && [",", ";"].contains(&next.kind())).unwrap_or(node).end_byte()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_runs_is_left() {
        let source = "import { A, b, type C } from 'm'; import D from 'n'; import 'o'; export type E = A;
            export interface F { d: D }
            export function f<T>(a?: A, c = 1): a is C { return b<T>(a!) as C; }";
        let erased = String::from_utf8(without_types(source.as_bytes())).unwrap();
        assert_eq!(erased.replace(' ', ""), "import{b,}from'm';import'o';\n\nexportfunctionf(a,c=1){returnb(a);}");
    }
}
