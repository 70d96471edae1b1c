//! Rust. Attributes belong to the item or statement after them.

use tree_sitter::Node;

use crate::source::kinds::file_name;
use crate::syntax::{Grammar, Language, Role, Shape, Spread, Text, is_listed, members, outermost, words};

/// Attributes that change only the item that they stand on. Any other may be a macro that does anything.
const PLAIN_ATTRIBUTES: &str = "allow cfg cfg_attr cold default deny deprecated derive doc expect forbid ignore inline \
    macro_export must_use non_exhaustive repr rustfmt serde should_panic test track_caller warn";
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
        let attributes = attributes(node);
        let shape = match node.kind() {
            "source_file" => Shape::new(Role::Group).holding(items(node)),
            "function_item" => {
                Shape::new(Role::Function).named(name).holding(body.filter(|it| !it.has_error())).with(|it| {
                    let modifiers = members(node).into_iter().filter(|it| it.kind() == "function_modifiers");
                    it.precomputed = modifiers.flat_map(|it| text.words(it)).any(|word| word == "const");
                })
            }
            "function_signature_item" => Shape::new(Role::Prototype).named(name),
            // Operators, formatting and `Drop` call a trait's methods without naming them.
            "impl_item" if node.child_by_field_name("trait").is_some() => {
                let generic = text.field(node, "type_parameters");
                let mut names = text.field(node, "type");
                names.retain(|name| !generic.contains(name));
                let is_foreign = !names.iter().any(|name| name.starts_with(char::is_uppercase));
                group(names).spread_if(is_foreign, Spread::Everything)
            }
            "impl_item" | "foreign_mod_item" => group(Vec::new()),
            "trait_item" => group(name),
            "mod_item" if body.is_some() => group(Vec::new()),
            // An attribute on it chooses the file, or whether there is one.
            "mod_item" => Shape::new(Role::Import).named(name).spread_if(!attributes.is_empty(), Spread::Everything),
            "use_declaration" => {
                let paths = text.of(node).split(|byte| b",{}".contains(byte)).filter(|path| !path.ends_with(b"::"));
                let leaves = paths.flat_map(|path| words(path).last()).map(str::to_owned);
                let hidden = text.of(node).contains(&b'*') || text.words(node).any(|word| word == "self");
                let names: Vec<String> = if hidden { text.words(node).skip(1).collect() } else { leaves.collect() };
                let reexports_all = text.of(node).contains(&b'*') && text.of(node).starts_with(b"pub");
                Shape::new(Role::Import).named(names).spread(Spread::File).spread_if(reexports_all, Spread::Everything)
            }
            "enum_item" => {
                let variants = body.into_iter().flat_map(members).flat_map(|variant| text.field(variant, "name"));
                Shape::new(Role::Item).named(name).named(variants)
            }
            "const_item" | "static_item" | "struct_item" | "union_item" | "type_item" | "associated_type"
            | "macro_definition" => Shape::new(Role::Item).named(name),
            _ => Shape::opaque(),
        };
        let is_plain = |&it: &Node| text.words(it).next().is_some_and(|name| is_listed(PLAIN_ATTRIBUTES, &name));
        let is_test = |&it: &Node| text.words(it).take(2).any(|name| name.ends_with("test"));
        shape.spread_if(!attributes.iter().all(|it| is_plain(it) || is_test(it)), Spread::Everything)
    }

    fn statement<'t>(&self, node: Node<'t>, text: Text) -> Shape<'t> {
        match node.kind() {
            "block" | "match_block" => Shape::new(Role::Block).holding(items(node)),
            "match_arm" => Shape::new(Role::Case).holding(node.child_by_field_name("value")),
            "impl_item" => Shape::new(Role::Hoisted).named(text.field(node, "type")),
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
        let documented = std::iter::successors(Some(comment), Node::next_named_sibling).find(|&it| !is_lead(it));
        let mut attributes = std::iter::successors(documented, Node::parent).take(5).flat_map(attributes);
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

fn attributes(node: Node) -> Vec<Node> {
    leads(node).filter(|it| it.kind() == "attribute_item").collect()
}

fn items(list: Node) -> Vec<Node> {
    members(list).into_iter().filter(|&it| !is_lead(it) && it.kind() != "label").collect()
}
