//! Where a run without a mutant can see whether the mutant would have changed anything.
//!
//! The run evaluates a condition twice, with the mutant and without. That must have no effect and must not crash. The
//! wider the condition, the more changes come to nothing within it, and the fewer tests have to be tried.

use tree_sitter::Node;

use crate::switch::nodes::{ancestors, children, text, without_parentheses};
use crate::switch::{Facts, Form, Role, Switches};

pub(super) const COMPARISONS: [&str; 8] = ["<", "<=", ">", ">=", "==", "!=", "===", "!=="];
const WORDY_COMPARISONS: [&str; 4] = ["is", "is not", "in", "not in"];
const JOINTS: [&str; 4] = ["&&", "||", "and", "or"];
/// Each mutant holds three copies of its condition, so a wider one is taken only up to this length.
const WIDEST: usize = 400;

pub(super) struct Infection<'a> {
    pub(super) language: &'a dyn Switches,
    pub(super) facts: &'a Facts,
    pub(super) source: &'a str,
}

impl Infection<'_> {
    /// The widest condition that can be compared for a change to `node`. It holds `site`.
    pub(super) fn condition<'t>(&self, node: Node<'t>, site: Node<'t>) -> Option<(Node<'t>, Form)> {
        let wider = |inner: &Node<'t>| inner.parent().filter(|&outer| self.bears_change(outer, *inner));
        let around =
            std::iter::successors(Some(node), wider).filter(|it| it.byte_range().len() >= site.byte_range().len());
        let conditions = around.filter_map(|it| Some((it, self.form_of(it)?)));
        let fits = |&(place, (it, _)): &(usize, (Node<'t>, Form))| {
            (place == 0 || it.byte_range().len() <= WIDEST) && self.is_pure(it)
        };
        conditions.enumerate().take_while(fits).last().map(|(_, condition)| condition)
    }

    /// Whether the node can be evaluated with this operator in the place of its own.
    pub(super) fn bears_operator(&self, operator: &str, right: Node<'_>) -> bool {
        // Another joint evaluates a clause that the first one guards.
        self.facts.catches_faults
            || if JOINTS.contains(&operator) { self.cannot_fault(right) } else { self.is_total(operator) }
    }

    /// Whether `outer` can be evaluated whatever the value of its part `inner`.
    fn bears_change(&self, outer: Node<'_>, inner: Node<'_>) -> bool {
        match self.binary(outer) {
            Some((operator, right)) => {
                (JOINTS.contains(&operator) && right == inner) || self.bears_operator(operator, right)
            }
            None => self.is_wrapper(outer),
        }
    }

    fn cannot_fault(&self, node: Node<'_>) -> bool {
        let is_total = match self.binary(node) {
            Some((operator, _)) => JOINTS.contains(&operator) || self.is_total(operator),
            None if node.named_child_count() == 0 || node.kind() == "char_literal" => return true,
            None => self.is_wrapper(node),
        };
        is_total && node.byte_range().len() <= WIDEST && children(node).into_iter().all(|it| self.cannot_fault(it))
    }

    /// Whether the operator takes any numbers.
    fn is_total(&self, operator: &str) -> bool {
        COMPARISONS.contains(&operator)
            || matches!(operator, "&" | "|" | "^")
            || (matches!(operator, "+" | "-" | "*") && !self.facts.checks_overflow)
    }

    /// Brackets, or a negation.
    fn is_wrapper(&self, node: Node<'_>) -> bool {
        match node.kind() {
            "unary_expression" => text(node, self.source).starts_with(['!', '~']),
            kind => matches!(kind, "parenthesized_expression" | "not_operator"),
        }
    }

    /// How the node can be switched, if its value is a truth or only its truth matters.
    fn form_of(&self, node: Node<'_>) -> Option<Form> {
        let is_comparison = |operator| COMPARISONS.contains(&operator) || WORDY_COMPARISONS.contains(&operator);
        let compares = self.binary(node).is_some_and(|(operator, _)| is_comparison(operator));
        let mut forms =
            [self.is_tested(node).then_some(Form::Condition), compares.then_some(Form::Truth)].into_iter().flatten();
        forms.find(|&form| !node.has_error() && self.language.site(node, form, self.source) == Some((node, form)))
    }

    fn is_tested(&self, node: Node<'_>) -> bool {
        let user = ancestors(node).find(|it| !matches!(it.kind(), "parenthesized_expression" | "condition_clause"));
        let tests_it = |role: Role<'_>| match role {
            Role::Choice(condition) | Role::Loop(condition) => without_parentheses(condition).id() == node.id(),
            Role::Binary { operator, .. } => {
                JOINTS.contains(&operator.kind()) && node.kind() != "parenthesized_expression"
            }
            _ => false,
        };
        user.is_some_and(|user| self.language.roles(user, self.source).into_iter().any(tests_it))
    }

    /// Its operator and its right operand.
    fn binary<'t>(&self, node: Node<'t>) -> Option<(&'t str, Node<'t>)> {
        self.language.roles(node, self.source).into_iter().find_map(|role| match role {
            Role::Binary { operator, right, .. } => Some((operator.kind(), right)),
            _ => None,
        })
    }

    fn is_pure(&self, node: Node<'_>) -> bool {
        let mut waiting = vec![node];
        while let Some(node) = waiting.pop() {
            if self.language.has_effect(node, self.source) {
                return false;
            }
            waiting.extend(children(node));
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use crate::ecosystem::switches_for;
    use crate::mutate::operators::Set;
    use crate::mutate::schema::MutableFile;

    /// The code that is compared for the mutant with this replacement.
    fn compared<'s>(path: &str, source: &'s str, replacement: &str) -> Option<&'s str> {
        let file = MutableFile::parse(path, source.as_bytes(), switches_for(path).unwrap(), Set::Choosing);
        let edit = file.edits.iter().find(|edit| edit.replacement == replacement).expect(source);
        edit.is_comparable.then(|| &source[edit.site.clone()])
    }

    #[test]
    fn widens_as_far_as_nothing_can_crash_or_have_an_effect() {
        let cases = [
            ("a & 4", "5", Some("a & 4")),
            ("a + 4 > b && c", "5", Some("a + 4 > b && c")),
            ("a + 4 > b && *p", "5", Some("a + 4 > b")),
            ("*p && a + 4 > b", "5", Some("*p && a + 4 > b")),
            ("g() && a + 4 > b", "5", Some("a + 4 > b")),
            ("p[4] > b", "5", None),
            ("a / 4 > b", "5", None),
            ("a * b > c", "(a / b)", None),
            ("p && *p", "p || *p", None),
            ("a && b", "a || b", Some("a && b")),
        ];
        for (condition, replacement, expected) in cases {
            let source = format!("void f() {{ if ({condition}) g(); }}");
            assert_eq!(compared("a.c", &source, replacement), expected, "{condition}");
        }
    }

    #[test]
    fn heeds_what_a_language_catches_and_checks() {
        assert_eq!(compared("a.py", "def f():\n    if a / 4 > b and p[b]: g()", "5"), Some("a / 4 > b and p[b]"));
        assert_eq!(compared("a.py", "def f():\n    g(a and b)", "a or b"), None);
        assert_eq!(compared("a.rs", "fn f() { if a - 4 > b { g() } }", "5"), None);
    }
}
