// Gives the project's scripts their probes as a runner compiles them, and reads their counters.
"use strict";

// Taken now, since a test may mock them.
const { createHash, randomUUID } = require("node:crypto");
const { readFileSync, renameSync, writeFileSync } = require("node:fs");
const { parse, stringify } = JSON;
const Module = require("node:module");
const vm = require("node:vm");
const { GIVER, withProbes } = require("./probes.cjs");
const { addPoints, countsOf, mapOfVitest, noPoints, tokensOf } = require("./tokens.cjs");

/**
 * @typedef {import("./tokens.cjs").Points} Points
 * @typedef {import("./recorder.cjs").Recorder} Recorder
 * A script with probes. `points` and `entries` have the code of each counter, and the counter of its function.
 * @typedef {{key: string, code: string, all: Points, points: Points[], entries: number[]}} Made
 * @typedef {{file: string, made: Made, counts: Float64Array}} Script
 */

/** It ends each script that V8 need not count. */
const SIGN = "\n// suitecut";

const digest = (/** @type {string} */ text) => createHash("sha256").update(text).digest("hex").slice(0, 32);

/** @param {string} code @param {string} file @param {boolean} isBody @param {string} key @returns {Made | undefined} */
function make(code, file, isBody, key) {
  const tokens = tokensOf(code, file);
  const probed = tokens.length > 0 ? withProbes(code, isBody, key) : { code, ranges: [], entries: [] };
  if (!probed) return undefined;
  const ranges = probed.ranges.map(([startOffset, endOffset], count) => ({ startOffset, endOffset, count }));
  const counters = countsOf(tokens, ranges);
  const points = ranges.map(noPoints);
  tokens.forEach((token, index) => addPoints(points[counters[index]], [token]));
  return { key, code: probed.code + SIGN, all: addPoints(noPoints(), tokens), points, entries: probed.entries };
}

class ProbedScripts {
  /** @type {Map<string, Script>} by key */
  scripts = new Map();
  /** @type {string[]} those without lines, such as JSON, that were compiled since the last count */
  data = [];

  /** @param {Recorder} recorder @param {string} cache a folder that outlasts the run @param {string} version ours */
  constructor(recorder, cache, version) {
    this.recorder = recorder;
    this.cache = cache;
    this.version = version;
    this.followCompilers();
  }

  followCompilers() {
    /** @type {(owner: any, name: string, isBody: boolean, place: (parts: any[]) => any[]) => void} */
    const follow = (owner, name, isBody, place) => {
      owner[name] = new Proxy(owner[name], {
        apply: (target, self, [code, ...rest]) => {
          const [file, realm] = place(rest);
          return Reflect.apply(target, self, [this.probed(code, file, isBody, realm ?? globalThis), ...rest]);
        },
      });
    };
    follow(Module.prototype, "_compile", true, ([file, format]) => [/^module|typescript/.test(format) ? "" : file]);
    follow(vm, "compileFunction", true, ([, options]) => [options?.filename, options?.parsingContext]);
    follow(vm, "runInThisContext", false, ([options]) => [options?.filename]);
    follow(vm, "runInContext", false, ([realm, options]) => [options?.filename, realm]);

    const scripts = this;
    vm.Script = class Script extends vm.Script {
      #hasProbes;

      /** @param {string} code @param {any} [options] */
      constructor(code, options) {
        const probed = scripts.probed(code, options?.filename, false, globalThis);
        super(probed, options);
        this.#hasProbes = probed !== code;
      }

      /** @param {vm.Context} realm @param {any} [options] */
      runInContext(realm, options) {
        if (this.#hasProbes) scripts.serve(realm);
        return super.runInContext(realm, options);
      }
    };
  }

  /** Lets the scripts in a realm ask for their counters, and says whether they can. @param {object} realm */
  serve(realm) {
    const value = (/** @type {string} */ key) => this.scripts.get(key)?.counts;
    return Object.hasOwn(realm, GIVER) || Reflect.defineProperty(realm, GIVER, { value, configurable: true });
  }

  /** @param {any} code @param {any} name @param {boolean} isBody @param {object} realm */
  probed(code, name, isBody, realm) {
    const file = typeof code === "string" && typeof name === "string" && this.recorder.projectFile(name);
    if (!file || code.endsWith(SIGN) || !this.serve(realm)) return code;
    const key = digest([this.version, file, isBody, mapOfVitest(file), code].join("\n"));
    const script = this.scripts.get(key) ?? this.add(code, file, isBody, key);
    if (script?.counts.length === 0) this.data.push(file);
    return script?.made.code ?? code;
  }

  /** @param {string} code @param {string} file @param {boolean} isBody @param {string} key */
  add(code, file, isBody, key) {
    const made = this.cached(`${this.cache}/${digest(file)}`, key, () => make(code, file, isBody, key));
    if (!made) return undefined;
    const counts = new Float64Array(made.points.length);
    const after = (/** @type {number} */ counter, /** @type {unknown} */ value) => (counts[counter]++, value);
    this.scripts.set(key, { file, made, counts: Object.assign(counts, { after }) });
    this.recorder.meet(file, code, made.all);
    return this.scripts.get(key);
  }

  /** Many runners load each module anew for each file of tests. @param {string} entry @param {string} key @param {() => Made | undefined} create */
  cached(entry, key, create) {
    try {
      /** @type {Made} */
      const saved = parse(readFileSync(entry, "utf8"));
      if (saved.key === key) return saved;
    } catch {
      // There is none yet.
    }
    const made = create();
    try {
      const draft = `${entry}.${randomUUID()}`;
      if (made) writeFileSync(draft, stringify(made));
      if (made) renameSync(draft, entry);
    } catch {
      // Without a cache, measuring is only slower.
    }
    return made;
  }

  /** Adds what has run since the last call. @param {import("./recorder.cjs").Taken} taken */
  count(taken) {
    taken.loaded.push(...this.data.splice(0));
    for (const { file, made, counts } of this.scripts.values()) {
      /** @type {Map<number, number> | undefined} */
      let lines;
      for (let counter = 0; counter < counts.length; counter++) {
        const count = counts[counter];
        if (count === 0) continue;
        taken.resumed ||= counts[made.entries[counter]] === 0;
        lines ??= new Map();
        const own = made.points[counter];
        for (const line of own.lines) lines.set(line, Math.max(count, lines.get(line) ?? 0));
        for (const branch of own.branches) (taken.ran[file] ??= noPoints()).branches.push(branch);
      }
      if (!lines) continue;
      if (counts[0] > 0) taken.loaded.push(file);
      for (const [line, count] of lines) {
        (taken.ran[file] ??= noPoints()).lines.push(line);
        taken.ran[file].counts.push(count);
      }
      counts.fill(0);
    }
  }
}

module.exports = { ProbedScripts, SIGN };
