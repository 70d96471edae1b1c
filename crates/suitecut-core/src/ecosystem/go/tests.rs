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
fn edits_select_the_tests_that_run_or_name_them() {
    Measured::new(&[("shop.go", SHOP)]).check(&[
        ("shop.go", "return 0", "return 1", "refund"),
        ("shop.go", "return 0", "return 0 // free", ""),
        ("shop.go", "\treturn net", "\tnet++\n\treturn net", "gross"),
        ("shop.go", "tax = 20", "tax = 21", "gross refund"),
        ("shop.go", "items int", "items int8", "size"),
        ("shop.go", "const tax", "func unused() {}\n\nconst tax", ""),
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

#[test]
fn code_in_a_nested_module_may_run_unseen() {
    let tax = ("tax/tax.go", "package tax\n\nfunc On(net int) int {\n\treturn net * rate\n}");
    let rate = ("tax/rate.go", "package tax\n\nconst rate = 20");
    Measured::new(&[("shop.go", SHOP), tax, rate, ("tax/go.mod", "module tax")]).check(&[(rate.0, "20", "25", ALL)]);
    Measured::new(&[("shop.go", SHOP), tax, rate]).check(&[(rate.0, "20", "25", "")]);
}
