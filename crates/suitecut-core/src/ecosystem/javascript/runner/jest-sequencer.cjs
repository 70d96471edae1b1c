// Jest's `testSequencer`: its own, with the files in the order that suitecut asks for.
"use strict";

const { inRank } = require("./exchange.cjs");
const fromJest = require("./jest-packages.cjs");

module.exports = class extends fromJest("@jest/test-sequencer") {
  /** @param {any[]} tests */
  async sort(tests) {
    return inRank(await super.sort(tests), (/** @type {any} */ test) => test.path);
  }
};
