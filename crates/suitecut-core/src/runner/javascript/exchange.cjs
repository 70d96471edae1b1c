// How the adapters hear from suitecut and answer it. `exchange.rs` is the other side.
"use strict";

// Taken now, since a test may mock them.
const { appendFileSync, readFileSync, writeSync } = require("node:fs");
const { parse, stringify } = JSON;
const path = require("node:path");

const EXCHANGE = process.env.SUITECUT_EXCHANGE ?? "";

/** @returns {{job: "list" | "measure" | "run" | "serve", root: string, tests: string[], deadline: number | null}} */
function readRequest() {
  return parse(readFileSync(path.join(EXCHANGE, "request.json"), "utf8"));
}

/** Each event is one line of JSON. */
function emit(/** @type {object} */ event) {
  appendFileSync(path.join(EXCHANGE, "events.jsonl"), `${stringify(event)}\n`);
}

/**
 * Standard input is a socket, and each line on it names a file to run. An empty line says that we are ready for one.
 * @param {(file: string) => Promise<unknown>} run
 */
async function serve(run) {
  if (!process.getBuiltinModule) throw new Error("mutants need Node.js 20.16, 22.3 or later");
  const lines = require("node:readline").createInterface({ input: process.stdin });
  writeSync(0, "\n");
  for await (const line of lines) {
    await run(parse(line));
    writeSync(0, "\n");
  }
}

module.exports = { emit, readRequest, serve };
