// Vitest's `runner`: its own, with a listener for each test.

import { createRequire } from "node:module";

const { VitestTestRunner } = await import(process.env.SUITECUT_VITEST_RUNNERS ?? "");
/** @type {typeof import("./test-file.cjs")} */
const { TestFile } = createRequire(`${process.env.SUITECUT_EXCHANGE}/`)("./test-file.cjs");

/** Skips the tests of a group that are not to run, and the group too if that leaves none. */
function choose(/** @type {any} */ file, /** @type {any} */ group, /** @type {string[]} */ titles) {
  for (const task of group.tasks) {
    if (task.tasks) choose(file, task, [...titles, task.name]);
    else if (!file.choose(task, [...titles, task.name])) task.mode = "skip";
  }
  file.order(group.tasks, testsIn);
  if (group.tasks.length > 0 && group.tasks.every((/** @type {any} */ task) => task.mode === "skip")) {
    group.mode = "skip";
  }
}

/** @returns {object[]} */
function testsIn(/** @type {any} */ task) {
  return task.tasks ? task.tasks.flatMap(testsIn) : [task];
}

/** `errors` are those of the groups around, whose hooks may have kept the tests from running. */
function report(/** @type {any} */ file, /** @type {any} */ task, /** @type {unknown[]} */ errors) {
  const all = [...errors, ...(task.result?.state === "pass" ? [] : (task.result?.errors ?? []))];
  if (task.tasks) {
    for (const child of task.tasks) report(file, child, all);
  } else if (all.length > 0 || task.result?.state === "fail") {
    file.result(task, "failed", task.result?.duration ?? 0, all);
  } else {
    file.result(task, task.result?.state === "pass" ? "passed" : "skipped", task.result?.duration ?? 0, []);
  }
}

export default class extends VitestTestRunner {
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
      choose(this.current, file, file.projectName ? [`[${file.projectName}]`] : []);
    }
    await super.onCollected?.(files);
  }

  /** @param {any} test */
  async onBeforeRunTask(test) {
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
      if (test.mode === "skip" || test.result?.state === "skip") this.current.stop(test);
    }
  }

  /** @param {any} test */
  async onAfterRunTask(test) {
    await super.onAfterRunTask(test);
    this.current.stop(test);
    // After the last test of a group come its hooks.
    const isWaiting = (/** @type {any} */ task) => !task.tasks && !task.result && ["run", "queued"].includes(task.mode);
    const group = test.suite ?? test.file;
    if (!group.tasks.some(isWaiting)) this.current.beginHooks(testsIn(group));
  }

  /** @param {any[]} files */
  async onAfterRunFiles(files) {
    await super.onAfterRunFiles(files);
    for (const file of files) report(this.current, file, []);
    this.current.end();
  }
}
