// Loaded by each Node.js that the command starts. Mocha and `node --test` are joined from here, before the project's code.
"use strict";

const { realpathSync } = require("node:fs");

/** What the tests start in turn is left alone. */
function withdraw() {
  const others = process.env.NODE_OPTIONS?.replace(` --require ${JSON.stringify(__filename)}`, "");
  if (others) process.env.NODE_OPTIONS = others;
  else delete process.env.NODE_OPTIONS;
}

function mainScript() {
  try {
    return realpathSync(process.argv[1]);
  } catch {
    return "";
  }
}

if (require("node:worker_threads").isMainThread) {
  const script = mainScript();
  if (process.env.SUITECUT_TOOL === "mocha") {
    if (/\/mocha\/(bin\/_?mocha|lib\/cli\/cli)(\.c?js)?$/.test(script)) require("./mocha.cjs").join(script, withdraw);
  } else if (process.env.NODE_TEST_CONTEXT && script) {
    withdraw();
    require("./node-test.cjs").join(script);
  } else if (process.execArgv.includes("--test")) {
    require("./exchange.cjs").emit({ began: {} });
  }
}
