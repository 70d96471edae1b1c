//! JavaScript and TypeScript.

use super::table::Measured;

const SHOP: &str = r#"import type { Cart } from "./cart";
const TAX = 20;                             @ gross label refund

export function gross(net: number) {        @ gross refund
  if (net < 0) {                            @ gross refund
    log(net);                               @ refund
    return 0;                               @ refund
  }
  const sum = net + TAX;                    @ gross
  return sum;                               @ gross
}

export function label(cart: Cart) {         @ label
  return `${cart.size} items`;              @ label
}"#;

#[test]
fn edits_select_the_tests_that_run_or_load_them() {
    let files =
        [("shop.ts", SHOP), ("cart.ts", "export interface Cart { size: number }"), ("other.js", "go();  @ other")];
    Measured::new(&files).check(&[
        ("shop.ts", "return 0", "return 1", "refund"),
        ("shop.ts", "return 0;", "return 0; // free", ""),
        ("shop.ts", "log(net);", "log(net); log(0);", "refund"),
        ("shop.ts", "net + TAX", "net - TAX", "gross"),
        ("shop.ts", "log(net);", "var TAX;", "gross refund"),
        ("shop.ts", "  return sum", "  let log;\n  return sum", "gross refund"),
        ("shop.ts", "} items", "}  items", "label"),
        ("shop.ts", "TAX = 20", "TAX = 21", "gross label refund"),
        ("shop.ts", "function label", "function title", "gross label refund"),
        ("shop.ts", "return 0;", "return (;", "gross label refund"),
    ]);
}
