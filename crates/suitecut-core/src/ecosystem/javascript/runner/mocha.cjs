// Joins the project's own Mocha, which loads all files of tests into one process.
"use strict";

const { createRequire } = require("node:module");
const path = require("node:path");
const { emit, fileFilter, readRequest } = require("./exchange.cjs");
const { TestFile } = require("./test-file.cjs");

const HOOKS = ["_beforeAll", "_beforeEach", "_afterEach", "_afterAll"];

/** @returns {any[]} in the order in which they run */
function testsIn(/** @type {any} */ member) {
  return member.tests ? [...member.tests, ...member.suites.flatMap(testsIn)] : [member];
}

class Run {
  request = readRequest();
  /** For the code that belongs to no file of tests. */
  outside = new TestFile(this.request.root);
  current = this.outside;
  /** @type {Map<string, InstanceType<typeof TestFile>>} */
  files = new Map();

  /** Begins a stretch in the file of a test, a group or a hook. @param {string} [file] */
  enter(file) {
    const next = file ? (this.files.get(file) ?? this.open(file)) : this.outside;
    if (next !== this.current) next.takeOver(this.current);
    return (this.current = next);
  }

  /** @param {string} file */
  open(file) {
    const opened = new TestFile(file, this.current.mark);
    this.files.set(file, opened);
    return opened;
  }

  /** @param {any} root the group of all tests, before any file is loaded */
  followLoading(root) {
    const countHooks = () => HOOKS.flatMap((kind) => root[kind]).length;
    let hooks = 0;
    root.prependListener("pre-require", (/** @type {any} */ _, /** @type {string} */ file) => {
      this.enter(file);
      hooks = countHooks();
    });
    root.on("post-require", (/** @type {any} */ _, /** @type {string} */ file) => {
      if (countHooks() > hooks && this.request.job !== "run") emit({ indispensable: { file } });
    });
  }

  fileOf(/** @type {any} */ test) {
    return this.files.get(test.file) ?? this.outside;
  }

  /** Mocha has left only the tests that `.only` asks for. @param {any} runner */
  choose(runner) {
    const isAsked = (/** @type {any} */ test) => runner._grep.test(test.fullTitle()) !== Boolean(runner._invert);
    /** @type {Map<InstanceType<typeof TestFile>, [object, string[]][]>} */
    const byFile = new Map();
    for (const test of testsIn(runner.suite).filter(isAsked)) {
      const file = this.fileOf(test);
      if (!byFile.has(file)) byFile.set(file, []);
      byFile.get(file)?.push([test, test.titlePath()]);
    }
    for (const [file, tests] of byFile) {
      file.choose(tests);
    }
    this.settle(runner.suite);
    runner.total = testsIn(runner.suite).length;
    if (runner._opts && (this.request.asks || this.request.job !== "run")) runner._opts.failZero = false;
  }

  /** @param {any} group */
  settle(group) {
    group.tests = group.tests.filter((/** @type {any} */ test) => this.fileOf(test).chosen.has(test));
    for (const inner of group.suites) this.settle(inner);
    if (!this.request.is_ordered) return;
    const rank = (/** @type {any} */ member) =>
      testsIn(member).reduce((least, test) => Math.min(least, this.fileOf(test).rank(test)), Number.MAX_VALUE);
    for (const members of [group.tests, group.suites]) {
      const ranks = new Map(members.map((/** @type {any} */ member) => [member, rank(member)]));
      members.sort((/** @type {any} */ a, /** @type {any} */ b) => Number(ranks.get(a)) - Number(ranks.get(b)));
    }
  }

  /** @param {any} runner */
  follow(runner) {
    /** @type {Set<object>} */
    const ended = new Set();
    const report = (
      /** @type {any} */ test,
      /** @type {"passed" | "failed" | "skipped"} */ outcome,
      /** @type {unknown[]} */ errors = [],
    ) => {
      // A test that is tried again is a copy.
      const first = test.retriedTest?.() ?? test;
      ended.add(first);
      this.fileOf(first).stop(first);
      this.fileOf(first).result(first, outcome, test.duration ?? 0, errors);
    };
    const beginHooks = (/** @type {any} */ hook) => {
      if (/^"(before|after) all"/.test(hook.title)) this.enter(hook.parent.file).beginHooks(testsIn(hook.parent));
    };
    runner.prependOnceListener("start", () => this.choose(runner));
    runner.on("hook", beginHooks);
    runner.on("test", (/** @type {any} */ test) => {
      const first = test.retriedTest?.() ?? test;
      if (!this.enter(first.file).start(first)) test.pending = true;
    });
    runner.on("pass", (/** @type {any} */ test) => report(test, "passed"));
    runner.on("pending", (/** @type {any} */ test) => report(test, "skipped"));
    runner.prependListener("fail", (/** @type {any} */ failed, /** @type {unknown} */ error) => {
      // A hook that fails keeps the rest of its group from running.
      const isCut = (/** @type {any} */ test) => !ended.has(test) || test === failed.ctx?.currentTest;
      const tests = failed.type === "hook" ? testsIn(failed.parent).filter(isCut) : [failed];
      for (const test of tests) report(test, "failed", [error]);
    });
    runner.prependOnceListener("end", () => {
      this.enter().end();
      for (const file of this.files.keys()) emit({ closed: { file } });
    });
  }
}

/** @param {string} script the one that starts Mocha @param {() => void} withdraw */
function join(script, withdraw) {
  emit({ began: {} });
  const run = new Run();
  const loaded = createRequire(script)(script.replace(/\/(bin|lib)\/[^/]+(\/cli\.c?js)?$/, ""));
  const Mocha = loaded.default ?? loaded;

  // Workers would load the files out of our sight.
  Mocha.prototype.parallelMode = function () {
    this.options.parallel = false;
    return this;
  };
  for (const name of ["loadFiles", "loadFilesAsync"]) {
    const load = Mocha.prototype[name];
    Mocha.prototype[name] = function (/** @type {any[]} */ ...parts) {
      withdraw();
      const isLoaded = fileFilter();
      this.files = this.files.filter((/** @type {string} */ file) => isLoaded(path.resolve(file)));
      run.followLoading(this.suite);
      return load.apply(this, parts);
    };
  }
  const runTests = Mocha.Runner.prototype.run;
  Mocha.Runner.prototype.run = function (/** @type {any[]} */ ...parts) {
    // A test may run a Mocha of its own.
    Mocha.Runner.prototype.run = runTests;
    run.follow(this);
    return runTests.apply(this, parts);
  };
}

module.exports = { join };
