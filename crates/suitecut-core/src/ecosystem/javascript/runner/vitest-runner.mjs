// Vitest's `runner`: its own, with a listener for each test.

import { createRequire } from "node:module";

const runners = await import(process.env.SUITECUT_VITEST_RUNNERS ?? "");
const require = createRequire(`${process.env.SUITECUT_EXCHANGE}/`);
/** @type {typeof import("./test-file.cjs")} */
const { TestFile } = require("./test-file.cjs");
/** @type {typeof import("./vitest-tasks.cjs")} */
const { report, titled } = require("./vitest-tasks.cjs");

/** Out of the reach of fake timers. */
const [{ setImmediate: nextTurn }, clock] = [require("node:timers/promises"), process.uptime];
/** Vitest fails a run whose worker reads no answer for a minute, and measuring can stretch synchronous tests that far. */
const SECONDS_BETWEEN_TURNS = 10;
let lastTurn = clock();

/** Orders the tests of a group, and skips the group if none of them is left. */
function settle(/** @type {any} */ file, /** @type {any} */ group) {
  for (const task of group.tasks) if (task.tasks) settle(file, task);
  file.order(group.tasks, testsIn);
  if (group.tasks.length > 0 && group.tasks.every((/** @type {any} */ task) => task.mode === "skip")) {
    group.mode = "skip";
  }
}

/** @returns {object[]} */
function testsIn(/** @type {any} */ task) {
  return task.tasks ? task.tasks.flatMap(testsIn) : [task];
}

export default class extends (runners.VitestTestRunner ?? runners.TestRunner) {
  /** @type {any} */
  current;

  /** @param {any[]} parts Vitest gives a runner one file at a time. */
  async onBeforeCollect(...parts) {
    this.current = new TestFile(parts[0][0]);
    await super.onBeforeCollect?.(...parts);
  }

  /** @param {any[]} files */
  async onCollected(files) {
    for (const file of files) {
      if (file.result?.state === "fail") this.current.broken(file.result.errors ?? []);
      for (const task of this.current.choose(titled(file))) task.mode = "skip";
      settle(this.current, file);
    }
    await super.onCollected?.(files);
  }

  /** @param {any} test */
  async onBeforeRunTask(test) {
    if (clock() - lastTurn > SECONDS_BETWEEN_TURNS) {
      lastTurn = clock();
      await nextTurn();
    }
    this.stopSkipped();
    if (["run", "queued"].includes(test.mode) && !this.current.start(test)) test.mode = "skip";
    await super.onBeforeRunTask(test);
  }

  /** @param {any} suite */
  async onBeforeRunSuite(suite) {
    this.stopSkipped();
    this.current.beginHooks(testsIn(suite));
    await super.onBeforeRunSuite(suite);
  }

  /** Vitest does not tell of the end of a test that skips itself. */
  stopSkipped() {
    for (const test of this.current.running) {
      if (test.mode === "skip" || test.result?.state === "skip") {
        this.current.stop(test);
        report(this.current, test);
      }
    }
  }

  /** @param {any} test */
  async onAfterRunTask(test) {
    await super.onAfterRunTask(test);
    this.current.stop(test);
    report(this.current, test);
    // After the last test of a group come its hooks.
    const isWaiting = (/** @type {any} */ task) => !task.tasks && !task.result && ["run", "queued"].includes(task.mode);
    const group = test.suite ?? test.file;
    if (!group.tasks.some(isWaiting)) this.current.beginHooks(testsIn(group));
  }

  /** @param {any[]} files */
  async onAfterRunFiles(files) {
    await super.onAfterRunFiles(files);
    for (const file of files) report(this.current, file);
    this.current.end();
  }
}
