// Traces the tokens of a script to the lines of its source, and tells from counted ranges how often each ran.
"use strict";

const { existsSync, readFileSync } = require("node:fs");
const { SourceMap } = require("node:module");
const path = require("node:path");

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
 * @typedef {{startOffset: number, endOffset: number, count: number}} Range
 */

/**
 * None where the lines of a script cannot be traced to its file. It then counts as data.
 * @param {string} code @param {string} file @returns {Token[]}
 */
function tokensOf(code, file) {
  if (!SOURCE.test(file)) return [];
  const start = code.lastIndexOf("//# sourceMappingURL=data:");
  const encoded = start < 0 ? undefined : /base64,([\w+/=]*)/.exec(code.slice(start))?.[1];
  const payload = JSON.parse((encoded ? Buffer.from(encoded, "base64").toString() : mapOfVitest(file)) ?? "null");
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
  return maps.length === 1 ? maps[0] : undefined;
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

/** Gives each token the count of the innermost range around it. @param {Token[]} tokens @param {Range[]} ranges */
function countsOf(tokens, ranges) {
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

module.exports = { SOURCE, addPoints, countsOf, firstFrom, mapOfVitest, noPoints, tokensOf };
