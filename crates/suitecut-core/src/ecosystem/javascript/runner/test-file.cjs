// What the adapters of all runners share: naming and choosing the tests of a file, and telling suitecut of them.
"use strict";

// Taken now, since a test may mock them.
const { existsSync } = require("node:fs");
const { now, parse: parseDate } = Date;
const path = require("node:path");
const { ask, emit, readRequest, uniqueName } = require("./exchange.cjs");

// As `toISOString`, `toString` and `getTime` give it.
const TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z|\w{3} \w{3} \d\d \d{4} [\d:]{8} GMT[+-]\d{4}|\b\d{13}\b/g;
const RECENT = 10 * 60 * 1000;

let request = readRequest();
const ranks = () => new Map(request.tests.map((name, rank) => [name, rank]));
let wanted = ranks();

const recorder =
  request.job === "measure"
    ? new (require(path.join(__dirname, "recorder.cjs")).Recorder)(
        request,
        (/** @type {string} */ file, /** @type {object} */ points) => emit({ source: { file, ...points } }),
      )
    : undefined;
let stretches = 0;

/** Begins a section of the preloaded hook's journal. */
function mark() {
  const label = `${process.pid}-${process.hrtime.bigint()}-${stretches++}`;
  if (recorder) existsSync(`/suitecut-mark/${label}`);
  return label;
}

// The tool's own start ends here.
mark();

/** @param {typeof globalThis} realm that of a sandbox in which tests run */
function watchSandbox(realm) {
  watchVariables(realm.process);
  recorder?.noteQuoting(realm.Function);
}

/** @param {NodeJS.Process} holder a process object whose variables are a copy */
function watchVariables(holder) {
  if (recorder) holder.env = require(path.join(__dirname, "variables.cjs")).watched(holder.env);
}

if (!require("node:worker_threads").isMainThread) watchVariables(process);

/** A title that holds the present time would name another test on each run. */
function withoutClock(/** @type {string} */ title) {
  return title.replace(TIME, (time) => (Math.abs((Number(time) || parseDate(time)) - now()) < RECENT ? "(now)" : time));
}

class TestFile {
  /** @param {string} file its absolute path @param {string} [openMark] that of a stretch which is to go on for now */
  constructor(file, openMark) {
    if (request.job === "serve") {
      request = readRequest();
      wanted = ranks();
    }
    this.file = file;
    this.relative = path.relative(request.root, file);
    this.run = uniqueName();
    /** @type {Map<object, string>} each of the framework's own tests that is to run, with its name */
    this.chosen = new Map();
    /** @type {Map<string, number>} */
    this.namesakes = new Map();
    /** @type {Set<object>} */
    this.running = new Set();
    /** @type {Set<object>} the tests that may be running although they have not been started */
    this.early = new Set();
    /** @type {Set<object>} the tests that have run in the present stretch */
    this.inStretch = new Set();
    /** @type {object[] | undefined} the tests for which the hooks of the present stretch run */
    this.group = undefined;
    /** @type {string[] | undefined} */
    this.kept = undefined;
    this.mark = openMark ?? mark();
  }

  /**
   * Names the file's tests, and gives those that are not to run.
   * @param {[object, string[]][]} tests each with its title and those of the groups around it, outermost first
   * @param {boolean} [hasRun] for tests that nothing could be left out of
   * @returns {any[]}
   */
  choose(tests, hasRun = false) {
    const names = tests.map(([, titles]) => this.name(titles));
    const isWhole = request.whole_files.includes(this.file);
    if (request.job === "list" || request.job === "measure")
      emit(names.map((name) => ({ listed: { name, file: this.file } })));
    const places = request.asks && !hasRun ? new Set(ask(names)) : undefined;
    names.forEach((name, place) => {
      const isChosen = request.job === "run" ? (places?.has(place) ?? true) : isWhole || wanted.has(name);
      if (isChosen) this.chosen.set(tests[place][0], name);
    });
    return tests.map(([test]) => test).filter((test) => !this.chosen.has(test));
  }

  /** @param {string[]} titles */
  name(titles) {
    const title = withoutClock(titles.join(" > "));
    const plain = `${this.relative}::${title}`.replace(/\s*[\r\n]\s*/g, " ");
    const number = (this.namesakes.get(plain) ?? 0) + 1;
    this.namesakes.set(plain, number);
    return (number > 1 ? `${plain} (${number})` : plain).toWellFormed().trimEnd();
  }

