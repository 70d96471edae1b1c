//! `suitecut report`. The page's script is tested in a browser, by `npm test`.

use crate::affected::two_versions;
use crate::support::{Sandbox, assert_has};

#[test]
fn names_stay_text_in_the_page_and_in_the_summary() {
    let sandbox = Sandbox::new();
    sandbox.write("m/line.tsv", "a\t1 2\n</script><img src=x>\t1 2\n[b](x) | c\t\n");
    sandbox.ok("report m -o page.html --markdown summary.md");
    assert!(!sandbox.read("page.html").contains("<img"));
    assert_has(&sandbox.read("summary.md"), &["2 of 3 tests", "`</script><img src=x>`", "`[b](x) | c`"]);
}

#[test]
fn a_second_store_adds_the_change_and_is_never_overwritten() {
    let sandbox = two_versions("--repeat 2");
    sandbox.ok("report old.db new.db -o page.html");
    assert_has(&sandbox.read("page.html"), &["id=\"change\"", "Keep the old clustering"]);
    sandbox.refuses("report new.db -o old.db", &["old.db", "store"]);
}

#[test]
fn the_flags_that_an_error_advises_are_accepted() {
    let sandbox = Sandbox::new();
    sandbox.write("coverage/t.info", "SF:a.c\nDA:1,1\nend_of_record\n");
    sandbox.write("v1/a.c", "one();\n").write("v2/a.c", "two();\n");
    sandbox.refuses("report coverage --old coverage", &["--old-source", "--new-source"]);
    let said = sandbox.ok("report coverage --old coverage --old-source v1 --new-source v2 --markdown summary.md");
    assert_has(&said, &["The change affects 1 of 1 test."]);
    assert_has(&sandbox.read("summary.md"), &["Changed files (1): `a.c`"]);
    sandbox.refuses("report coverage --old-source v1", &["only one version", "--old"]);
}

#[test]
fn a_list_that_cannot_be_whole_is_not_offered() {
    let sandbox = Sandbox::new();
    sandbox.write("coverage/two\nlines.info", "SF:a.c\nDA:1,1\nend_of_record\n");
    sandbox.ok("report coverage -o page.html");
    assert_has(&sandbox.read("page.html"), &["cannot hold the list of kept tests"]);
}
