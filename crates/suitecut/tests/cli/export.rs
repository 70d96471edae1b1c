//! `suitecut export`.

use crate::support::{Sandbox, assert_has};

fn case(name: &str) -> Sandbox {
    Sandbox::with_fixture(&format!("formats/cases/{name}"))
}

#[test]
fn lcov_reads_back_with_the_same_counts() {
    let sandbox = case("gcda-gcc12");
    sandbox.ok("export input --to lcov -o suite.info.gz");
    assert_eq!(sandbox.json("show suite.info.gz"), sandbox.json("show input"));
}

#[test(needs("genhtml"))]
fn genhtml_accepts_the_lcov_and_counts_the_lines_that_never_ran() {
    let sandbox = Sandbox::new();
    sandbox.write("a.c", "int f(int x) {\n  if (x)\n    return 1;\n  return 0;\n}\n");
    let report =
        "SF:a.c\nFN:1,f\nFNDA:1,f\nBRDA:2,0,0,1\nBRDA:2,0,1,0\nDA:1,1\nDA:2,1\nDA:3,1\nDA:4,0\nend_of_record\n";
    sandbox.write("in/one [é].info", report).write("in/two.info", report);
    sandbox.ok("export in --to lcov -o suite.info");
    let printed = sandbox.shell("genhtml --show-details --branch-coverage suite.info -o html");
    assert_has(&printed, &["(3 of 4 lines)", "(1 of 1 function", "(1 of 2 branches)"]);
}

#[test]
fn a_matrix_has_no_lines_for_lcov() {
    let sandbox = Sandbox::new();
    sandbox.write("in/line.tsv", "a\t1\n").refuses("export in --to lcov -o out.info", &["LCOV needs the lines"]);
    assert!(!sandbox.path("out.info").exists());
}

#[test]
fn a_matrix_goes_back_out_as_it_came_in() {
    let sandbox = Sandbox::new();
    let files = [
        ("line.tsv", "a\t2 10 x.c:1\nb\t\n"),
        ("calls.tsv", "a\tmain f f\n"),
        ("faults.tsv", "a\t7\nb\t\n"),
        ("seconds.tsv", "a\t0.25\n"),
        ("outcome.tsv", "a\tfailed\nb\tunknown\nc\tskipped\n"),
    ];
    for (name, text) in files {
        sandbox.write(&format!("in/{name}"), text);
    }
    sandbox.ok("export in --to matrix -o out");
    for (name, text) in files {
        assert_eq!(sandbox.read(&format!("out/{name}")), text);
    }
    sandbox.refuses("export out --to matrix -o in", &["not an empty folder"]);
}

#[test]
fn a_test_in_doubt_is_not_judged_from_the_matrix_either() {
    let sandbox = Sandbox::new();
    for (test, count) in [("a", 0), ("b", 0), ("c", -1)] {
        sandbox.write(&format!("in/{test}.info"), format!("SF:a.c\nDA:1,1\nDA:2,{count}\nend_of_record\n"));
    }
    sandbox.ok("export in --to matrix -o out");
    assert_eq!(sandbox.json("redundant out")["kept"], serde_json::json!(["a", "c"]));
    assert_eq!(sandbox.read("out/ids.legend"), "line\t1\ta.c\t1\t\nline\t2\ta.c\t2\t\n");
}

#[test]
fn csv_cells_that_look_like_formulas_stay_text() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "all.info",
        "TN:=1+1\nSF:@a,b.c\nFN:3,-f\nFNDA:2,-f\nend_of_record\nTN:idle\nSF:c.c\nDA:1,0\nend_of_record\n",
    );
    sandbox.ok("export all.info --to csv -o out.csv");
    let expected = "test,outcome,seconds,criterion,file,line,name,count\n\
                    '=1+1,unknown,,function,\"'@a,b.c\",3,'-f,2\n\
                    idle,unknown,,,,,,\n";
    assert_eq!(sandbox.read("out.csv"), expected);
}

#[test]
fn a_store_is_never_overwritten() {
    let sandbox = case("lcov-25");
    sandbox.ok("import input -o suite.db");
    sandbox.refuses("export input --to csv -o suite.db", &["this is a store"]);
}