  /**
   * Puts the chosen members of a group in the order of the request. The others keep their places.
   * @param {object[]} members @param {(member: any) => object[]} testsIn
   */
  order(members, testsIn) {
    if (!request.is_ordered) return;
    const first = (/** @type {number} */ least, /** @type {object} */ test) => Math.min(least, this.rank(test));
    const ranked = members.map((member, place) => ({ member, place, rank: testsIn(member).reduce(first, Infinity) }));
    const chosen = ranked.filter(({ rank }) => rank < Infinity);
    chosen.toSorted((a, b) => a.rank - b.rank).forEach(({ member }, index) => (members[chosen[index].place] = member));
  }

  /** Says whether the test may still start. @param {object} test */
  start(test) {
    const name = this.chosen.get(test);
    if (name === undefined) return false;
    if (request.deadline !== null && now() / 1000 >= request.deadline) return !this.chosen.delete(test);
    this.endStretch();
    this.running.add(test);
    this.inStretch.add(test);
    emit({ started: { name } });
    return true;
  }

  /** Its stretch goes on until other code of the project runs, since ending one has a price. @param {object} test */
  stop(test) {
    this.running.delete(test);
  }

  /** Only the runner's own code runs next, as to word the failures. */
  finishTests() {
    this.endStretch();
    this.group = [];
  }

  /** For a runner that goes from file to file in one process. @param {TestFile} earlier */
  takeOver(earlier) {
    earlier.endStretch();
    this.mark = earlier.mark;
  }

  /** The place of a test in the order of the request. @param {object} test */
  rank(test) {
    return wanted.get(this.chosen.get(test) ?? "") ?? Infinity;
  }

  /** The hooks of a group run next, such as `beforeAll`. @param {object[]} tests all within the group */
  beginHooks(tests) {
    const chosen = tests.filter((test) => this.chosen.has(test));
    if (!recorder || chosen.length === 0) return;
    if (this.running.size > 0) chosen.forEach((test) => this.early.add(test));
    this.endStretch();
    this.group = chosen;
  }

  /**
   * A later result of a test replaces an earlier one, as after a retry.
   * @param {object} test @param {"passed" | "failed" | "skipped"} outcome @param {number} milliseconds
   * @param {unknown[]} errors
   */
  result(test, outcome, milliseconds, errors) {
    const name = this.chosen.get(test);
    if (name === undefined) return;
    emit({ ended: { name, outcome, seconds: milliseconds / 1000, output: text(errors), run: this.run } });
  }

  /** The file cannot be loaded, or fails outside its tests. @param {unknown[]} errors */
  broken(errors) {
    emit({ broken: { name: this.relative, file: this.file, output: text(errors) } });
  }

  /** @param {string[]} [kept] with a tool that loads all other modules anew for each file of tests, those that it keeps */
  end(kept) {
    this.kept = kept;
    this.endStretch();
    emit({ closed: { file: this.file } });
  }

  endStretch() {
    if (!recorder) return;
    const names = (/** @type {object[]} */ tests) => [...new Set(tests)].map((test) => this.chosen.get(test));
    // A stretch without a test counts for all, the early ones too.
    const tests = names(this.inStretch.size > 0 ? [...this.inStretch, ...this.early] : []);
    const about = { tests, isCrowded: this.early.size > 0, group: this.group && names(this.group) };
    const taken = recorder.take(tests.length === 0 ? this.file : undefined);
    emit({ stretch: { file: this.file, mark: this.mark, kept: this.kept, ...about, ...taken } });
    for (const test of this.inStretch) this.early.delete(test);
    this.inStretch = new Set(this.running);
    this.mark = mark();
  }
}

/** The frames of the tools are so many that they would push the message out of a quoted ending. */
const FRAME_OF_A_TOOL = /\n +at .*(\/node_modules\/|\(node:|\(<anonymous>\)).*/g;

function text(/** @type {any[]} */ errors) {
  const described = errors.flat().map((error) => (error?.stack ? error.stack : (error?.message ?? String(error))));
  return described.join("\n").replace(FRAME_OF_A_TOOL, "").toWellFormed();
}

module.exports = { TestFile, watchSandbox };
