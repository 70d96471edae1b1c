// Loads a part of the Jest that is running.
"use strict";

const { createRequire } = require("node:module");
const { realpathSync } = require("node:fs");

/** The parts come with jest-config, which comes with Jest. Not every package manager puts them side by side. */
module.exports = function fromJest(/** @type {string} */ name) {
  let from = createRequire(realpathSync(process.argv[1]));
  for (const parent of ["jest", "jest-cli", "jest-config"]) {
    try {
      from = createRequire(from.resolve(parent));
    } catch {
      // The command may be that of a later link in this chain.
    }
  }
  const part = from(name);
  return part.default ?? part;
};
