//! Python. All that stands outside a function runs at import. What cannot fail there, which is a literal constant or a
//! plain function, has [`Spread::Names`].

use std::ops::Range;

use tree_sitter::Node;

use crate::source::kinds::{extension, file_name};
use crate::syntax::{Grammar, Language, Role, Shape, Spread, Text, contains_any, is_listed, members, outermost};

/// Decorators that do nothing at import but wrap the function.
const PLAIN_DECORATORS: [&str; 5] = ["property", "staticmethod", "classmethod", "setter", "getter"];
const BUILTIN_TYPES: [&str; 11] =
    ["bool", "bytes", "dict", "float", "int", "list", "object", "set", "str", "tuple", "None"];
const LITERALS: &str = "integer float string concatenated_string string_start string_content string_end \
    escape_sequence true false none ellipsis list tuple set dictionary pair unary_operator parenthesized_expression \
    expression_list comment";

/// These include the manifests of extension modules. Requirements and lock files count through what is installed.
const MANIFESTS: &str = "pyproject.toml setup.py setup.cfg tox.ini pytest.ini .pytest.ini pytest.toml .pytest.toml \
    Cargo.toml Cargo.lock CMakeLists.txt meson.build";

pub(super) const PYTHON: Language = Language {
    is_script: true,
    runs_at_import: true,
    is_built_by_name: true,
    is_manifest: |path| is_listed(MANIFESTS, file_name(path)) || ["pyx", "pxd", "pxi"].contains(&extension(path)),
    ..Language::new("Python", &["py"], |text| Box::new(PythonGrammar::new(text)))
};

struct PythonGrammar {
    /// Annotations are not evaluated.
    lazy_annotations: bool,
}

impl PythonGrammar {
    fn new(bytes: &[u8]) -> Self {
        Self {
            lazy_annotations: contains_any(bytes, &["\nfrom __future__ import annotations"])
                || bytes.starts_with(b"from __future__ import annotations"),
        }
    }

    /// Whether defining a function evaluates nothing that could fail.
    fn is_plain(&self, function: Node, decorators: &[Node], text: Text) -> bool {
        let is_safe_type = |it: Node| self.lazy_annotations || text.words(it).all(|it| BUILTIN_TYPES.contains(&&*it));
        let parameters = function.child_by_field_name("parameters").map_or(Vec::new(), members);
        decorators.iter().all(|&it| text.words(it).last().is_some_and(|name| PLAIN_DECORATORS.contains(&&*name)))
            && function.child_by_field_name("return_type").is_none_or(is_safe_type)
            && parameters.iter().all(|it| it.child_by_field_name("type").is_none_or(is_safe_type))
            && parameters.iter().all(|it| it.child_by_field_name("value").is_none_or(is_literal))
    }
}

impl Grammar for PythonGrammar {
    fn parser(&self) -> tree_sitter::Language {
        tree_sitter_python::LANGUAGE.into()
    }

