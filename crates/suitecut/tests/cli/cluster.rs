//! `suitecut cluster`.

use serde_json::json;

use crate::support::{Sandbox, assert_has};

fn worked_example() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("m/line.tsv", "a\t1 2 5\nb\t1 2 4 5\nc\t6\nd\t2 3 6\ne\t2 3 4 6\nidle\t\n");
    sandbox.write("m/function.tsv", "a\tmain read\nb\tmain read\nc\tmain write\nd\tmain write\ne\tmain write\n");
    sandbox
}

#[test]
fn clusters_by_lines_and_labels_by_functions() {
    let sandbox = worked_example();
    let result = sandbox.json("cluster m");
    let clusters = result["clusters"].as_array().unwrap().iter();
    let clusters: Vec<_> = clusters.map(|it| json!([it["seed"], it["members"], it["label"]])).collect();
    assert_eq!(clusters, [json!(["b", ["a", "b"], "read"]), json!(["e", ["c", "d", "e"], "write"])]);
    assert_eq!(result["not_judged"], json!({"idle": "no coverage recorded"}));
    assert_has(&sandbox.ok("cluster m"), &["5 tests in 2 clusters, by lines (the estimate is 1.94)", "idle", "Next:"]);
}

#[test]
fn one_cluster_leaves_a_ragbag_which_the_sample_includes() {
    let sandbox = worked_example();
    assert_eq!(sandbox.json("cluster m --clusters 1 --sample 2 --list-out sample.txt")["ragbag"], json!(["c"]));
    assert_eq!(sandbox.read("sample.txt"), "b\nd\nc\n");
}

#[test]
fn a_test_with_only_common_points_is_not_judged() {
    let result = worked_example().json("cluster m --ignore-common 60%");
    assert_eq!(result["not_judged"]["c"], "runs only common points");
}

#[test]
fn refuses_what_cannot_be_clustered() {
    let sandbox = worked_example();
    sandbox.refuses("cluster m --by branch", &["lacks the criterion `branch`"]);
    sandbox.refuses("cluster m --epsilon NaN", &["from 0 to 1"]);
    sandbox.refuses("cluster m --clusters 0", &["--clusters"]);
    sandbox.refuses("cluster m --ignore-common 0.9", &["percentage"]);
    sandbox.refuses("cluster m --ignore-common 1", &["leaves no point"]);
}
