// Jest's `filter`: leaves out the files of tests that need not be loaded.
"use strict";

const { emit, fileFilter } = require("./exchange.cjs");
const fromJest = require("./jest-packages.cjs");

module.exports = function filter(/** @type {string[]} */ files) {
  emit({ began: {} });
  const kept = files.filter(fileFilter());
  const takesPaths = parseInt(fromJest("jest-circus/package.json").version) >= 30;
  return { filtered: takesPaths ? kept : kept.map((test) => ({ test })) };
};