    fn definition<'t>(&self, node: Node<'t>, text: Text) -> Shape<'t> {
        let (defined, decorators) = undecorated(node);
        let shape = |role| Shape::new(role).named(bound(defined, text));
        match defined.kind() {
            "module" => Shape::new(Role::Group).holding(members(node)),
            "function_definition" => shape(Role::Function)
                .holding(defined.child_by_field_name("body"))
                .spread_if(!self.is_plain(defined, &decorators, text), Spread::Dependents)
                .with(|it| it.scope = true),
            // This runs only in a process that a test starts for it.
            "if_statement" if text.field(node, "condition") == ["__name__", "__main__"] && blocks(node).len() == 1 => {
                Shape::new(Role::Function).spread(Spread::Dependents).holding(blocks(node))
            }
            "class_definition" => {
                shape(Role::Group).spread(Spread::Dependents).holding(blocks(defined).into_iter().flat_map(members))
            }
            "if_statement" | "try_statement" | "with_statement" | "for_statement" | "while_statement"
            | "match_statement" | "case_clause" | "block" => {
                let inner = if node.kind() == "block" { members(node) } else { blocks(node) };
                shape(Role::Group).spread(Spread::Dependents).holding(inner)
            }
            "import_statement" | "import_from_statement" | "future_import_statement" => {
                shape(Role::Import).spread(Spread::Dependents)
            }
            _ if is_docstring(node) => Shape::new(Role::Docstring),
            "pass_statement" => Shape::new(Role::Item),
            "type_alias_statement" => shape(Role::Item).spread(Spread::Dependents),
            _ => match assignment(node) {
                Some(it) if it.child_by_field_name("left").is_some_and(|left| left.kind() == "identifier") => {
                    let is_constant = it.child_by_field_name("right").is_some_and(is_literal)
                        && (self.lazy_annotations || it.child_by_field_name("type").is_none())
                        && node.start_position().column == 0
                        && !text.of(node).starts_with(b"__");
                    shape(Role::Item).spread_if(!is_constant, Spread::Dependents)
                }
                _ => Shape::opaque().named(bound(node, text)),
            },
        }
    }

    fn statement<'t>(&self, node: Node<'t>, text: Text) -> Shape<'t> {
        let (defined, _) = undecorated(node);
        let role = match node.kind() {
            "block" => return Shape::new(Role::Block).holding(members(node)),
            "case_clause" => Role::Case,
            "global_statement" | "nonlocal_statement" => Role::Hoisted,
            _ if is_docstring(node) => Role::Docstring,
            // The compiler emits nothing for a bare annotation or constant.
            _ if assignment(node).is_some_and(|it| it.child_by_field_name("right").is_none()) => Role::Declaration,
            "expression_statement" if node.child(0).is_some_and(is_literal) => Role::Declaration,
            _ => Role::Statement,
        };
        let is_simple = node.kind() == "expression_statement" || node.kind() == "return_statement";
        let parts =
            if is_simple { Vec::new() } else { outermost(node, |it| matches!(it.kind(), "block" | "elif_clause")) };
        Shape::new(role)
            .named(bound(defined, text))
            .holding(parts)
            .with(|it| it.scope = defined.kind() == "function_definition")
    }

    fn comment_matters(&self, comment: Node, text: Text) -> bool {
        let is_encoding = || text.words(comment).any(|word| word.ends_with("coding"));
        comment.start_position().row < 2 && (text.of(comment).starts_with(b"#!") || is_encoding())
    }

    fn split(&self, leaf: Node, _: Text) -> Option<Vec<Range<usize>>> {
        (leaf.kind() == ";").then(Vec::new)
    }

    /// An empty block, or one whose statements are not indented alike.
    fn rejects(&self, node: Node, text: Text) -> bool {
        if !matches!(node.kind(), "block" | "module") {
            return false;
        }
        let indent = |it: &Node| &text.0[it.start_byte() - it.start_position().column..it.start_byte()];
        let statements = members(node);
        let mut indents = statements.iter().map(indent).filter(|it| it.iter().all(u8::is_ascii_whitespace));
        let first = if node.kind() == "module" { Some(&b""[..]) } else { indents.next() };
        (statements.is_empty() && node.kind() == "block") || indents.any(|it| Some(it) != first)
    }
}

fn undecorated(node: Node) -> (Node, Vec<Node>) {
    match node.child_by_field_name("definition") {
        Some(defined) => (defined, members(node).into_iter().filter(|&it| it != defined).collect()),
        None => (node, Vec::new()),
    }
}

fn blocks(node: Node) -> Vec<Node> {
    outermost(node, |it| it.kind() == "block")
}

fn assignment(statement: Node) -> Option<Node> {
    statement.child(0).filter(|it| statement.kind() == "expression_statement" && it.kind().ends_with("assignment"))
}

fn is_docstring(node: Node) -> bool {
    let is_text = |it: Node| it.kind().ends_with("string") && is_literal(it);
    node.kind() == "expression_statement" && node.child_count() == 1 && node.child(0).is_some_and(is_text)
}

fn is_literal(node: Node) -> bool {
    let is_computed = |it: Node| it.is_named() && !is_listed(LITERALS, it.kind());
    !is_computed(node) && outermost(node, is_computed).is_empty()
}

/// The names that a statement binds, but for those in its blocks and those of `:=`.
fn bound(node: Node, text: Text) -> Vec<String> {
    let targets = |target: Node| -> Vec<String> {
        let is_leaf = |it: Node| matches!(it.kind(), "identifier" | "attribute" | "subscript");
        let leaves = if is_leaf(target) { vec![target] } else { outermost(target, is_leaf) };
        leaves.into_iter().filter(|it| it.kind() == "identifier").flat_map(|it| text.words(it)).collect()
    };
    let left = |it: Node| it.child_by_field_name("left").map_or(Vec::new(), targets);
    let in_head = |kind: &str| -> Vec<String> {
        let found = outermost(node, |it| it.kind() == kind || it.kind() == "block");
        found.into_iter().filter(|it| it.kind() == kind).flat_map(targets).collect()
    };
    match node.kind() {
        "function_definition" | "class_definition" | "import_statement" | "import_from_statement" => {
            text.field(node, "name")
        }
        "for_statement" | "type_alias_statement" => left(node),
        "with_statement" | "try_statement" => in_head("as_pattern_target"),
        "case_clause" => in_head("case_pattern"),
        "delete_statement" => targets(node),
        _ => std::iter::successors(assignment(node), |it| it.child_by_field_name("right"))
            .take_while(|it| it.kind().ends_with("assignment"))
            .flat_map(left)
            .collect(),
    }
}
