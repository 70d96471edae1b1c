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
  const all = [...errors, ...(task.result?.state === "pass" ? [] : (task.result?.errors ?? []))];
  if (task.tasks) {
    for (const child of task.tasks) report(file, child, all);
  } else if (all.length > 0 || task.result?.state === "fail") {
    file.result(task, "failed", task.result?.duration ?? 0, all);
  } else {
    file.result(task, task.result?.state === "pass" ? "passed" : "skipped", task.result?.duration ?? 0, []);
  }
}

module.exports = { report, titled };
