//! Rust. Attributes belong to the item or statement after them.

use tree_sitter::Node;

use crate::source::kinds::file_name;
use crate::syntax::{Grammar, Language, Role, Shape, Text, is_listed, members, outermost};

/// Derives that do not read doc comments.
const PLAIN_DERIVES: &str = "derive Clone Copy Debug Default Deserialize Eq Hash Ord PartialEq PartialOrd Serialize";

pub(super) const RUST: Language =
    Language { counts_blank_lines: true, is_manifest, ..Language::new("Rust", &["rs"], |_| Box::new(RustGrammar)) };

fn is_manifest(path: &str) -> bool {
    let names = ["Cargo.toml", "Cargo.lock", "build.rs", "rust-toolchain", "rust-toolchain.toml", "nextest.toml"];
    names.contains(&file_name(path)) || path.split('/').any(|part| part == ".cargo")
}

struct RustGrammar;

impl Grammar for RustGrammar {
    fn parser(&self) -> tree_sitter::Language {
        tree_sitter_rust::LANGUAGE.into()
    }

    fn definition<'t>(&self, node: Node<'t>, text: Text) -> Shape<'t> {
        let name = text.field(node, "name");
        let body = node.child_by_field_name("body");
        let group = |names| Shape::new(Role::Group).named(names).holding(body.into_iter().flat_map(items));
        match node.kind() {
            "source_file" => Shape::new(Role::Group).holding(items(node)),
            "function_item" => {
                Shape::new(Role::Function).named(name).holding(body.filter(|it| !it.has_error())).with(|it| {
                    let modifiers = members(node).into_iter().filter(|it| it.kind() == "function_modifiers");
                    it.precomputed = modifiers.flat_map(|it| text.words(it)).any(|word| word == "const");
                })
            }
            "function_signature_item" => Shape::new(Role::Prototype).named(name),
            "impl_item" => group(text.field(node, "type")),
            "trait_item" | "foreign_mod_item" => group(name),
            "mod_item" if body.is_some() => group(name),
            "mod_item" | "use_declaration" => Shape::new(Role::Import),
            "const_item" | "static_item" | "struct_item" | "enum_item" | "union_item" | "type_item"
            | "associated_type" | "macro_definition" => Shape::new(Role::Item).named(name),
            _ => Shape::opaque(),
        }
    }

    fn statement<'t>(&self, node: Node<'t>, _: Text) -> Shape<'t> {
        match node.kind() {
            "block" | "match_block" => Shape::new(Role::Block).holding(items(node)),
            "match_arm" => Shape::new(Role::Case).holding(node.child_by_field_name("value")),
            kind if kind.ends_with("_item") || matches!(kind, "use_declaration" | "macro_definition") => {
                Shape::new(Role::Hoisted)
            }
            _ => {
                // A const block runs in the compiler, so its statements have no coverage of their own.
                let parts = outermost(node, |it| matches!(it.kind(), "block" | "match_block" | "const_block"));
                Shape::new(Role::Statement).holding(parts.into_iter().filter(|it| it.kind() != "const_block"))
            }
        }
    }

    /// A derive such as clap's turns doc comments into behaviour.
    fn comment_matters(&self, comment: Node, text: Text) -> bool {
        if comment.child_by_field_name("doc").is_none() {
            return false;
        }
        let mut attributes = std::iter::successors(documented(comment), Node::parent).take(5).flat_map(attributes);
        attributes
            .any(|it| text.of(it).starts_with(b"#[derive") && text.words(it).any(|it| !is_listed(PLAIN_DERIVES, &it)))
    }

    fn start<'t>(&self, node: Node<'t>) -> Node<'t> {
        let leads: Vec<Node> = leads(node).collect();
        if leads.iter().any(|it| it.kind() == "attribute_item") { leads[leads.len() - 1] } else { node }
    }
}

fn is_lead(node: Node) -> bool {
    node.kind() == "attribute_item" || node.kind().ends_with("comment")
}

/// The attributes and comments before a node, nearest first.
fn leads(node: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(node.prev_sibling(), Node::prev_sibling).take_while(|&it| is_lead(it))
}

/// The item after a doc comment.
pub(super) fn documented(comment: Node) -> Option<Node> {
    std::iter::successors(Some(comment), Node::next_named_sibling).find(|&it| !is_lead(it))
}

pub(super) fn attributes(node: Node) -> Vec<Node> {
    leads(node).filter(|it| it.kind() == "attribute_item").collect()
}

fn items(list: Node) -> Vec<Node> {
    members(list).into_iter().filter(|&it| !is_lead(it) && it.kind() != "label").collect()
}
