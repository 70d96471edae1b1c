//! Tables as people save them from a spreadsheet.

use serde_json::{Value, json};

use super::{keys, lcov, tests};
use crate::support::{Sandbox, assert_has, names};

fn column(table: impl AsRef<[u8]>, key: &str) -> Value {
    let tests = tests(Sandbox::new().write("table.csv", table), "table.csv");
    keys(&tests).into_iter().map(|name| (name, tests[name][key].clone())).collect()
}

#[test]
fn every_form_of_a_traceability_matrix_reads_the_same() {
    let expected = json!({"login": ["R1", "R2"], "pay": ["R2", "R3"]});
    for table in [
        "test,requirement\nlogin,R1\nlogin,R2\npay,R2\npay,R3\n",
        "\u{feff}Traceability, release 4;;\r\n;;\r\nReq. ID;Owner;TEST CASE\r\nR1;;login\r\n;;\r\nR2;; login, pay \r\nR3;;pay",
        "sep=|\rTest|Covers\rlogin|R1; R2\rpay|\"R2\nR3\"\r",
        "test,requirements\nlogin,R1,R2\npay,\"R2, R3\"\n",
        "test\tbin\thits\nlogin\tR1\t4\n\tR2\t1\n\tR3\t0\npay\tR2\t9\n\tR3\t1\n",
        "login,R1\nlogin,R2\npay,R2\npay,R3\n",
        ",R1,R2,R3\nlogin,x,X,\npay,,✓,1\n",
        "Report\n\n,Test,Description,R1,R2,R3,Total\n,login,Signs in,yes,yes,no,2\n,pay,,0,TRUE,3,2\n,Total,,1,2,1,4\n",
        "Requirement \\ Test;login;pay\nR1;x;-\nR2;x;x\nR3;;x\n",
    ] {
        assert_eq!(column(table, "requirements"), expected, "{table}");
    }
    let utf16 = "\u{feff}Test\tRequirement\r\nlogin\tR1,R2\r\npay\tR2,R3\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    assert_eq!(column(utf16.collect::<Vec<_>>(), "requirements"), expected);
}

#[test]
fn every_form_of_a_table_of_times_reads_the_same() {
    for table in [
        "test,seconds\na,1.5\nb,1200\n",
        "Name;Duration\na;1,5\nb;1.200\nTotal;1.201,5\n",
        "Time (ms),Test\n\"1,500.0\",a\n\"1,200,000\",b\n",
        "test,runs,time\na,3,1.5 s\nb,4,0:20:00\n",
    ] {
        assert_eq!(column(table, "seconds"), json!({"a": 1.5, "b": 1200.0}), "{table}");
    }
}

#[test]
fn an_ambiguous_table_is_refused_with_its_line() {
    for (table, message) in [
        (&b",alpha,beta\ngamma,x,\ndelta,,x\n"[..], "table.csv:1: nothing shows whether the rows or the columns"),
        (b"alpha,beta\ngamma,delta\n", "table.csv:1: no header"),
        (b"test,R1,R2\r\n\r\na,x,\r\nb,maybe,x\r\n", "table.csv:4: `maybe` is not a mark"),
        (b"test,seconds\na,\"1,500\"\n", "table.csv:2: the comma in `1,500`"),
        (b"test,seconds\na,1,5\n", "table.csv:2: `5` stands in a column that has no heading"),
        (b"test,requirement\na,\"R1\nb,R2\n", "table.csv:2: a quote opens"),
        (b"test,requirement\ncaf\xe9,R1\n", "table.csv:2: this is not UTF-8"),
    ] {
        Sandbox::new().write("table.csv", table).refuses("show table.csv", &[message]);
    }
}

#[test]
fn requirements_are_a_criterion_beside_the_coverage_of_a_store() {
    let sandbox = Sandbox::new();
    for test in ["a", "b", "c", "untraced"] {
        sandbox.write(&format!("in/{test}.info"), lcov(&[1]));
    }
    sandbox.write("trace.csv", "test,requirement\na,R1\nB,R1\nc,R2\n").ok("import in");
    assert_eq!(names(&sandbox.json("redundant")["kept"]), ["a"]);
    let warnings = sandbox.run("import .suitecut/suite.db trace.csv").expect_code(0).stderr;
    assert_has(&warnings, &["no table of requirements lists: 1, such as `untraced`"]);
    assert_eq!(names(&sandbox.json("redundant")["kept"]), ["a", "c", "untraced"]);
}

#[test]
fn a_fence_is_no_test_and_names_that_differ_in_case_get_a_warning() {
    let sandbox = Sandbox::new();
    let run =
        sandbox.write("t.csv", "```csv\ntest,requirement\nlogin,R1\nLogin,R2\n```\n").run("minimize t.csv --json");
    assert_eq!(names(&run.json()["kept"]), ["Login", "login"]);
    assert_has(&run.stderr, &["differ only in letter case"]);
}

#[test]
fn every_column_of_requirements_counts_and_a_test_that_did_not_apply_replaces_none() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "test,requirement,Requirement 2,status\na,R1,R2,N/A\nb,R1,R2,pass\nc,R1,R3,pass\n");
    assert_eq!(names(&sandbox.json("redundant t.csv")["kept"]), ["a", "b", "c"]);
    sandbox.refuses("minimize t.csv --list-out ./t.csv", &["t.csv", "also an input"]);
    sandbox.write("t.csv", "test,requirement\n").refuses("show t.csv", &["no rows"]);
}
