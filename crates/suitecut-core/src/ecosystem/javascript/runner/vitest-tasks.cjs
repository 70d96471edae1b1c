// Reads Vitest's tasks: files, groups and tests.
"use strict";

/** @returns {[any, string[]][]} each test of a file or a group, with its titles */
function titled(/** @type {any} */ group, titles = group.projectName ? [`[${group.projectName}]`] : []) {
  return group.tasks.flatMap((/** @type {any} */ task) => {
    const path = [...titles, task.name];
    return task.tasks ? titled(task, path) : [[task, path]];
  });
}

/**
 * Tells how each test of a task has ended.
 * @param {import("./test-file.cjs").TestFile} file @param {any} task
 * @param {unknown[]} errors those of the groups around, whose hooks may have kept the tests from running
 */
function report(file, task, errors = []) {
  const { state, duration = 0 } = task.result ?? {};
  const own = state === "pass" ? [] : (task.result?.errors ?? []);
  const all = [...errors, ...own];
  if (task.tasks) {
    // The error came after a test had passed, as in `afterAll`, and so is no test's own.
    if (own.length > 0 && titled(task).some(([test]) => test.result?.state === "pass")) file.broken(own);
    for (const child of task.tasks) report(file, child, all);
  } else if (state === "pass") {
    file.result(task, "passed", duration, []);
  } else {
    file.result(task, all.length > 0 || state === "fail" ? "failed" : "skipped", duration, all);
  }
}

module.exports = { report, titled };
