//! `why`.

use serde_json::json;

use crate::select::{edit, measured_c};
use crate::support::{Sandbox, assert_has, names};

#[test]
fn a_line_lists_its_tests_in_the_numbers_of_the_working_tree() {
    let sandbox = measured_c();
    assert_eq!(names(&sandbox.json("why calc.c:9")["tests"]), ["high", "mid"]);
    assert_has(&sandbox.ok("why calc.c:29"), &["No test runs calc.c:29"]);
    assert_has(&sandbox.ok("why calc.c:5"), &["no measured code"]);
    edit(&sandbox, "calc.c", "/* Keeps", "\n/* Keeps");
    assert_has(&sandbox.ok("why ./calc.c:9"), &["run by 1 test", "It was line 8", "low"]);
    edit(&sandbox, "calc.c", "return 0;", "return 1;");
    sandbox.refuses("why calc.c:9", &["calc.c:9", "was edited"]);
    sandbox.refuses("why calc.c:900", &["no such line"]);
    sandbox.refuses("why clac.c:9", &["Did you mean `calc.c`?"]);
}

#[test]
fn a_test_is_explained_as_selected_kept_or_dropped() {
    let sandbox = measured_c();
    edit(&sandbox, "calc.c", "return 0;", "return 1;");
    assert_has(&sandbox.ok("why low"), &["low is kept, and selected", "calc.c:8 changed", "Always kept"]);
    // Of two equal tests the faster one is kept, and either may be.
    let both = sandbox.ok("why read_a") + &sandbox.ok("why read_b");
    assert_has(&both, &["redundant, and not selected", "exactly what read_"]);
    sandbox.refuses("why hihg", &["Did you mean `high`?"]);
}

#[test]
fn a_store_without_sources_still_explains_what_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("matrix/line.tsv", "a\t1 2\nb\t1\n").ok("import matrix");
    let fate = sandbox.json("why b");
    assert_eq!((&fate["selected"], &fate["subsumed_by"], &fate["only_runs"]), (&json!(null), &json!("a"), &json!([])));
    assert_eq!(names(&sandbox.json("why a")["only_runs"]), ["2"]);
}
