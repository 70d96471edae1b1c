// Asks V8 which code has run since it was last asked, and maps that to lines of the project's sources.
"use strict";

const inspector = require("node:inspector");
const { SourceMap } = require("node:module");
const fs = require("node:fs");
const path = require("node:path");
const { fileURLToPath } = require("node:url");

const { existsSync, readFileSync } = fs;
const SOURCE = /\.[cm]?[jt]sx?$/;
// Names, literals and what opens a value. Closing brackets would count a line that control only passes over.
const TOKEN = /[\p{L}\p{N}_$#]+|["'`[!]/gu;
// After these, control may or may not go on to the next token.
const FORK = /(?:[?:){]|&&|\|\||=>|\belse)\s*$/;
const LINE_END = /\r\n|[\n\r\u2028\u2029]/g;

/**
 * A token of the code that V8 runs, with the line that it stems from.
 * `branch` is its column there, if it can be passed over while the line runs.
 * @typedef {{offset: number, line: number, branch?: number}} Token
 * @typedef {{lines: number[], counts: number[], branches: [number, number][]}} Points
 * @typedef {{ran: Record<string, Points>, loaded: string[], readAsText: string[], resumed: boolean}} Taken
 */

class Recorder {
  /**
   * @param {string} root the repository's top
   * @param {(file: string, points: Points) => void} describe is given all the points of each source, once
   */
  constructor(root, describe) {
    this.root = path.join(root, path.sep);
    this.describe = describe;
    /** @type {Map<string, Token[]>} by script id */
    this.tokens = new Map();
    /** @type {Map<string, Token[]>} by the text of a script, since each test file loads its modules anew */
    this.known = new Map();
    /** @type {Set<string>} */
    this.readAsText = new Set();
    /** @type {Set<string>} the texts of the functions that code has asked for */
    this.quoted = new Set();
    /** @type {Map<string, {file: string, tokens: Token[]}[]>} where each such text stands */
    this.origins = new Map();
    this.noteReads();
    this.noteQuoting(Function);
    this.workers = 0;
    this.hadWorker = false;
    this.noteWorkers();
    this.session = new inspector.Session();
    this.session.connect();
    this.ask("Debugger.enable");
    this.ask("Debugger.setSkipAllPauses", { skip: true });
    this.ask("Profiler.enable");
    this.ask("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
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
        const text = Reflect.apply(target, self === realm.prototype.toString ? target : self, parts);
        quoted.add(text);
        return text;
      },
    });
  }

  /** @param {string} text */
  originsOf(text) {
    let origins = this.origins.get(text);
    if (!origins) {
      origins = [];
      for (const [key, tokens] of text.includes("[native code]") ? [] : this.known) {
        const [file] = key.split("\n", 1);
        const start = key.indexOf(text, file.length) - file.length - 1;
        if (start < 0) continue;
        origins.push({ file, tokens: tokens.slice(firstFrom(tokens, start), firstFrom(tokens, start + text.length)) });
      }
      this.origins.set(text, origins);
    }
    return origins;
  }

  /** While another thread runs, a source that is read as text may also be run there. */
  noteWorkers() {
    process.on("worker", (worker) => {
      this.workers++;
      this.hadWorker = true;
      worker.once("exit", () => this.workers--);
    });
  }

  /**
   * A session with the same thread answers at once.
   * @param {string} method
   * @param {object} [parameters]
   * @returns {any}
   */
  ask(method, parameters = {}) {
    let answer;
    let failure;
    this.session.post(method, parameters, (error, result) => {
      failure = error;
      answer = result;
    });
    if (failure) throw failure;
    return answer;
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
    const add = (/** @type {string} */ file, /** @type {Token[]} */ tokens, /** @type {Float64Array=} */ counts) => {
      const points = addPoints(taken.ran[file] ?? noPoints(), tokens, counts);
      if (points.lines.length > 0) taken.ran[file] = points;
    };
    /** @type {inspector.Profiler.ScriptCoverage[]} */
    const scripts = this.ask("Profiler.takePreciseCoverage").result;
    for (const script of scripts) {
      const file = this.projectFile(script.url);
      if (!file) continue;
      const isNew = !this.tokens.has(script.scriptId);
      if (isNew) {
        this.tokens.set(script.scriptId, SOURCE.test(file) ? this.read(script.scriptId, file) : []);
      }
      // V8 takes a script that it has compiled for one file of tests for the next as well.
      if (isNew || script.functions.some(isTopLevelThatRan)) taken.loaded.push(file);
      taken.resumed ||= script.functions.some(isResumed);
      const tokens = this.tokens.get(script.scriptId) ?? [];
      add(file, tokens, countsOf(tokens, script.functions));
    }
    for (const text of this.quoted) {
      for (const { file, tokens } of this.originsOf(text)) if (file !== unquoted) add(file, tokens, undefined);
    }
    this.quoted.clear();
    return taken;
  }

  /** @param {string} url @returns {string | undefined} */
  projectFile(url) {
    const file = (url.startsWith("file:") ? fileURLToPath(url) : url).replace(/\?.*/, "");
    return file.startsWith(this.root) && !file.includes("/node_modules/") ? file : undefined;
  }

  /** @param {string} scriptId @param {string} file @returns {Token[]} */
  read(scriptId, file) {
    /** @type {string} */
    const code = this.ask("Debugger.getScriptSource", { scriptId }).scriptSource;
    const key = `${file}\n${code}`;
    let tokens = this.known.get(key);
    if (!tokens) {
      tokens = tokensOf(code, file);
      this.known.set(key, tokens);
      this.origins.clear();
      this.describe(file, addPoints(noPoints(), tokens));
    }
    return tokens;
  }
}

