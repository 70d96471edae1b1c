// Jest's `runner`: its own, which here runs a file each time that one is asked for.
"use strict";

const { serve } = require("./exchange.cjs");
const fromJest = require("./jest-packages.cjs");

/** ts-jest would refuse the switches, and many a mutant. Before version 29 its options were among the globals. */
function withoutTypeChecks(/** @type {any} */ config) {
  const isTsJest = (/** @type {any[]} */ [, path]) => /\bts-jest\b/.test(path);
  if (!config.transform.some(isTsJest)) return config;
  const unchecked = (/** @type {any} */ options) => ({ ...options, diagnostics: false });
  return {
    ...config,
    globals: { ...config.globals, "ts-jest": unchecked(config.globals["ts-jest"]) },
    transform: config.transform.map((/** @type {any[]} */ entry) =>
      isTsJest(entry) ? [entry[0], entry[1], unchecked(entry[2])] : entry,
    ),
  };
}

module.exports = class extends fromJest("jest-runner") {
  isSerial = true;

  /** @param {any[]} tests one for each file in each project @param {any} watcher @param {any} options */
  async runTests(tests, watcher, options) {
    const contexts = new Map();
    for (const context of new Set(tests.map((test) => test.context))) {
      contexts.set(context, { ...context, config: withoutTypeChecks(context.config) });
    }
    await serve((file) => {
      const asked = tests.filter((test) => test.path === file);
      return super.runTests(
        asked.map((test) => ({ ...test, context: contexts.get(test.context) })),
        watcher,
        { ...options, serial: true },
      );
    });
  }
};
