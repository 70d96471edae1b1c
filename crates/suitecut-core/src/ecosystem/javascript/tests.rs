//! JavaScript and TypeScript.

use crate::ecosystem::edit_table::{ALL, Measured};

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
        ("shop.ts", "  return sum", "  { var log; }\n  return sum", "gross refund"),
        ("shop.ts", "  return sum", "  if (net) { function log() {} }\n  return sum", "gross refund"),
        ("shop.ts", "  return sum", "  let log;\n  return sum", "gross refund"),
        ("shop.ts", "} items", "}  items", "label"),
        ("shop.ts", "TAX = 20", "TAX = 21", "gross"),
        ("shop.ts", "TAX = 20", "TAX = fetchTax()", "gross label refund"),
        ("shop.ts", "TAX = 20;", "TAX = 20;\nconst UNUSED = new Map();\nfunction spare() { go(); }", ""),
        ("shop.ts", "(net: number)", "<T>(net: T): number", ""),
        ("cart.ts", "size", "count", ""),
        ("shop.ts", "return 0;", "return (;", "gross label refund"),
    ]);
}

const SENDER: &str = "exports.send = function (body) {  @ sends other
  if (body) {                               @ sends
    var size = body.length;                 @ sends
  }
  return size;                              @ sends
};
exports.idle = function () {                @ sends other
  function inner() {
    go();                                   @ sends
  }
};";

#[test]
fn a_new_name_in_a_function_selects_its_callers_and_not_all_who_load_it() {
    Measured::new(&[("sender.js", SENDER)]).check(&[
        ("sender.js", "var size", "var length", "sends"),
        ("sender.js", "  return size", "  const body = 1;\n  return size", "sends"),
        ("sender.js", "  function inner", "  go();\n  function inner", "other sends"),
    ]);
}

const BOX: &str = "export enum Size { Small = 1 }   @ make height other
export class Box {                          @ make height other
  width = 2;                                @ height
  height(scale = 3) {                       @ height
    return scale;                           @ height
  }
}";
const USERS: &str = "import { Box as Crate } from './box';   @ make height other
import * as all from './box';               @ make height other
function make() {                           @ make height
  return new Crate();                       @ make height
}
function list() {                           @ other
  return Object.keys(all);                  @ other
}";

#[test]
fn a_declaration_selects_the_statements_that_use_it_under_any_name() {
    let users = USERS.replace("Object.keys(all)", "all.Size");
    Measured::new(&[("box.ts", BOX), ("users.ts", &users)]).check(&[
        ("box.ts", "= 1", "= 0", ALL),
        ("box.ts", "= 2", "= 0", "make height"),
        ("box.ts", "= 3", "= 0", "make height"),
        ("box.ts", "width", "static width", ALL),
        ("box.ts", "return scale", "return 0", "height"),
    ]);
    Measured::new(&[("box.js", "export const A = 1;  @ make height other"), ("users.js", USERS)]).check(&[(
        "box.js",
        "1;",
        "1;\nexport const B = 2;",
        "other",
    )]);
}

const COUNTER: &str = "let depth = 0;       @ enters reads other
export function enter() {                   @ enters
  depth++;                                  @ enters
  depth--;                                  @ enters
}
export function read() {                    @ reads
  return depth;                             @ reads
}";

#[test]
fn an_edit_that_can_leave_state_behind_selects_its_readers() {
    Measured::new(&[("counter.js", COUNTER)]).check(&[("counter.js", "  depth--;", "", "enters reads")]);
}

const METER: &str = "import { flags } from './flags';  @ starts waits halts shows other
export let level = 0;                       @ starts waits halts shows other
function reset() {                          @ halts
  level = 0;                                @ halts
}
export class Meter {
  delay = 2;
  start() {                                 @ starts
    this.raise(1);                          @ starts
  }
  raise(step) {                             @ starts
    level += step;                          @ starts
  }
  wait() {                                  @ waits
    sleep(2) || this.delay;                 @ waits
  }
  halt() {                                  @ halts
    reset();                                @ halts
  }
}";
const DISPLAY: &str = "import { level as shown } from './meter';  @ shows other
export function show() {                    @ shows
  return shown;                             @ shows
}";

#[test]
fn state_is_followed_from_the_edited_method_and_into_other_modules() {
    Measured::new(&[("meter.js", METER), ("display.js", DISPLAY)]).check(&[
        ("meter.js", "sleep(2)", "sleep(3)", "waits"),
        ("meter.js", "+= step", "-= step", "starts halts shows"),
        ("meter.js", "raise(1)", "raise(2)", "starts halts shows"),
        ("meter.js", "    reset();", "    sleep(1);", "starts halts shows"),
        ("meter.js", "sleep(2)", "flags.quiet = true", "starts waits halts shows other"),
        ("meter.js", "sleep(2)", "process.env.TZ = 'UTC'", "starts waits halts shows other"),
        ("meter.js", "sleep(2)", "flags.print()", "waits"),
        ("meter.js", "sleep(2)", "this[next](2)", "starts waits halts shows"),
        ("meter.js", "sleep(2)", "drive(this)", "starts waits halts shows"),
    ]);
}

#[test]
fn a_new_file_can_be_found_without_its_name() {
    Measured::new(&[("pages.ts", "import.meta.glob('./pages/*');  @ pages"), ("other.js", "go();  @ other")])
        .check(&[("pages/home.ts", "", "go();", "pages"), ("__mocks__/axios.js", "", "go();", "other pages")]);
}

#[test]
fn only_some_parts_of_the_files_of_packages_can_matter() {
    let manifest = r#"{"version": "1", "scripts": {}, "dependencies": {"a": "2"}, "exports": {"b": 0, "c": 0}}"#;
    let files = [
        ("about.js", "require('./package.json');  @ about"),
        ("other.js", "go();  @ other"),
        ("package.json", manifest),
        ("yarn.lock", "a@2"),
    ];
    Measured::new(&files).check(&[
        ("package.json", "1", "3", "about"),
        ("package.json", "{}", r#"{"lint": "x"}"#, "about"),
        ("package.json", "2", "3", "about"),
        ("package.json", r#""b": 0, "c": 0"#, r#""c": 0, "b": 0"#, "about other"),
        ("package.json", "{", r#"{"type": "module", "#, "about other"),
        ("package.json", "{}", "{", "about other"),
        ("yarn.lock", "2", "3", ""),
    ]);
}
