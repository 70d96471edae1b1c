// Jest's `runner` for a measurement: its own, which here runs one file and one test at a time.
"use strict";

const fromJest = require("./jest-packages.cjs");

module.exports = class extends fromJest("jest-runner") {
  // The hook can tell the files apart only while they run in turn, and V8's counters the tests.
  isSerial = true;

  /** @param {any} config @param {any[]} rest */
  constructor(config, ...rest) {
    super({ ...config, maxConcurrency: 1 }, ...rest);
  }

  /** @param {any[]} tests @param {any} watcher @param {any} options */
  runTests(tests, watcher, options) {
    return super.runTests(tests, watcher, { ...options, serial: true });
  }
};
