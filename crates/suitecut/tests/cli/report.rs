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
