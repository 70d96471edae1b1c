//! The probes in JavaScript. Their slow twin is V8, which counts the ES modules that Node.js loads itself.

use std::collections::BTreeSet;

use serde_json::json;

use crate::select::selected_by;
use crate::support::{Sandbox, names};

const INPUTS: [i32; 6] = [-1, 0, 1, 3, 4, 8];

#[test(needs("node"))]
fn probes_change_no_result_and_no_text_and_count_the_lines_that_v8_does() {
    let sandbox = Sandbox::with_fixture("runners/javascript-probes");
    let flow = sandbox.read("flow.js");
    sandbox.write("probed.cjs", format!("{flow}module.exports = {{ all, texts }};\n"));
    sandbox.write("plain.mjs", format!("{flow}export default {{ all, texts }};\n"));
    let tests = format!(
        "import {{ deepEqual }} from 'node:assert';\nimport {{ it }} from 'node:test';\n\
         import plain from '../plain.mjs';\nimport probed from '../probed.cjs';\n\
         for (const n of {INPUTS:?}) it(`of ${{n}}`, async () => deepEqual(await probed.all(n), await plain.all(n)));\n\
         it('texts', () => deepEqual(probed.texts(), plain.texts()));\n"
    );
    sandbox.write("test/flow.test.mjs", tests);
    sandbox.write("package.json", json!({"scripts": {"test": "node --test"}}).to_string()).ok("init");
    assert_eq!(sandbox.json("collect")["outcomes"], json!({"passed": 7}));
    assert_eq!(sandbox.shell("grep -l __sc .suitecut/javascript/* | wc -l").trim(), "1");

    let runners = |file: &str, line: usize| -> BTreeSet<String> {
        let why = sandbox.run(&format!("why {file}:{line} --json"));
        let tests = if why.code == Some(0) { why.json()["tests"].clone() } else { json!([]) };
        names(&tests).into_iter().map(|name| name.replace("test/flow.test.mjs::", "")).collect()
    };
    let (mut sizes, mut differences) = (BTreeSet::new(), Vec::new());
    // A generator's head runs before its body starts, so the probes count it wherever it is defined.
    for (line, text) in (1..).zip(flow.lines()).filter(|(_, text)| !text.starts_with("function*")) {
        let by_probes = runners("probed.cjs", line);
        // V8 counts some lines for calls that have returned before them. Those say which tests do run them.
        let stated = text.split_once("// only ").map(|(_, tests)| tests.split(", ").map(String::from).collect());
        let expected = stated.unwrap_or_else(|| runners("plain.mjs", line));
        if by_probes != expected {
            differences.push(format!("line {line}: {text}: {by_probes:?}, not {expected:?}"));
        }
        sizes.insert(by_probes.len());
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(sizes.len() > 5, "{sizes:?}");
}

#[test(needs("node"))]
fn a_call_that_fails_in_its_parameters_counts_for_them() {
    let sandbox = Sandbox::new();
    sandbox.write("shop.js", "exports.shop = {\n  price({ goods }) {\n    return goods;\n  },\n};\n");
    let tests = "const { it } = require('node:test');\nconst { shop } = require('../shop.js');\n\
                 it('refuses', () => require('node:assert').throws(() => shop.price()));\n";
    sandbox.write("test/shop.test.js", tests);
    sandbox.write("package.json", json!({"scripts": {"test": "node --test"}}).to_string()).ok("init");
    sandbox.ok("collect");
    assert_eq!(selected_by(&sandbox, "shop.js", "{ goods }", "{ goods } = {}"), "refuses");
    assert_eq!(selected_by(&sandbox, "shop.js", "return goods", "return 1"), "");
}
