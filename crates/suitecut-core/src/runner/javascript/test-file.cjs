// What the adapters of Jest and Vitest share: naming and choosing the tests of a file, and telling suitecut of them.
// Each event is one line of JSON in the exchange folder; `session.rs` reads them.
"use strict";

// Taken now, since a test may mock them.
const { appendFileSync, existsSync, readFileSync } = require("node:fs");
const { stringify } = JSON;
const path = require("node:path");

const EXCHANGE = process.env.SUITECUT_EXCHANGE ?? "";
/** @type {{job: "list" | "measure" | "run", root: string, tests: string[], deadline: number | null}} */
const request = JSON.parse(readFileSync(path.join(EXCHANGE, "request.json"), "utf8"));
const wanted = new Set(request.tests);
const now = Date.now;

function emit(/** @type {object} */ event) {
  appendFileSync(path.join(EXCHANGE, "events.jsonl"), `${stringify(event)}\n`);
}

const recorder =
  request.job === "measure"
    ? new (require(path.join(EXCHANGE, "recorder.cjs")).Recorder)(
        request.root,
        (/** @type {string} */ file, /** @type {object} */ points) => emit({ source: { file, ...points } }),
      )
    : undefined;
let stretches = 0;

class TestFile {
  /** @param {string} file its absolute path */
  constructor(file) {
    this.file = file;
    /** @type {Map<object, string>} each of the framework's own tests that is to run, with its name */
    this.chosen = new Map();
    /** @type {Map<string, number>} */
    this.namesakes = new Map();
    /** @type {Set<object>} */
    this.running = new Set();
    this.beginStretch();
  }

  /**
   * Lists a test, and says whether it is to run.
   * @param {object} test @param {string[]} titles its own and those of the groups around it, outermost first
   */
  choose(test, titles) {
    const plain = `${path.relative(request.root, this.file)}::${titles.join(" > ")}`.replace(/\s*[\r\n]\s*/g, " ");
    const number = (this.namesakes.get(plain) ?? 0) + 1;
    this.namesakes.set(plain, number);
    const name = (number > 1 ? `${plain} (${number})` : plain).toWellFormed().trimEnd();
    if (request.job === "list") emit({ listed: { name, file: this.file } });
    if (wanted.has(name)) this.chosen.set(test, name);
    return wanted.has(name);
  }

  /** Says whether the test may still start. @param {object} test */
  start(test) {
    const name = this.chosen.get(test);
    if (name === undefined) return false;
    if (request.deadline !== null && now() / 1000 >= request.deadline) return !this.chosen.delete(test);
    this.endStretch();
    this.running.add(test);
    emit({ started: { name } });
    return true;
  }

  /** @param {object} test */
  stop(test) {
    if (!this.running.has(test)) return;
    this.endStretch();
    this.running.delete(test);
  }

  /**
   * A later result of a test replaces an earlier one, as after a retry.
   * @param {object} test @param {"passed" | "failed" | "skipped"} outcome @param {number} milliseconds
   * @param {unknown[]} errors
   */
  result(test, outcome, milliseconds, errors) {
    const name = this.chosen.get(test);
    if (name !== undefined) emit({ ended: { name, outcome, seconds: milliseconds / 1000, output: text(errors) } });
  }

  /** The file cannot be loaded, or fails outside its tests. @param {unknown[]} errors */
  broken(errors) {
    emit({ broken: { file: this.file, output: text(errors) } });
  }

  end() {
    this.endStretch();
    emit({ finished: { file: this.file } });
  }

  // A stretch is the time from one start or end of a test to the next. The preloaded hook sees its mark.
  beginStretch() {
    this.mark = `${process.pid}-${process.hrtime.bigint()}-${stretches++}`;
    if (recorder) existsSync(`/suitecut-mark/${this.mark}`);
  }

  endStretch() {
    if (!recorder) return;
    const tests = Array.from(this.running, (test) => this.chosen.get(test));
    emit({ stretch: { file: this.file, mark: this.mark, tests, ...recorder.take() } });
    this.beginStretch();
  }
}

function text(/** @type {any[]} */ errors) {
  const described = errors.flat().map((error) => (error?.stack ? error.stack : (error?.message ?? String(error))));
  return described.join("\n").toWellFormed();
}

module.exports = { TestFile };
