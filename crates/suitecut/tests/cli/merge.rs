//! `suitecut collect --shard` and `suitecut merge`.

use serde_json::json;

use crate::collect::{COLLECT, STORE, build, profiles, project};
use crate::support::{Sandbox, assert_has};

const TESTS: [(&str, &str); 4] =
    [("a", "./prog a"), ("b", "./prog b library"), ("copy", "./prog a"), ("fails", "./prog fail")];

fn shard(sandbox: &Sandbox, part: &str, store: &str) {
    sandbox.ok(&format!("{COLLECT} --shard {part} -o {store}"));
}

#[test]
fn shards_merge_into_what_one_run_gives() {
    let sandbox = project("--coverage -finstrument-functions", &TESTS);
    sandbox.ok(&format!("{COLLECT} --calls -o whole.db"));
    // One shard stays empty, and one is run on a second build of the same code.
    for number in 1..=5 {
        sandbox.ok(&format!("{COLLECT} --calls --shard {number}/5"));
        if number == 1 {
            build(&sandbox, "--coverage -finstrument-functions");
        }
    }
    let shards = sandbox.shell("ls -r .suitecut/shard-*-of-5.db");
    assert_eq!(sandbox.json(&format!("merge {shards}"))["outcomes"], json!({"passed": 3, "failed": 1}));
    assert_eq!(profiles(&sandbox, STORE), profiles(&sandbox, "whole.db"));
    assert_eq!(sandbox.json("redundant")["stages"], sandbox.json("redundant whole.db")["stages"]);
}

#[test]
fn known_times_balance_the_shards() {
    let sandbox = project("--coverage", &TESTS);
    sandbox.write("known/line.tsv", "a\t1\nb\t1\ncopy\t1\nfails\t1\n");
    sandbox.write("known/seconds.tsv", "a\t1\nb\t1\ncopy\t9\nfails\t1\n").ok("import known");
    shard(&sandbox, "1/2", "1.db");
    assert_eq!(profiles(&sandbox, "1.db").as_object().unwrap().keys().collect::<Vec<_>>(), ["copy"]);
    sandbox.shell(&format!("rm {STORE}"));
    shard(&sandbox, "2/2", "2.db");
    sandbox.refuses("merge 1.db 2.db", &["split the tests differently", "--times"]);
}

#[test]
fn missing_shards_are_named_with_exit_code_3() {
    let sandbox = project("--coverage", &TESTS);
    shard(&sandbox, "2/3", "2.db");
    for inputs in ["2.db", "1.db 2.db 3.db"] {
        assert_has(&sandbox.run(&format!("merge {inputs}")).expect_code(3).stderr, &["shards 1/3, 3/3 are missing"]);
    }
    assert!(!sandbox.path(STORE).exists());
}

#[test]
fn shards_that_do_not_belong_together_are_refused() {
    let sandbox = project("--coverage", &TESTS);
    shard(&sandbox, "1/2", "1.db");
    let refuses = |part: &str, cause: &str| {
        shard(&sandbox, part, "2.db");
        sandbox.refuses("merge 1.db 2.db", &["1.db", "2.db", cause]);
    };
    refuses("1/2", "given twice");
    refuses("2/3", "different numbers of shards");
    refuses("2/2 --repeat 2", "different settings");
    build(&sandbox, "--coverage -O2");
    refuses("2/2", "different builds");
    sandbox.shell("sed -i.old 's/puts(\"a\")/puts(\"A\")/' prog.c");
    build(&sandbox, "--coverage");
    refuses("2/2", "different builds");
    sandbox.shell("printf 'new\\t./prog\\n' >> tests.tsv");
    refuses("2/2", "different test lists");
}

#[test]
fn whole_stores_merge_if_they_share_no_test() {
    let sandbox = project("--coverage", &TESTS);
    sandbox.ok(&format!("{COLLECT} -o one.db"));
    sandbox.write("more.tsv", "more\t./prog thread\n").ok("collect --tests more.tsv -o two.db");
    assert_eq!(sandbox.json("merge one.db two.db")["tests"], 5);
    sandbox.refuses(&format!("merge {STORE} two.db"), &["duplicate test name `more`"]);
}

#[test]
fn one_shard_of_several_is_incomplete_data_for_every_analysis() {
    let sandbox = project("--coverage", &TESTS);
    shard(&sandbox, "1/2", "1.db");
    sandbox.write("times.csv", "test,seconds\nother,1\n").ok("import 1.db -o copy.db");
    for command in [
        "redundant 1.db",
        "minimize 1.db times.csv",
        "order copy.db",
        "cluster 1.db",
        "affected 1.db 1.db",
        "report 1.db -o r.html",
        "export 1.db --to lp -o p.lp",
    ] {
        assert_has(&sandbox.run(command).expect_code(3).stderr, &["only shard 1 of 2", "suitecut merge"]);
    }
    assert_has(&sandbox.run("show 1.db").expect_code(0).stderr, &["only shard 1 of 2"]);
}
