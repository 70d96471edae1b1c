// Tells which lines of the project's sources have run since it was last asked.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { fileURLToPath } = require("node:url");
const { ProbedScripts } = require("./probed.cjs");
const { withoutProbes } = require("./probes.cjs");
const { SOURCE, addPoints, firstFrom, noPoints, tokensOf } = require("./tokens.cjs");
const { UnprobedScripts } = require("./unprobed.cjs");

const { readFileSync } = fs;

/**
 * @typedef {import("./tokens.cjs").Points} Points
 * @typedef {{ran: Record<string, Points>, loaded: string[], readAsText: string[], resumed: boolean}} Taken
 * @typedef {{file: string, code: string, tokens?: import("./tokens.cjs").Token[]}} Script
 */

class Recorder {
  /** @type {Script[]} */
  scripts = [];
  /** @type {Set<string>} */
  readAsText = new Set();
  /** @type {Set<string>} the texts of the functions that code has asked for */
  quoted = new Set();
  /** @type {Map<string, [Script, number][]>} where each such text stands */
  origins = new Map();
  workers = 0;
  hadWorker = false;

  /**
   * @param {{top: string, cache: string, version: string}} request
   * @param {(file: string, points: Points) => void} describe is given all the points of each source, once
   */
  constructor({ top, cache, version }, describe) {
    this.root = path.join(top, path.sep);
    this.describe = describe;
    this.noteReads();
    this.noteQuoting(Function);
    this.noteWorkers();
    this.counters = [new ProbedScripts(this, cache, version), new UnprobedScripts(this)];
  }

  /** Any other read of a source is a sign that it runs unseen. Jest reads sources here for each stack trace. */
  noteReads() {
    const read = this.readAsText;
    fs.readFileSync = new Proxy(readFileSync, {
      apply(target, self, parts) {
        if (typeof parts[0] === "string" && SOURCE.test(parts[0])) read.add(path.resolve(parts[0]));
        return Reflect.apply(target, self, parts);
      },
    });
  }

  /** The text of a function may be run anywhere, as in a page. @param {FunctionConstructor} realm */
  noteQuoting(realm) {
    const quoted = this.quoted;
    realm.prototype.toString = new Proxy(realm.prototype.toString, {
      apply(target, self, parts) {
        const text = withoutProbes(Reflect.apply(target, self === realm.prototype.toString ? target : self, parts));
        quoted.add(text);
        return text;
      },
    });
  }

  /** While another thread runs, a source that is read as text may also be run there. */
  noteWorkers() {
    process.on("worker", (worker) => {
      this.workers++;
      this.hadWorker = true;
      worker.once("exit", () => this.workers--);
    });
  }

  /** @param {string} url @returns {string | undefined} */
  projectFile(url) {
    const file = (url.startsWith("file:") ? fileURLToPath(url) : url).replace(/\?.*/, "");
    return file.startsWith(this.root) && !file.includes("/node_modules/") ? file : undefined;
  }

  /** Hears of each script once. @param {string} file @param {string} code @param {Points} points all of them */
  meet(file, code, points) {
    this.scripts.push({ file, code });
    this.origins.clear();
    this.describe(file, points);
  }

  /**
   * What has run since the last call.
   * @param {string} [unquoted] a file whose functions only the runner has looked at
   * @returns {Taken}
   */
  take(unquoted) {
    /** @type {Taken} */
    const taken = { ran: {}, loaded: [], readAsText: this.hadWorker ? [] : [...this.readAsText], resumed: false };
    this.hadWorker = this.workers > 0;
    this.readAsText.clear();
    for (const counter of this.counters) counter.count(taken);
    for (const text of this.quoted) {
      for (const [script, start] of this.originsOf(text).filter(([{ file }]) => file !== unquoted)) {
        const all = (script.tokens ??= tokensOf(script.code, script.file));
        const tokens = all.slice(firstFrom(all, start), firstFrom(all, start + text.length));
        if (tokens.length > 0) addPoints((taken.ran[script.file] ??= noPoints()), tokens);
      }
    }
    this.quoted.clear();
    return taken;
  }

  /** @param {string} text */
  originsOf(text) {
    if (!this.origins.has(text) && !text.includes("[native code]")) {
      /** @type {[Script, number][]} */
      const places = this.scripts.map((script) => [script, script.code.indexOf(text)]);
      this.origins.set(
        text,
        places.filter(([, start]) => start >= 0),
      );
    }
    return this.origins.get(text) ?? [];
  }
}

module.exports = { Recorder };
