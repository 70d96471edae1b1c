// How the adapters hear from suitecut and answer it. `adapter.rs` is the other side.
"use strict";

// Taken now, since a test may mock them.
const { appendFileSync, existsSync, readFileSync } = require("node:fs");
const { parse, stringify } = JSON;
const clock = process.hrtime.bigint;
const path = require("node:path");

const EXCHANGE = process.env.SUITECUT_EXCHANGE ?? "";

/**
 * `exchange.rs` says what each part means.
 * @returns {{job: "find" | "list" | "measure" | "run" | "serve", root: string, top: string, cache: string,
 *   version: string, tests: string[], files: string[] | null,
 *   whole_files: string[], is_ordered: boolean,
 *   asks: boolean, keeps_coverage: boolean, spared_files: string[], ranked_files: string[], deadline: number | null}}
 */
function readRequest() {
  return parse(readFileSync(path.join(EXCHANGE, "request.json"), "utf8"));
}

/** Each event is one line of JSON. */
function emit(/** @type {object | object[]} */ events) {
  const lines = [events].flat().map((event) => `${stringify(event)}\n`);
  appendFileSync(path.join(EXCHANGE, "events.jsonl"), lines.join(""));
}

/** A name that no other thread or process makes. */
function uniqueName() {
  return `${process.pid}-${require("node:worker_threads").threadId}-${clock()}`;
}

/** @param {string[]} names of the tests in a file @returns {number[]} the places of those that are to run */
function ask(names) {
  const reply = `reply-${uniqueName()}`;
  emit({ asks: { tests: names.map((name) => ({ name })), reply } });
  while (!existsSync(path.join(EXCHANGE, reply))) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 3);
  return parse(readFileSync(path.join(EXCHANGE, reply), "utf8"));
}

/** Gives a function that says whether a file of tests is to be loaded. */
function fileFilter() {
  const request = readRequest();
  const [only, spared] = [request.files && new Set(request.files), new Set(request.spared_files)];
  return (/** @type {string} */ file) => {
    if (request.job === "find") emit({ found: { file } });
    return request.job !== "find" && (only?.has(file) ?? true) && !spared.has(file);
  };
}

/** @template T @param {T[]} items @param {(item: T) => string} fileOf */
function inRank(items, fileOf) {
  const ranks = new Map(readRequest().ranked_files.map((file, rank) => [file, rank]));
  return items.toSorted((a, b) => (ranks.get(fileOf(a)) ?? -1) - (ranks.get(fileOf(b)) ?? -1));
}

/**
 * Runs the file of each further request, until no more will come.
 * @param {(file: string) => Promise<unknown>} run
 */
async function serve(run) {
  if (!process.getBuiltinModule) throw new Error("mutants need Node.js 20.16, 22.3 or later");
  const orders = await require("node:fs/promises").open(path.join(EXCHANGE, "orders"));
  emit({ ready: {} });
  while ((await orders.read()).bytesRead > 0) {
    await run(readRequest().files?.[0] ?? "");
    emit({ ready: {} });
  }
  await orders.close();
}

module.exports = { ask, emit, fileFilter, inRank, readRequest, serve, uniqueName };
