//! Go.

use crate::ecosystem::edit_table::{ALL, Measured};

const SHOP: &str = r#"package shop

const tax = 20

type Cart struct{ items int }

func Gross(net int) int {       @ gross refund
	if net < 0 {                @ gross refund
		return 0                @ refund
	}
	return net + tax            @ gross
}

func (c Cart) Size() int {      @ size
	return c.items              @ size
}"#;

#[test]
fn without_a_build_only_edits_of_statements_select_few_tests() {
    Measured::new(&[("shop.go", SHOP)]).check(&[
        ("shop.go", "return 0", "return 1", "refund"),
        ("shop.go", "return 0", "return 0 // free", ""),
        ("shop.go", "\treturn net", "\tnet++\n\treturn net", "gross"),
        ("shop.go", "tax = 20", "tax = 21", ALL),
        ("shop.go", "const tax", "func init() {}\n\nconst tax", ALL),
        ("shop.go", "const tax", "import _ \"embed\"\n\nconst tax", ALL),
        ("README.md", "", "A shop.", ""),
        ("Makefile", "", "lint:", ""),
        ("go.sum", "", "example.org/tax v1.0.0", ALL),
        ("sum_amd64.s", "", "RET", ALL),
    ]);
}

#[test]
fn lines_that_a_directive_numbers_are_not_trusted() {
    let renumbered = SHOP.replace("func Gross", "//line shop.y:1\nfunc Gross");
    Measured::new(&[("shop.go", &renumbered)]).check(&[("shop.go", "return 0", "return 1", ALL)]);
}
