// Jest's `testRunner`: its own, jest-circus, with a listener for each test.
"use strict";

const { emit, readRequest } = require("./exchange.cjs");
const fromJest = require("./jest-packages.cjs");
const { TestFile, watchSandbox } = require("./test-file.cjs");

emit({ began: {} });

const [MAJOR, MINOR] = fromJest("jest-circus/package.json").version.split(".").map(Number);

/** Before version 30.2, Jest may start a concurrent test ahead of its turn. Version 27 has no flag for one. */
function startsEarly(/** @type {any} */ test) {
  const isConcurrent = test.concurrent || String(test.fn) === "() => promise";
  return isConcurrent && test.mode !== "skip" && (MAJOR < 30 || (MAJOR === 30 && MINOR < 2));
}

/** @returns {object[]} */
function testsIn(/** @type {any} */ child) {
  return child.type === "describeBlock" ? child.children.flatMap(testsIn) : [child];
}

/** @returns {[any, string[]][]} each test of a group, with its titles */
function titled(/** @type {any} */ group, /** @type {string[]} */ titles) {
  return group.children.flatMap((/** @type {any} */ child) => {
    const path = [...titles, String(child.name)];
    return child.type === "describeBlock" ? titled(child, path) : [[child, path]];
  });
}

function order(/** @type {TestFile} */ file, /** @type {any} */ group) {
  for (const child of group.children) if (child.type === "describeBlock") order(file, child);
  file.order(group.children, testsIn);
}

/** Skips the tests that are not to run. */
function choose(/** @type {TestFile} */ file, /** @type {any} */ root) {
  const tests = titled(root, []);
  if (tests.length === 0) file.broken(["Your test suite must contain at least one test."]);
  for (const test of file.choose(tests)) test.mode = "skip";
  for (const [test] of tests) if (startsEarly(test)) file.early.add(test);
  order(file, root);
}

/** @param {TestFile} file @param {any} event @param {any} state */
function listen(file, { name, test, hook }, state) {
  if (name === "run_start") {
    choose(file, state.rootDescribeBlock);
  } else if (name === "test_start" && !file.start(test)) {
    test.mode = "skip";
  } else if (name === "hook_start" && hook.type.endsWith("All")) {
    file.beginHooks(testsIn(hook.parent));
  } else if (name === "test_done") {
    file.stop(test);
    file.result(test, test.errors.length > 0 ? "failed" : "passed", test.duration ?? 0, test.errors);
  } else if (name === "test_skip" || name === "test_todo") {
    file.stop(test);
    file.result(test, "skipped", 0, []);
  } else if (name === "run_finish") {
    file.finishTests();
  }
}

/** @param {any[]} parts the global config, the project's, the environment, the runtime, the path, and more */
module.exports = async function runTestFile(...parts) {
  const [{ coverageThreshold, collectCoverage }, , environment] = parts;
  if (!collectCoverage && Object.keys(coverageThreshold ?? {}).length > 0 && readRequest().asks) emit({ lifted: {} });
  const file = new TestFile(parts[4]);
  // A test must not see our arguments. In one of Jest's workers it sees none either.
  environment.global.process.argv = process.argv.slice(0, 2);
  watchSandbox(environment.global);
  const own = environment.handleTestEvent?.bind(environment);
  /** @type {any[]} */
  const done = [];
  environment.handleTestEvent = async (/** @type {any} */ event, /** @type {any} */ state) => {
    await own?.(event, state);
    if (event.name === "test_done") done.push(event.test);
    listen(file, event, state);
  };
  try {
    const result = await fromJest("jest-circus/runner")(...parts);
    // A snapshot that differs, or a wrong number of assertions, is added to a test after its last event.
    for (const test of done) {
      if (test.errors.length > 0) file.result(test, "failed", test.duration ?? 0, test.errors);
    }
    if (result.testExecError) file.broken([result.testExecError]);
    return result;
  } catch (error) {
    file.broken([error]);
    throw error;
  } finally {
    file.end(Object.keys(require.cache));
  }
};
