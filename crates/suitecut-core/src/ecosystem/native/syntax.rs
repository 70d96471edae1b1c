//! C and C++. The parser sees the text before the preprocessor does, so whatever a macro may hide counts as opaque.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use tree_sitter::Node;

use crate::source::kinds::extension;
use crate::syntax::{Grammar, Language, Role, Shape, Spread, Text, holds, members, outermost, pattern, words};

pub(super) const QUOTED: &str = r#""(?:\\(?s:.)|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#;
const CONDITIONALS: [&str; 5] = ["preproc_if", "preproc_ifdef", "preproc_else", "preproc_elif", "preproc_elifdef"];
const TYPES: [&str; 4] = ["struct_specifier", "union_specifier", "class_specifier", "enum_specifier"];
/// Definitions that make no variable which another file could read without including them.
const WITHOUT_DATA: [&str; 10] = [
    "field_declaration",
    "type_definition",
    "alias_declaration",
    "concept_definition",
    "namespace_alias_definition",
    "using_declaration",
    "friend_declaration",
    "template_instantiation",
    "access_specifier",
    "static_assert_declaration",
];
/// Attributes by which a definition takes effect though nothing names it.
const SELF_STARTING: [&str; 6] = ["constructor", "destructor", "section", "init_priority", "ifunc", "alias"];

const CPP_EXTENSIONS: &[&str] =
    &["cc", "cpp", "cxx", "c++", "C", "h", "hh", "hpp", "hxx", "h++", "H", "inl", "ipp", "tpp", "tcc", "inc", "def"];

pub(super) const C: Language = Language {
    has_optional_coverage: true,
    has_plain_lines,
    ..Language::new("C", &["c"], |_| Box::new(CGrammar { cpp: false }))
};

pub(super) const CPP: Language = Language {
    family: C.family,
    dialect,
    has_optional_coverage: true,
    has_plain_lines,
    is_header,
    ..Language::new("C++", CPP_EXTENSIONS, |_| Box::new(CGrammar { cpp: true }))
};

/// A header is C unless one of its versions has a construct that only C++ has.
fn dialect(path: &str, versions: &[&[u8]]) -> Option<&'static Language> {
    static ONLY_CPP: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?m)^\s*(?:class\s+\w|namespace\b|template\s*<|using\s+\w|virtual\s|constexpr\s|p(?:ublic|rivate):)|\w::\w|\boperator\W{1,3}\(",
        )
    });
    let is_c = ["h", "inc", "def"].contains(&extension(path)) && !versions.iter().any(|it| ONLY_CPP.is_match(it));
    is_c.then_some(&C)
}

struct CGrammar {
    cpp: bool,
}

/// Blanks the comments inside each `#define`, at which the grammar would end the macro.
fn blank_macro_comments(bytes: &[u8]) -> Vec<u8> {
    static DEFINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^[ \t]*#[ \t]*define(?:.*\\\r?\n)*.*"));
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"{QUOTED}|(/\*(?s:.*?)\*/|//.*)")));
    let blank = |found: &Captures| match found.get(1) {
        Some(_) => found[0].iter().map(|&byte| if b"\\\r\n".contains(&byte) { byte } else { b' ' }).collect(),
        None => found[0].to_vec(),
    };
    DEFINE.replace_all(bytes, |define: &Captures| COMMENT.replace_all(&define[0], blank).into_owned()).into_owned()
}

impl Grammar for CGrammar {
    fn parser(&self) -> tree_sitter::Language {
        if self.cpp { tree_sitter_cpp::LANGUAGE.into() } else { tree_sitter_c::LANGUAGE.into() }
    }

    fn prepare(&self, bytes: &[u8]) -> Vec<u8> {
        blank_macro_comments(bytes)
    }

