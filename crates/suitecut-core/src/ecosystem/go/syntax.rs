//! Go.

use std::ops::Range;

use tree_sitter::Node;

use crate::source::kinds::{extension, file_name};
use crate::syntax::{Grammar, Language, Role, Shape, Text, contains_any, members, outermost};

const CASES: [&str; 4] = ["expression_case", "type_case", "communication_case", "default_case"];

pub(super) const GO: Language = Language {
    counts_blank_lines: true,
    is_built_by_name: true,
    hides_variables: true,
    line_directives: &["\n//line ", "/*line "],
    is_never_measured: |path| path.ends_with("_test.go"),
    is_manifest,
    embedded,
    ..Language::new("Go", &["go"], grammar)
};

/// Also true for the sources that cgo and the assembler take from a package's folder.
fn is_manifest(path: &str) -> bool {
    ["go.mod", "go.sum", "go.work", "go.work.sum", "modules.txt", "default.pgo"].contains(&file_name(path))
        || ["s", "S", "sx", "syso", "swig", "swigcxx", "m", "f", "F", "for", "f90"].contains(&extension(path))
}

/// For each pattern of a `//go:embed`, the path up to its first wildcard.
fn embedded(path: &str, bytes: &[u8]) -> Vec<String> {
    let folder = &path[..path.len() - file_name(path).len()];
    let text = String::from_utf8_lossy(bytes);
    let patterns =
        text.lines().filter_map(|line| line.trim().strip_prefix("//go:embed")).flat_map(str::split_whitespace);
    let start = |pattern: &str| {
        let pattern = pattern.trim_start_matches(['"', '`']).trim_start_matches("all:");
        format!("{folder}{}", pattern.split(['*', '?', '[', '\\', '"', '`']).next().unwrap_or_default())
    };
    patterns.map(start).collect()
}

struct GoGrammar {
    /// Comments hold C code, or the output that an example must print.
    comments_count: bool,
}

fn grammar(text: &[u8]) -> Box<dyn Grammar> {
    Box::new(GoGrammar { comments_count: contains_any(text, &["import \"C\"", "func Example"]) })
}

impl Grammar for GoGrammar {
    fn parser(&self) -> tree_sitter::Language {
        tree_sitter_go::LANGUAGE.into()
    }

    fn definition<'t>(&self, node: Node<'t>, text: Text) -> Shape<'t> {
        let name = text.field(node, "name");
        let specs = || outermost(node, |it| it.kind().ends_with("_spec") || it.kind() == "type_alias");
        let declared = || specs().into_iter().flat_map(|spec| text.field(spec, "name"));
        match node.kind() {
            "source_file" => Shape::new(Role::Group).holding(members(node)),
            "function_declaration" | "method_declaration" => {
                let receivers = node.child_by_field_name("receiver").map_or(Vec::new(), members);
                Shape::new(Role::Function)
                    .named(name)
                    .named(receivers.into_iter().flat_map(|it| text.field(it, "type")))
                    .holding(node.child_by_field_name("body").filter(|body| !body.has_error()))
            }
            "import_declaration" => Shape::new(Role::Import),
            "const_declaration" | "type_declaration" | "var_declaration" => Shape::new(Role::Item).named(declared()),
            "package_clause" => Shape::new(Role::Item),
            _ => Shape::opaque(),
        }
    }

    fn statement<'t>(&self, node: Node<'t>, _: Text) -> Shape<'t> {
        let statements = || members(node).into_iter().filter(|it| it.kind() == "statement_list").flat_map(members);
        match node.kind() {
            "block" => Shape::new(Role::Block).holding(statements()),
            kind if CASES.contains(&kind) => Shape::new(Role::Case).holding(statements()),
            "labeled_statement" => Shape::new(Role::Label).holding(members(node).into_iter().skip(1)),
            _ => Shape::new(Role::Statement)
                .holding(outermost(node, |it| it.kind() == "block" || CASES.contains(&it.kind()))),
        }
    }

    fn comment_matters(&self, comment: Node, text: Text) -> bool {
        let is_directive =
            ["//go:", "// +build", "//export"].iter().any(|it| text.of(comment).starts_with(it.as_bytes()));
        self.comments_count || is_directive
    }

    /// A line break stands for a semicolon, but for those that part the clauses of a `for`.
    fn split(&self, leaf: Node, _: Text) -> Option<Vec<Range<usize>>> {
        (leaf.kind() == ";" && leaf.parent().is_none_or(|it| it.kind() != "for_clause")).then(Vec::new)
    }
}
