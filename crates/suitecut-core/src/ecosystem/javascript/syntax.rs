//! JavaScript and TypeScript. The top level of a module runs like the body of a function, so all of it is statements.

use std::path::Path;

use tree_sitter::Node;

use super::packages;
use crate::source::kinds::file_name;
use crate::syntax::{
    Grammar, Language, Role, Shape, Text, contains_any, descendants, members, outermost, parse, visit,
};

pub(crate) const FUNCTIONS: [&str; 6] = [
    "function_declaration",
    "generator_function_declaration",
    "function_expression",
    "generator_function",
    "arrow_function",
    "method_definition",
];
/// Statements that declare nothing, and leave a trace on their own lines when they run.
const ACTIONS: [&str; 9] = [
    "expression_statement",
    "return_statement",
    "throw_statement",
    "if_statement",
    "switch_statement",
    "while_statement",
    "do_statement",
    "break_statement",
    "continue_statement",
];
/// White space counts in these.
const VERBATIM: [&str; 4] = ["template_string", "jsx_text", "regex_pattern", "template_literal_type"];
/// How the names start of the files that Node.js, package managers, compilers and test runners read by themselves.
const MANIFESTS: [&str; 13] = [
    ".mocharc",
    "package.json",
    "package-lock.json",
    "pnpm-",
    "yarn.lock",
    "bun.lock",
    "tsconfig",
    "jest.config.",
    "vitest.",
    "vite.config.",
    "babel.config.",
    ".babelrc",
    ".swcrc",
];

const EXTENSIONS: &[&str] = &["js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx"];

pub(super) const JAVASCRIPT: Language = Language {
    is_script: true,
    is_built_by_name: true,
    is_installed: |path| packages::holds(Path::new(path)),
    is_manifest: |path| MANIFESTS.iter().any(|start| file_name(path).starts_with(start)),
    ..Language::new("JavaScript", EXTENSIONS, |text| Box::new(JavaScriptGrammar(parser_for(text))))
};

/// TypeScript takes in JavaScript, but `<T>` is a cast in one of its grammars and a JSX element in the other.
pub(super) fn parser_for(text: &[u8]) -> tree_sitter::Language {
    let with_jsx = tree_sitter_typescript::LANGUAGE_TSX;
    if parse(text, with_jsx).root_node().has_error() {
        tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into()
    } else {
        with_jsx.into()
    }
}

/// Each key of a JSON object, with the text of its value. `None` for anything else.
pub(crate) fn json_members(json: &[u8]) -> Option<Vec<(String, Vec<u8>)>> {
    serde_json::from_slice::<serde_json::Map<_, _>>(json).ok()?;
    let source = [b"(", json, b")"].concat();
    let tree = parse(&source, tree_sitter_typescript::LANGUAGE_TYPESCRIPT);
    let object = descendants(tree.root_node()).find(|node| node.kind() == "object").filter(|it| !it.has_error())?;
    let member = |pair: Node| {
        let [key, value] = ["key", "value"].map(|field| Some(&source[pair.child_by_field_name(field)?.byte_range()]));
        Some((serde_json::from_slice(key?).ok()?, value?.to_vec()))
    };
    members(object).into_iter().map(member).collect()
}

struct JavaScriptGrammar(tree_sitter::Language);

impl Grammar for JavaScriptGrammar {
    fn parser(&self) -> tree_sitter::Language {
        self.0.clone()
    }

    /// Tokens lose the white space around them, so where that counts it is spelled out.
    fn prepare(&self, bytes: &[u8]) -> Vec<u8> {
        let mut is_verbatim = vec![false; bytes.len()];
        for node in descendants(parse(bytes, self.parser()).root_node()) {
            if VERBATIM.contains(&node.kind()) || node.kind() == "template_substitution" {
                is_verbatim[node.byte_range()].fill(node.kind() != "template_substitution");
            }
        }
        let mut text = Vec::with_capacity(bytes.len());
        for (&byte, is_verbatim) in bytes.iter().zip(is_verbatim) {
            match byte {
                b' ' if is_verbatim => text.extend(b"_s"),
                b'\t' if is_verbatim => text.extend(b"_t"),
                b'_' if is_verbatim => text.extend(b"__"),
                b'\n' if is_verbatim => text.extend(b"\n_n"),
                _ => text.push(byte),
            }
        }
        text
    }

    fn definition<'t>(&self, node: Node<'t>, text: Text) -> Shape<'t> {
        self.statement(node, text)
    }

    fn statement<'t>(&self, node: Node<'t>, text: Text) -> Shape<'t> {
        let blocks = || outermost(node, |below| below.kind() == "statement_block");
        let declaration = node.child_by_field_name("declaration").unwrap_or(node);
        match declaration.kind() {
            "program" => Shape::new(Role::Group).holding(members(node)),
            "statement_block" => {
                let is_body = node.parent().is_some_and(|parent| FUNCTIONS.contains(&parent.kind()));
                let is_bare = node.parent().is_some_and(|it| matches!(it.kind(), "statement_block" | "program"));
                let role = if is_bare && declares_var(node) { Role::Hoisted } else { Role::Block };
                Shape::new(role).holding(members(node)).with(|traits| traits.scope = is_body)
            }
            "lexical_declaration" => {
                let names = members(declaration).into_iter().flat_map(|declarator| text.field(declarator, "name"));
                Shape::new(Role::Declaration).named(names).holding(blocks())
            }
            kind if ACTIONS.contains(&kind) && !declares_var(node) => Shape::new(Role::Statement).holding(blocks()),
            "for_statement" | "for_in_statement" | "try_statement" if !declares_var(node) => {
                Shape::new(Role::Statement).holding(blocks())
            }
            // Functions, classes, types, imports and `var` hold for a whole scope, wherever they stand.
            _ => Shape::new(Role::Hoisted).holding(blocks()),
        }
    }

    /// Pragmas choose a test's environment, the JSX factory, or what the compiler passes over.
    fn comment_matters(&self, comment: Node, text: Text) -> bool {
        contains_any(text.of(comment), &["@jest-", "@vitest-", "@jsx", "@ts-", "@flow", "<reference"])
    }
}

/// Whether a statement holds a `var` of the function around it. Outside strict mode, a function in a block is one too.
fn declares_var(statement: Node) -> bool {
    let mut found = false;
    visit(statement, |node| {
        found |= matches!(node.kind(), "var" | "function_declaration");
        !found && !FUNCTIONS.contains(&node.kind())
    });
    found
}
