// How the adapters hear from suitecut and answer it. `adapter.rs` is the other side.
"use strict";

// Taken now, since a test may mock them.
const { appendFileSync, readFileSync } = require("node:fs");
const { parse, stringify } = JSON;
const path = require("node:path");

const EXCHANGE = process.env.SUITECUT_EXCHANGE ?? "";

/** @returns {{job: "list" | "measure" | "run" | "serve", root: string, top: string, tests: string[], files: string[], deadline: number | null}} */
function readRequest() {
  return parse(readFileSync(path.join(EXCHANGE, "request.json"), "utf8"));
}

/** Each event is one line of JSON. */
function emit(/** @type {object} */ event) {
  appendFileSync(path.join(EXCHANGE, "events.jsonl"), `${stringify(event)}\n`);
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
    await run(readRequest().files[0]);
    emit({ ready: {} });
  }
  await orders.close();
}

module.exports = { emit, readRequest, serve };
