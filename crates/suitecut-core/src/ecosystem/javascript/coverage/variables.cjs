// Tells the preloaded hook of each variable that is read from a copy of the environment, as Jest and workers have one.
"use strict";

// Taken now, since a test may mock it.
const { existsSync } = require("node:fs");

/**
 * A further copy asks for every variable in order, and has read none.
 * @param {NodeJS.ProcessEnv} variables @returns {NodeJS.ProcessEnv}
 */
function watched(variables) {
  /** @type {(string | symbol)[]} the names that a copy has yet to ask for, the next one last */
  let copying = [];
  const read = (/** @type {string | symbol} */ name) => {
    if (typeof name === "string" && !name.includes("\0")) existsSync(`/suitecut-variable/${name}`);
  };
  return new Proxy(variables, {
    ownKeys(target) {
      copying = Object.keys(target).reverse();
      return Reflect.ownKeys(target);
    },
    get(target, name) {
      if (copying.at(-1) === name) copying.pop();
      else read(name);
      return Reflect.get(target, name);
    },
    set: (target, name, value) => Reflect.set(target, name, value),
    has(target, name) {
      read(name);
      return Reflect.has(target, name);
    },
  });
}

module.exports = { watched };
