//! Python.

use super::table::Measured;

const SHOP: &str = "
TAX = 10                        @ *

def gross(net):                 @ *
    if net < 0:                 @ gross refund
        return 0                @ refund
    return net + TAX            @ gross

def label(name):                @ *
    return name.upper()         @ label";

#[test]
fn edits_select_the_tests_that_run_or_name_them() {
    Measured::new(&[("shop.py", SHOP)]).check(&[
        ("shop.py", "return 0", "return 1", "refund"),
        ("shop.py", "return 0", "return 0  # free", ""),
        ("shop.py", "    return net", "    net += 1\n    return net", "gross"),
        ("shop.py", "return 0", "yield 0", "gross refund"),
        ("shop.py", "return 0", "TAX = 0", "gross refund"),
        ("shop.py", "TAX = 10", "TAX = 11", "gross refund"),
    ]);
}
