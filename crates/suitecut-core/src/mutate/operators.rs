//! The faults that are made, in the same way for every language.
//!
//! There are two sets, which share no mutant. `mutate` chooses tests by the first. The second is held back, so that
//! `evaluate` can measure a list on faults that played no part in choosing it.

use std::ops::{Range, RangeInclusive};

use tree_sitter::Node;

use super::infection::{COMPARISONS, Infection};
use super::numbers::{self, Change};
use crate::switch::nodes::{children, has_parent, is_capitalised, text, without_parentheses};
use crate::switch::{Facts, Form, Role, Switches};
use crate::syntax::lines;

/// Each mutant holds a copy of its site, so longer sites, which are generated code as a rule, are left alone.
const LONGEST_SITE: usize = 20_000;
/// Compilers limit how deeply brackets nest, and Python does so at 200.
const DEEPEST_NODE: usize = 60;
const OPERATOR_KINDS: [&str; 5] =
    ["binary_expression", "binary_operator", "boolean_operator", "unary_expression", "unary_operator"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Set {
    Choosing,
    Fresh,
}

/// A mutant as a change to the text of its file.
pub(super) struct Edit {
    pub(super) operator: &'static str,
    pub(super) range: Range<usize>,
    pub(super) replacement: String,
    /// The code around it that is switched as a whole.
    pub(super) site: Range<usize>,
    pub(super) form: Form,
    /// Whether a run without the mutant can tell if it would have changed a value.
    pub(super) is_comparable: bool,
    /// The lines of its function.
    pub(super) function: RangeInclusive<u32>,
}

struct Finder<'a, 't> {
    language: &'a dyn Switches,
    facts: &'a Facts,
    source: &'a str,
    set: Set,
    function: RangeInclusive<u32>,
    /// The variables that the function has compared so far.
    variables: Vec<Node<'t>>,
    found: Survey,
}

#[derive(Default)]
pub(super) struct Survey {
    /// Every mutant of a set, in the order of the text.
    pub(super) edits: Vec<Edit>,
    /// The lines of each function that was searched.
    pub(super) functions: Vec<RangeInclusive<u32>>,
}

pub(super) fn find(language: &dyn Switches, root: Node<'_>, source: &str, set: Set) -> Survey {
    let facts = &language.facts();
    let mut finder =
        Finder { language, facts, source, set, function: 0..=0, variables: Vec::new(), found: Survey::default() };
    finder.visit(root, false, 0);
    let edits = &mut finder.found.edits;
    edits.sort_by(|a, b| {
        (a.range.start, a.range.end, &a.replacement).cmp(&(b.range.start, b.range.end, &b.replacement))
    });
    edits.dedup_by(|a, b| a.range == b.range && a.replacement == b.replacement);
    finder.found
}

impl<'a, 't> Finder<'a, 't> {
    fn visit(&mut self, node: Node<'t>, in_function: bool, depth: usize) {
        if depth > DEEPEST_NODE || (in_function && node.is_error()) || self.language.is_off_limits(node, self.source) {
            return;
        }
        if !in_function && let Some(body) = self.language.body(node) {
            self.function = lines(node);
            self.found.functions.push(lines(node));
            self.variables.clear();
            return self.visit(body, true, depth + 1);
        }
        if in_function {
            for role in self.language.roles(node, self.source) {
                self.mutate(node, role);
            }
        }
        for child in children(node) {
            // A chain of `else if` nests in the tree, but not in brackets.
            let is_link = matches!(child.kind(), "else_clause" | "if_statement" | "if_expression");
            let is_free = is_link && child.byte_range().len() < LONGEST_SITE;
            self.visit(child, in_function, depth + usize::from(!is_free));
        }
    }

    fn mutate(&mut self, node: Node<'t>, role: Role<'t>) {
        match (role, self.set) {
            (Role::Binary { left, operator, right }, _) => self.mutate_binary(node, left, operator, right),
            (Role::Number | Role::NamedNumber, _) if !self.is_compared(node) => self.shift(node, node, Form::Value),
            (Role::Choice(condition), Set::Choosing) => {
                self.force("condition", condition, self.facts.truth);
                self.force("condition", condition, self.facts.falsehood);
            }
            // An endless loop is noticed by any test.
            (Role::Loop(condition), Set::Choosing) => self.force("condition", condition, self.facts.falsehood),
            (Role::Boolean, Set::Choosing) => {
                let opposite = match self.text(node) {
                    "true" => "false",
                    "false" => "true",
                    spelled if spelled.eq_ignore_ascii_case("true") => self.facts.falsehood,
                    _ => self.facts.truth,
                };
                self.add("constant", node, opposite.into(), node, Form::Value);
            }
            (Role::Deletable, Set::Choosing) => {
                self.add("statement", node, self.facts.empty_statement.into(), node, Form::Statement);
            }
            (Role::Returns { value, others }, Set::Choosing) => {
                for other in others {
                    self.add("return", value, (*other).into(), value, Form::Value);
                }
            }
            _ => {}
        }
    }

    fn mutate_binary(&mut self, node: Node<'t>, left: Node<'t>, operator: Node<'t>, right: Node<'t>) {
        let has_number = [left, right].into_iter().any(|operand| self.is_number(operand));
        let has_text = [left, right].into_iter().any(|operand| operand.kind().contains("string"));
        match (operator.kind(), self.set) {
            (symbol, _) if COMPARISONS.contains(&symbol) => self.mutate_comparison(node, left, operator, right),
            ("is", Set::Choosing) => self.swap("relational", node, operator, "is not", Form::Truth),
            ("is not", Set::Choosing) => self.swap("relational", node, operator, "is", Form::Truth),
            ("in", Set::Choosing) => self.swap("relational", node, operator, "not in", Form::Truth),
            ("not in", Set::Choosing) => self.swap("relational", node, operator, "in", Form::Truth),
            (joint @ ("&&" | "and" | "||" | "or"), Set::Choosing) => {
                let (other, neutral) = match joint {
                    "&&" => ("||", self.facts.truth),
                    "and" => ("or", self.facts.truth),
                    "||" => ("&&", self.facts.falsehood),
                    _ => ("and", self.facts.falsehood),
                };
                self.swap("logical", node, operator, other, Form::Truth);
                for clause in [left, right] {
                    let continues_chain = clause.child_by_field_name("operator").is_some_and(|it| it.kind() == joint);
                    if !continues_chain {
                        self.force("clause", clause, neutral);
                    }
                }
            }
            (symbol, set) if !has_text => {
                if let Some(other) = other_arithmetic(symbol, set) {
                    self.swap("arithmetic", node, operator, other, Form::Value);
                }
                if set == Set::Fresh && (matches!(symbol, "-" | "*" | "/") || (symbol == "+" && has_number)) {
                    for operand in [left, right].into_iter().filter(|it| it.kind() == "identifier") {
                        self.shift(operand, node, Form::Value);
                    }
                }
            }
            _ => {}
        }
    }

    /// The swaps are those that no other swap or forced condition subsumes.
    fn mutate_comparison(&mut self, node: Node<'t>, left: Node<'t>, operator: Node<'t>, right: Node<'t>) {
        let operands = [left, right];
        let is_equality = matches!(operator.kind(), "==" | "!=" | "===" | "!==");
        let is_null = |operand: &Node<'_>| matches!(self.text(*operand), "NULL" | "nullptr" | "nil" | "None");
        let is_ordered = !is_equality
            || operands.into_iter().any(|operand| self.is_number(operand))
            || (self.facts.all_values_are_ordered && !operands.iter().any(is_null));
        let others: &[&str] = match operator.kind() {
            _ if self.set == Set::Fresh => &[],
            "<" => &["<=", "!="],
            "<=" => &["<", "=="],
            ">" => &[">=", "!="],
            ">=" => &[">", "=="],
            "==" | "===" if is_ordered => &["<=", ">="],
            "==" => &["!="],
            "===" => &["!=="],
            _ if is_ordered => &["<", ">"],
            "!==" => &["==="],
            _ => &["=="],
        };
        for other in others {
            self.swap("relational", node, operator, other, Form::Truth);
        }
        if self.set == Set::Choosing && !operands.into_iter().any(|operand| self.is_constant(operand)) {
            self.move_bound(node, operator, right);
        }
        for operand in operands.into_iter().filter(|_| is_ordered) {
            let is_constant = self.is_constant(operand);
            if is_constant || self.set == Set::Fresh {
                self.shift(operand, node, Form::Truth);
            }
            if !is_constant && self.set == Set::Fresh && operand.kind() == "identifier" {
                self.replace_variable(operand, node);
            }
        }
    }

    /// A swap such as `<=` for `<` moves a boundary one way. This moves it the other way.
    fn move_bound(&mut self, comparison: Node<'t>, operator: Node<'t>, bound: Node<'t>) {
        let step = match operator.kind() {
            "<" | ">=" => -1,
            ">" | "<=" => 1,
            _ => return,
        };
        if let Some(moved) = numbers::changed(self.text(bound), Change::Add(step)) {
            self.add("relational", bound, moved, comparison, Form::Truth);
        }
    }

    /// Puts the variable that the function compared last in the place of this one.
    fn replace_variable(&mut self, variable: Node<'t>, comparison: Node<'t>) {
        let is_other =
            |other: &&Node<'t>| other.parent() != Some(comparison) && self.text(**other) != self.text(variable);
        if let Some(&other) = self.variables.iter().rfind(is_other) {
            self.add("variable", variable, self.text(other).into(), comparison, Form::Truth);
        }
        self.variables.push(variable);
    }

    fn shift(&mut self, operand: Node<'t>, site: Node<'t>, form: Form) {
        let changes = match self.set {
            Set::Choosing => [Change::Add(1), Change::Add(-1)],
            Set::Fresh if numbers::is_literal(self.text(operand)) => [Change::Double, Change::Add(7)],
            Set::Fresh => [Change::Add(3), Change::Add(-3)],
        };
        let operator = if self.set == Set::Fresh && !self.is_number(operand) { "operand" } else { "constant" };
        for change in changes {
            let Some(mut shifted) = numbers::changed(self.text(operand), change) else { continue };
            if shifted.starts_with('-') && !self.text(operand).starts_with('-') {
                if !self.facts.numbers_are_signed {
                    continue;
                }
                if form == Form::Value && has_parent(operand, &OPERATOR_KINDS) {
                    shifted = format!("({shifted})");
                }
            }
            self.add(operator, operand, shifted, site, form);
        }
    }

    fn swap(&mut self, name: &'static str, node: Node<'t>, operator: Node<'t>, other: &str, form: Form) {
        let before = &self.source[node.start_byte()..operator.start_byte()];
        let after = &self.source[operator.end_byte()..node.end_byte()];
        // `a+-b` must not become `a--b`, nor `a**p` the start of a comment.
        let gap = if after.starts_with(['+', '-', '*', '&']) { " " } else { "" };
        let mut replacement = format!("{before}{other}{gap}{after}");
        let keeps_rank = name == "relational" || matches!((operator.kind(), other), ("+", "-") | ("-", "+"));
        let is_operand = node.parent().is_some_and(|parent| parent.kind() == node.kind());
        if is_operand && !keeps_rank {
            replacement = format!("({replacement})");
        }
        let bears_it = |right| name == "relational" || self.infection().bears_operator(other, right);
        let may_compare = children(node).pop().is_some_and(bears_it);
        self.add_edit(name, node, replacement, (node, form), may_compare);
    }

    fn force(&mut self, name: &'static str, condition: Node<'t>, value: &str) {
        let condition = without_parentheses(condition);
        let is_literal = self.is_number(condition) || matches!(condition.kind(), "true" | "false" | "boolean_literal");
        if !is_literal {
            self.add(name, condition, value.into(), condition, Form::Condition);
        }
    }

    fn add(&mut self, operator: &'static str, node: Node<'t>, replacement: String, site: Node<'t>, form: Form) {
        // These may give a value of another type, or none.
        let may_compare = !matches!(operator, "statement" | "return" | "variable");
        self.add_edit(operator, node, replacement, (site, form), may_compare);
    }

    fn add_edit(
        &mut self,
        operator: &'static str,
        node: Node<'t>,
        replacement: String,
        (site, form): (Node<'t>, Form),
        may_compare: bool,
    ) {
        let compared = may_compare.then(|| self.infection().condition(node, site)).flatten();
        let Some((site, form)) = compared.or_else(|| self.language.site(site, form, self.source)) else { return };
        if site.has_error() || site.byte_range().len() > LONGEST_SITE || replacement == self.text(node) {
            return;
        }
        self.found.edits.push(Edit {
            operator,
            range: node.byte_range(),
            replacement,
            site: site.byte_range(),
            form,
            is_comparable: compared.is_some(),
            function: self.function.clone(),
        });
    }

    fn infection(&self) -> Infection<'a> {
        Infection { language: self.language, facts: self.facts, source: self.source }
    }

    /// Whether [`Self::mutate_comparison`] takes care of this constant.
    fn is_compared(&self, node: Node<'t>) -> bool {
        let Some(parent) = node.parent() else { return false };
        self.language
            .roles(parent, self.source)
            .iter()
            .any(|role| matches!(role, Role::Binary { operator, .. } if COMPARISONS.contains(&operator.kind())))
    }

    fn is_constant(&self, node: Node<'_>) -> bool {
        self.is_number(node) || is_capitalised(self.text(node))
    }

    fn is_number(&self, node: Node<'_>) -> bool {
        numbers::is_literal(self.text(node)) || self.language.is_numeric_character(node, self.source)
    }

    fn text(&self, node: Node<'_>) -> &'a str {
        text(node, self.source)
    }
}

fn other_arithmetic(symbol: &str, set: Set) -> Option<&'static str> {
    let (choosing, fresh) = match symbol {
        "+" => ("-", Some("*")),
        "-" => ("+", Some("*")),
        "*" => ("/", Some("+")),
        "/" | "//" => ("*", Some("-")),
        "%" => ("/", Some("-")),
        "**" => ("*", Some("+")),
        "&" => ("|", Some("^")),
        "|" => ("&", Some("^")),
        "^" => ("|", Some("&")),
        "<<" => (">>", None),
        ">>" => ("<<", None),
        _ => return None,
    };
    if set == Set::Choosing { Some(choosing) } else { fresh }
}