    fn definition<'t>(&self, node: Node<'t>, text: Text) -> Shape<'t> {
        let body = node.child_by_field_name("body");
        match node.kind() {
            "translation_unit" => Shape::new(Role::Group).holding(members(node)),
            kind if CONDITIONALS.contains(&kind) => Shape::new(Role::Group).holding(after_head(node)),
            "namespace_definition" | "linkage_specification" => Shape::new(Role::Group).holding(match body {
                Some(list) if list.kind() == "declaration_list" => members(list),
                other => Vec::from_iter(other),
            }),
            "template_declaration" => match members(node).pop() {
                Some(inner) if inner.kind() != node.kind() => self.definition(inner, text),
                _ => Shape::opaque(),
            },
            "function_definition" => self.function(node, text),
            "preproc_include" => Shape::new(Role::Import),
            "preproc_def" | "preproc_function_def" | "preproc_call" => private_item().named(text.field(node, "name")),
            "struct_specifier" | "union_specifier" | "class_specifier" if self.cpp && body.is_some() => {
                let names = text.field(node, "name");
                let shape = if names.is_empty() { Shape::opaque() } else { Shape::new(Role::Group).named(names) };
                shape.holding(body.filter(|_| node.child_by_field_name("name").is_some()).into_iter().flat_map(members))
            }
            "field_declaration" if node.child_by_field_name("declarator").is_none() => {
                let nested = node.child_by_field_name("type").filter(|it| TYPES.contains(&it.kind()));
                nested.map_or_else(private_item, |nested| self.definition(nested, text))
            }
            "declaration" => self.declaration(node, text),
            kind if TYPES.contains(&kind) || WITHOUT_DATA.contains(&kind) => private_item(),
            "expression_statement" if text.of(node) == b";" => private_item(),
            _ => Shape::opaque(),
        }
    }

    fn statement<'t>(&self, node: Node<'t>, text: Text) -> Shape<'t> {
        match node.kind() {
            "compound_statement" => Shape::new(Role::Block).holding(members(node)),
            "case_statement" => Shape::new(Role::Case).holding(after_head(node)),
            kind if kind == "labeled_statement" || CONDITIONALS.contains(&kind) => {
                Shape::new(Role::Label).holding(after_head(node))
            }
            kind if kind.starts_with("preproc_") => Shape::new(Role::Hoisted),
            kind if kind.ends_with("_statement") || kind == "for_range_loop" => {
                let is_part = |it: Node| it.kind().ends_with("_statement") && it.kind() != "init_statement";
                let header = node.child_by_field_name("condition");
                let parts = outermost(node, |it| is_part(it) || it.kind() == "for_range_loop" || Some(it) == header);
                // An `if constexpr` has code in some instances of its template and none in others.
                let role = if text.of(node).starts_with(b"if constexpr") { Role::Declaration } else { Role::Statement };
                Shape::new(role).holding(parts.into_iter().filter(|&it| Some(it) != header))
            }
            // The grammar takes `FOR_EACH(item, list) { ... }` for a function.
            "function_definition" => Shape::new(Role::Statement).holding(node.child_by_field_name("body")),
            _ => Shape::new(Role::Declaration),
        }
    }

    fn split(&self, leaf: Node, text: Text) -> Option<Vec<Range<usize>>> {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"{QUOTED}|[\w.]+|[-+*/%&|^<>=!:#]+|\S")));
        (leaf.kind() == "preproc_arg").then(|| TOKEN.find_iter(text.of(leaf)).map(|found| found.range()).collect())
    }
}