function isTopLevelThatRan(/** @type {inspector.Profiler.FunctionCoverage} */ { functionName, ranges: [whole] }) {
  return functionName === "" && whole.startOffset === 0 && whole.count > 0;
}

/** Whether a part of a function ran without a call, as after an `await`. */
function isResumed(/** @type {inspector.Profiler.FunctionCoverage} */ { ranges: [whole, ...parts] }) {
  return whole.count === 0 && parts.some((part) => part.count > 0);
}

/**
 * None where the lines of a script cannot be traced to its file. It then counts as data.
 * @param {string} code @param {string} file @returns {Token[]}
 */
function tokensOf(code, file) {
  const start = code.lastIndexOf("//# sourceMappingURL=data:");
  const encoded = start < 0 ? undefined : /base64,([\w+/=]*)/.exec(code.slice(start))?.[1];
  const payload = encoded ? JSON.parse(Buffer.from(encoded, "base64").toString()) : mapOfVitest(file);
  const isOwnMap = payload?.sources?.length === 1 && path.basename(payload.sources[0] ?? "") === path.basename(file);
  if (!isOwnMap && !keepsItsLines(code, file)) return [];
  const map = isOwnMap ? new SourceMap(payload) : undefined;

  /** @type {Token[]} */
  const tokens = [];
  const seenLines = new Set();
  const body = start < 0 ? code : code.slice(0, start);
  const starts = [0, ...Array.from(body.matchAll(LINE_END), (end) => end.index + end[0].length)];
  starts.forEach((lineStart, row) => {
    const text = body.slice(lineStart, starts[row + 1]);
    if (/^\s*(?:\/\/|\/\*[^/]*$|\*\s|\*\/\s*$)/.test(text)) return;
    for (const { index: column } of text.matchAll(TOKEN)) {
      const original = map ? originOf(map, row, column) : { row, column };
      if (!original) continue;
      const line = original.row + 1;
      const isBranch = seenLines.has(line) && FORK.test(text.slice(Math.max(0, column - 8), column));
      tokens.push({ offset: lineStart + column, line, branch: isBranch ? original.column : undefined });
      seenLines.add(line);
    }
  });
  return tokens;
}

/** From version 5 on, Vitest keeps the source map of a module beside its code. @param {string} file */
function mapOfVitest(file) {
  const modules = /** @type {any} */ (globalThis).__vitest_worker__?.evaluatedModules?.getModulesByFile?.(file) ?? [];
  const maps = [...new Set(Array.from(modules, (/** @type {any} */ module) => module.meta?.sourceMap).filter(Boolean))];
  return maps.length === 1 ? JSON.parse(maps[0]) : undefined;
}

/** Whether a script is its file's own text, at most with a wrapper that adds no line before it. */
function keepsItsLines(/** @type {string} */ code, /** @type {string} */ file) {
  if (!existsSync(file)) return false;
  const own = readFileSync(file, "utf8").replace(/^\uFEFF/, "");
  const start = code.indexOf(own);
  // Node.js puts spaces in the place of types.
  const isBlanked = /\.[cm]?ts$/.test(file) && own.split("").every((it, at) => it === code[at] || code[at] === " ");
  if (isBlanked) return true;
  return start >= 0 && !code.slice(0, start).includes("\n");
}

/** Nothing for code that a compiler added. */
function originOf(/** @type {SourceMap} */ map, /** @type {number} */ row, /** @type {number} */ column) {
  const entry = map.findEntry(row, column);
  if (!("originalLine" in entry) || entry.generatedLine !== row || entry.originalLine === undefined) return undefined;
  return { row: entry.originalLine, column: entry.originalColumn };
}

/**
 * The innermost range around a token says how often it ran. V8 lists a range before those inside it, and leaves out
 * only functions that did not run and lie in one that did not either.
 * @param {Token[]} tokens @param {inspector.Profiler.FunctionCoverage[]} functions
 */
function countsOf(tokens, functions) {
  const ranges = functions.flatMap((covered) => covered.ranges);
  ranges.sort((a, b) => a.startOffset - b.startOffset || b.endOffset - a.endOffset);
  const counts = new Float64Array(tokens.length);
  for (const { startOffset, endOffset, count } of ranges) {
    counts.fill(count, firstFrom(tokens, startOffset), firstFrom(tokens, endOffset));
  }
  return counts;
}

function firstFrom(/** @type {Token[]} */ tokens, /** @type {number} */ offset) {
  let low = 0;
  let high = tokens.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (tokens[middle].offset < offset) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @returns {Points} */
function noPoints() {
  return { lines: [], counts: [], branches: [] };
}

/**
 * A line has the highest count of a run of its tokens, and may be listed again.
 * @param {Points} points @param {Token[]} tokens @param {Float64Array} [counts] without them, each token has run once
 */
function addPoints(points, tokens, counts) {
  for (let index = 0; index < tokens.length; index++) {
    const count = counts ? counts[index] : 1;
    if (count === 0) continue;
    const { line, branch } = tokens[index];
    const last = points.lines.length - 1;
    if (points.lines[last] === line) {
      points.counts[last] = Math.max(points.counts[last], count);
    } else {
      points.lines.push(line);
      points.counts.push(count);
    }
    if (branch !== undefined) points.branches.push([line, branch]);
  }
  return points;
}

module.exports = { Recorder };