impl CGrammar {
    fn function<'t>(&self, node: Node<'t>, text: Text) -> Shape<'t> {
        let body = node.child_by_field_name("body");
        let declarator = node.child_by_field_name("declarator");
        let head = &text.0[node.start_byte()..body.map_or(node.end_byte(), |body| body.start_byte())];
        let says = |word: &str| words(head).any(|it| it == word);
        let broken = body.is_some_and(|body| body.has_error());
        // Unbalanced braces make a function swallow the definitions after it, and `class API Name {` reads as one.
        let swallows = |it: Node| it.kind() == "function_definition" && it.start_position().column == 0;
        if declarator.is_none_or(|it| !holds(it, &["function_declarator", "operator_cast", "parenthesized_declarator"]))
            || (broken
                && (holds(node, &["preproc_def", "preproc_function_def"]) || !outermost(node, swallows).is_empty()))
        {
            return Shape::opaque();
        }
        let name = declarator.map(declared).map_or(Vec::new(), |name| text.words(name).collect());
        let is_macro = name.last().is_some_and(|name| !name.contains(char::is_lowercase));
        // `TEST(suite, name) { ... }` is told from its neighbours by its arguments.
        let names = match declarator {
            Some(declarator) if is_macro => text.words(declarator).collect(),
            _ => name,
        };
        // Libraries hide `constexpr` in a macro of nearly that name. A type that is deduced comes from the body.
        let is_evaluated = |word: &str| ["constexpr", "consteval"].iter().any(|it| word.to_lowercase().contains(it));
        Shape::new(Role::Function)
            .named(names)
            .holding(body.filter(|_| !broken))
            .spread_if(is_macro, Spread::File)
            .spread_if(starts_itself(head), Spread::Everything)
            .with(|it| {
                it.private = says("static");
                it.precomputed = self.cpp && (words(head).any(is_evaluated) || says("auto") || says("decltype"));
            })
    }

    fn declaration<'t>(&self, node: Node<'t>, text: Text) -> Shape<'t> {
        let declarators: Vec<Node> = node.children_by_field_name("declarator", &mut node.walk()).collect();
        let says = |word: &str| text.words(node).any(|it| it == word);
        let has_value = text.of(node).contains(&b'=') || holds(node, &["init_declarator"]);
        let is_function = |&it: &Node| declared(it).parent().is_some_and(|outer| outer.kind() == "function_declarator");
        let is_prototype = !has_value
            && match node.has_error() {
                // An export macro before it confuses the grammar.
                true => text.of(node).ends_with(b");"),
                false => !declarators.is_empty() && declarators.iter().all(is_function),
            };
        let is_extern = says("extern") && !has_value;
        let kind_of_type = node.child_by_field_name("type").map(|it| (it.kind(), text.of(it).ends_with(b"_t")));
        let is_scalar = matches!(kind_of_type, Some(("primitive_type" | "sized_type_specifier", _) | (_, true)));
        // A constructor or an initialiser runs before `main`. `Registrar entry(name);` reads like a prototype.
        let runs_at_start = self.cpp
            && !says("constexpr")
            && !is_extern
            && match is_prototype {
                true => !is_scalar && says("static"),
                false => !is_scalar || holds(node, &["call_expression", "new_expression"]),
            };
        Shape::new(if is_prototype { Role::Prototype } else { Role::Item })
            .named(declarators.iter().flat_map(|&it| text.words(declared(it))))
            .spread_if(runs_at_start || starts_itself(text.of(node)), Spread::Everything)
            .with(|it| it.private = is_extern || says("static") || says("constexpr"))
    }
}

fn private_item<'t>() -> Shape<'t> {
    Shape::new(Role::Item).with(|it| it.private = true)
}

/// The members that follow the label or the condition.
fn after_head(node: Node) -> Vec<Node> {
    let head = ["value", "label", "condition", "name"].map(|field| node.child_by_field_name(field));
    members(node).into_iter().filter(|&member| !head.contains(&Some(member))).collect()
}

/// The name at the heart of a declarator.
fn declared(declarator: Node) -> Node {
    let inner = |node: &Node<'_>| -> bool { node.kind().ends_with("_declarator") };
    let mut node = declarator;
    while inner(&node) && node.kind() != "structured_binding_declarator" {
        let unlabelled = || members(node).into_iter().find(|it| inner(it) || it.kind().ends_with("identifier"));
        match node.child_by_field_name("declarator").or_else(unlabelled) {
            Some(next) => node = next,
            None => break,
        }
    }
    node
}

fn starts_itself(head: &[u8]) -> bool {
    let says = |wanted: &[&str]| words(head).any(|word| wanted.contains(&word.trim_matches('_')));
    says(&["attribute", "gnu"]) && says(&SELF_STARTING)
}

/// The language of a C or C++ file, by any version of it.
pub(crate) fn language_of_text(path: &str, versions: &[&[u8]]) -> &'static Language {
    if C.owns(path) { &C } else { dialect(path, versions).unwrap_or(&CPP) }
}

pub(super) fn is_native(path: &str) -> bool {
    C.owns(path) || CPP.owns(path)
}

pub(crate) fn is_header(path: &str) -> bool {
    CPP.owns(path) && !["c", "cc", "cpp", "cxx", "c++", "C"].contains(&extension(path))
}

/// Parsing takes some 200 times a file's size in memory. Larger files are generated, and are judged as a whole.
const LARGEST_PARSED: usize = 1 << 20;

/// Whether parsing this text tells which statement a measured line belongs to.
pub(super) fn has_plain_lines(text: &[u8]) -> bool {
    static RENUMBERING: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^[ \t]*#[ \t]*(?:line[ \t]|\d)"));
    text.len() <= LARGEST_PARSED && !RENUMBERING.is_match(text)
}
